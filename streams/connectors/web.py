"""HTTP for the connectors that speak it directly. A URL may hold a token, so no error from here holds a URL."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

import aiohttp

from reticent.schemas.errors import ReticentError
from reticent.streams.connectors.base import MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.monitoring import metrics

CALL_SECONDS = 20.0
CONNECT_SECONDS = 5.0
POLL_SECONDS = 25
MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_PAUSE_SECONDS = 30.0

logger = logging.getLogger(__name__)


class Web:
    def __init__(self, setting: str, url: str, headers: dict[str, str] | None = None) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ReticentError(f"{setting} must be a URL that starts with https:// or http://")
        self._url = url.rstrip("/")
        self._headers = headers
        self._session: aiohttp.ClientSession | None = None

    async def request(
        self, method: str, path: str, *, wait: float = 0, most: int = MAX_BODY_BYTES, **options: Any
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        """The answer, whatever its status. `wait` is how long the server has been asked to hold the call."""
        if self._session is None:
            # No limit on connections: a call that waited for a free one would outlive its entry in the ledger.
            pool = aiohttp.TCPConnector(limit=0)
            self._session = aiohttp.ClientSession(connector=pool, headers=self._headers, trust_env=True)
        timeout = aiohttp.ClientTimeout(total=CALL_SECONDS + wait, connect=CONNECT_SECONDS)
        try:
            async with self._session.request(
                method, self._url + path, timeout=timeout, allow_redirects=method == "GET", **options
            ) as response:
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > most:
                        raise Refused("too_large")
                return response, bytes(body)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL):
            raise NotSent("unreachable") from None
        except TimeoutError:
            raise MaybeSent("timeout") from None
        except (aiohttp.ClientError, OSError):
            raise MaybeSent("disconnected") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def cannot_sign_in(platform: str, error: PlatformError, token: str, address: str = "") -> ReticentError:
    advice = token if error.reason == "unauthorized" else "the network"
    if address and error.reason != "unauthorized":
        advice = f"{token} and {address}" if isinstance(error, Refused) else f"the network and {address}"
    return ReticentError(f"cannot sign in to {platform} ({error.reason}): check {advice}")


async def keep_polling(platform: str, poll: Callable[[], Awaitable[None]]) -> NoReturn:
    """Poll for ever, pausing longer after each failure in a row. Only a revoked token ends it."""
    pause, errors = 0.0, metrics.platform_errors.labels(platform)
    while True:
        try:
            await poll()
            pause = 0.0
        except PlatformError as error:
            if error.reason == "unauthorized":
                raise ReticentError(f"{platform} no longer accepts the bot's token") from None
            pause = error.retry_after or min(max(2 * pause, 0.5), MAX_PAUSE_SECONDS)
            errors.inc()
            logger.warning("cannot read from %s (%s); trying again in %g s", platform, error.reason, pause)
            await asyncio.sleep(pause)
