"""The connection to an OpenAI-compatible server. Every call is counted, and bounded in time, size and attempts."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from reticent.schemas.deployment import Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.limits.responses import capping
from reticent.streams.llm.failures import LlmFailed, as_llm_failure, pause
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics
from reticent.streams.settings.environment import expanded_headers, without_secrets

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import AsyncOpenAI

T = TypeVar("T")

KEY_VARIABLE = "RETICENT_LLM_API_KEY"
MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_PICTURE_BODY_BYTES = 16 * 1024 * 1024
MAX_ERROR_BODY_BYTES = 256 * 1024
_ADDRESS = re.compile(r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/\S*)?", re.IGNORECASE)


class LlmServer:
    """One serves a whole process, so that `llm.concurrency` holds across its stages and partitions."""

    def __init__(self, settings: Llm, key_variable: str = KEY_VARIABLE) -> None:
        import openai

        self._settings = settings
        if not _ADDRESS.fullmatch(settings.base_url):
            raise BadSettings("llm.base_url must be an address such as http://127.0.0.1:11434/v1")
        # The SDK insists on a key, and would otherwise send the user's OPENAI_API_KEY to this server.
        key = os.environ.get(key_variable, "").strip() or "none"
        if not (key.isascii() and key.isprintable()):
            raise BadSettings(f"{key_variable} holds a character that no key has; paste it again")
        headers = expanded_headers("llm.headers", settings.headers)
        address, _, query = settings.base_url.partition("?")  # Azure takes its API's version there
        self._api = openai.AsyncOpenAI(
            base_url=address.rstrip("/").removesuffix("/chat/completions"),
            api_key=key,
            default_headers=headers,
            default_query=dict(parse_qsl(query)),
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpx2Client(event_hooks=capping(_body_limit)),
        )
        self._secrets = (key, *headers.values())
        self._slots = asyncio.Semaphore(settings.concurrency)

    async def call(
        self,
        request: Callable[["AsyncOpenAI"], Awaitable[Any]],
        read: Callable[[bytes], T],
        meter: Meter,
        seconds: float | None = None,
    ) -> T:
        """One attempt. `request` uses the SDK `with_raw_response`, and a `ValueError` from `read` is `bad_response`."""
        async with self._slots:
            await meter.before_call()
            started, error = time.monotonic(), ""
            try:
                with as_llm_failure():
                    # The SDK's timeout is for each read, so a server that drips bytes would never trip it.
                    async with asyncio.timeout(seconds or self._settings.timeout_seconds):
                        return read((await request(self._api)).content)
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
        await self._api.close()


def _body_limit(response: "Response") -> int:
    if not response.is_success:
        return MAX_ERROR_BODY_BYTES
    return MAX_PICTURE_BODY_BYTES if response.url.path.endswith("/images/generations") else MAX_BODY_BYTES
