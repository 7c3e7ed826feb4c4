"""The connection to an OpenAI-compatible server. Every call is counted, and bounded in time, size and attempts."""

import asyncio
import os
import re
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from reticent.schemas.codec import encode
from reticent.schemas.deployment import Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.limits.responses import read_capped
from reticent.streams.llm.failures import LlmFailed, as_llm_failure, error_in, pause, refused
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics
from reticent.streams.settings.environment import expanded_headers, proxy_for, without_secrets

if TYPE_CHECKING:
    from aiohttp import ClientSession

T = TypeVar("T")

KEY_VARIABLE = "RETICENT_LLM_API_KEY"
PICTURES_PATH = "images/generations"
MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_PICTURE_BODY_BYTES = 16 * 1024 * 1024
MAX_ERROR_BODY_BYTES = 256 * 1024
IDLE_SECONDS = 4  # many servers close a connection after five, and a call that meets that is a lost attempt
_ADDRESS = re.compile(r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/\S*)?", re.IGNORECASE)


class LlmServer:
    """One serves a whole process, so that `llm.concurrency` holds across its stages and partitions.

    It speaks plain HTTP. OpenAI's SDK would take more CPU than all the rest of a call.
    """

    def __init__(self, settings: Llm, key_variable: str = KEY_VARIABLE) -> None:
        self._settings = settings
        if not _ADDRESS.fullmatch(settings.base_url):
            raise BadSettings("llm.base_url must be an address such as http://127.0.0.1:11434/v1")
        key = os.environ.get(key_variable, "").strip() or "none"  # local servers want the header, with any key
        if not (key.isascii() and key.isprintable()):
            raise BadSettings(f"{key_variable} holds a character that no key has; paste it again")
        own = expanded_headers("llm.headers", settings.headers)
        url = urlsplit(settings.base_url)
        login, _, host = url.netloc.rpartition("@")
        self._base = f"{url.scheme}://{host}{url.path.rstrip('/').removesuffix('/chat/completions')}"
        self._query = url.query and f"?{url.query}"  # Azure takes its API's version there
        self._headers = {"authorization": f"Bearer {key}", "accept": "application/json", "user-agent": "reticent"}
        self._headers |= {name.lower(): value for name, value in own.items()}
        if login:
            user, _, password = map(unquote, login.partition(":"))
            self._headers["authorization"] = f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
        self._proxy = proxy_for(self._base)
        if self._proxy and not self._proxy.startswith(("http://", "https://")):
            raise BadSettings("the proxy for llm.base_url must be an HTTP one; set HTTPS_PROXY or NO_PROXY")
        self._secrets = (key, *own.values(), url.query)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._session: ClientSession | None = None

    async def call(
        self,
        path: str,
        fields: Mapping[str, Any] | None,
        read: Callable[[bytes], T],
        meter: Meter,
        seconds: float | None = None,
        file: tuple[str, bytes] | None = None,
    ) -> T:
        """One attempt: a GET, or a POST of the `fields` as JSON, or as a form with a named `file`.

        A `ValueError` from `read` is `bad_response`.
        """
        async with self._slots:
            await meter.before_call()
            started, error = time.monotonic(), ""
            try:
                with as_llm_failure():
                    async with asyncio.timeout(seconds or self._settings.timeout_seconds):
                        return read(await self._request(path, fields, file))
            except LlmFailed as failure:
                error, failure.detail = failure.reason, without_secrets(failure.detail, *self._secrets)
                failure.__context__ = None  # it holds the body, which must not stay in memory between attempts
                raise
            finally:
                metrics.observe_llm_call(time.monotonic() - started, error=error)

    async def retry(self, once: Callable[[], Awaitable[T]], *, after_timeout: bool = True) -> T:
        """Up to `llm.attempts` times, while the failure is transient."""

        def may_help(error: BaseException) -> bool:
            return isinstance(error, LlmFailed) and error.transient and (after_timeout or error.reason != "timeout")

        async def attempt() -> T:
            return await once()

        stop = stop_after_attempt(self._settings.attempts)
        return await AsyncRetrying(stop=stop, wait=pause, retry=retry_if_exception(may_help), reraise=True)(attempt)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _request(self, path: str, fields: Mapping[str, Any] | None, file: tuple[str, bytes] | None) -> bytes:
        session = self._session = self._session or self._open()
        method, url = "GET" if fields is None else "POST", f"{self._base}/{path}{self._query}"
        async with session.request(method, url, data=fields and _body(fields, file)) as response:
            if not 200 <= response.status < 300:
                error = error_in(await read_capped(response, MAX_ERROR_BODY_BYTES))
                raise refused(response.status, error, response.headers.get("retry-after", ""))
            return await read_capped(response, MAX_PICTURE_BODY_BYTES if path == PICTURES_PATH else MAX_BODY_BYTES)

    def _open(self) -> "ClientSession":
        import aiohttp

        tls: Any = True
        if self._base.startswith("https:"):
            from httpx2 import create_ssl_context  # it also finds the authorities where OpenSSL has none, as on macOS

            tls = create_ssl_context()
        pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS, ssl=tls)
        no_limit = aiohttp.ClientTimeout()  # `call` has one for the whole attempt
        return aiohttp.ClientSession(connector=pool, headers=self._headers, proxy=self._proxy, timeout=no_limit)


def _body(fields: Mapping[str, Any], file: tuple[str, bytes] | None) -> Any:
    import aiohttp

    if not file:
        return aiohttp.BytesPayload(encode(fields), content_type="application/json")
    form = aiohttp.FormData(fields)
    form.add_field("file", file[1], filename=file[0])
    return form
