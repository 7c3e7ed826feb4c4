"""HTTP for the connectors that speak it directly. A URL may hold a token, so no error from here holds a URL."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from io import BytesIO
from typing import Any, NoReturn

import aiohttp

from reticent.schemas.errors import ReticentError
from reticent.streams.connectors.base import MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.files import MIB
from reticent.streams.monitoring import metrics

CALL_SECONDS = 20.0
CONNECT_SECONDS = 5.0
POLL_SECONDS = 25
MAX_BODY_BYTES = 2 * MIB  # small, because many calls may be open at once
MAX_PAUSE_SECONDS = 30.0
MAX_ASKED_PAUSE_SECONDS = 60.0  # the bot is deaf meanwhile, and asking again costs the platform little

logger = logging.getLogger(__name__)


class AnswerTooLarge(MaybeSent):
    def __init__(self, most: int) -> None:
        super().__init__(f"answer_over_{most // MIB}_mib")


async def read_answer(response: aiohttp.ClientResponse, most: int) -> bytes:
    """The body, of at most so many bytes after decompression. aiohttp unpacks only as much as is read."""
    body = BytesIO()
    async for chunk in response.content.iter_any():
        body.write(chunk)
        if body.tell() > most:
            response.close()
            raise AnswerTooLarge(most)
    return body.getvalue()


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
                return response, await read_answer(response, most)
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
            asked = min(error.retry_after or 0, MAX_ASKED_PAUSE_SECONDS)
            pause = asked or min(max(2 * pause, 0.5), MAX_PAUSE_SECONDS)
            errors.inc()
            logger.warning("cannot read from %s (%s); trying again in %g s", platform, error.reason, pause)
            await asyncio.sleep(pause)
