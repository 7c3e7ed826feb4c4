"""HTTP for the connectors that speak it directly. A URL may hold a token, so no error from here holds a URL."""

from typing import Any

import aiohttp

from reticent.schemas.errors import BadSettings
from reticent.streams.connectors.base import CannotConnect, MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.limits.files import MIB
from reticent.streams.limits.responses import BodyTooLarge, read_capped
from reticent.streams.settings.environment import proxy_for

CALL_SECONDS = 20.0
CONNECT_SECONDS = 5.0
POLL_SECONDS = 25
DOWNLOAD_SECONDS = 40  # on top of CALL_SECONDS
MAX_BODY_BYTES = 2 * MIB  # small, because many calls may be open at once


class AnswerTooLarge(MaybeSent):
    def __init__(self, most: int) -> None:
        super().__init__(f"answer_over_{most // MIB}_mib")


async def read_answer(response: aiohttp.ClientResponse, most: int) -> bytes:
    try:
        return await read_capped(response, most)
    except BodyTooLarge:
        raise AnswerTooLarge(most) from None


class Web:
    def __init__(self, setting: str, url: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise BadSettings(f"{setting} must be a URL that starts with https:// or http://")
        self._url = url.rstrip("/")
        self._session: aiohttp.ClientSession | None = None

    async def request(
        self, method: str, path: str, *, wait: float = 0, most: int = MAX_BODY_BYTES, **options: Any
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        """The answer, whatever its status. `wait` is how long the server has been asked to hold the call."""
        if self._session is None:
            # No limit on connections: a call that waited for a free one would outlive its entry in the ledger.
            pool = aiohttp.TCPConnector(limit=0)
            # With `trust_env`, each call reads the environment on two threads, which doubles its cost.
            self._session = aiohttp.ClientSession(connector=pool, trust_env=bool(proxy_for(self._url)))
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

    async def download(self, path: str, max_bytes: int, **options: Any) -> bytes:
        try:
            response, content = await self.request("GET", path, wait=DOWNLOAD_SECONDS, most=max_bytes, **options)
        except AnswerTooLarge:
            raise Refused("too_large") from None
        if response.status == 429 or response.status >= 500:
            raise NotSent(f"http_{response.status}")
        if response.status != 200:
            raise Refused({401: "unauthorized", 404: "not_found"}.get(response.status, f"http_{response.status}"))
        return content

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def sign_in_refused(platform: str, error: PlatformError, secret: str, address: str = "") -> CannotConnect:
    suspects = f"{secret} and {address}" if address and error.reason != "unauthorized" else secret
    return CannotConnect(f"cannot sign in to {platform} ({error.reason}): check {suspects}")
