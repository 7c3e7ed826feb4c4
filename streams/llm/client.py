"""The one client for OpenAI-compatible servers. Every call is counted, and bounded in time and attempts."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from reticent.schemas.deployment import Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.bodies import ChatMessage, read_picture, read_reply
from reticent.streams.llm.failures import LlmFailed, as_llm_failure, pause
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics

__all__ = ["KEY_VARIABLE", "LlmClient", "LlmFailed", "Meter", "open_client"]

T = TypeVar("T")


KEY_VARIABLE = "RETICENT_LLM_API_KEY"
_ADDRESS = re.compile(r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/\S*)?", re.IGNORECASE)


class LlmClient:
    """One serves a whole process, so that `llm.concurrency` holds across its stages and partitions."""

    def __init__(self, settings: Llm) -> None:
        import openai

        self.settings = settings
        if not _ADDRESS.fullmatch(settings.base_url):
            raise BadSettings("llm.base_url must be an address such as http://127.0.0.1:11434/v1")
        # The SDK insists on a key, and would otherwise send the user's OPENAI_API_KEY to this server.
        key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        if not (key.isascii() and key.isprintable()):
            raise BadSettings(f"{KEY_VARIABLE} holds a character that no key has; paste it again")
        self._api = openai.AsyncOpenAI(base_url=settings.base_url, api_key=key, max_retries=0, timeout=None)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._cap_names: dict[str, str] = {}

    async def complete(
        self,
        messages: Sequence[ChatMessage],
        meter: Meter,
        *,
        model: str = "",
        schema: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> str:
        """The text of a reply, held to a JSON Schema if one is given, or `LlmFailed`.

        With no `model` named, `llm.model` is tried and then the fallback. `options` are the API's, like `temperature`.
        """
        if schema is not None:
            options["response_format"] = {"type": "json_schema", "json_schema": {"name": "result", "schema": schema}}
        fallback = "" if model else self.settings.fallback_model
        try:
            first = model or self.settings.model
            return await self._retry(lambda: self._chat(first, messages, meter, options), has_fallback=bool(fallback))
        except LlmFailed:
            if not fallback:
                raise
        return await self._retry(lambda: self._chat(fallback, messages, meter, options))

    async def draw(self, description: str, meter: Meter) -> bytes:
        """A picture from `llm.image_model`, or `LlmFailed`. A link in place of its bytes is never followed."""
        model = self.settings.image_model
        # GPT image models refuse `response_format`, and all others need it to return bytes.
        options: dict[str, Any] = {"output_format": "jpeg"} if "gpt-image" in model else {"response_format": "b64_json"}

        def request() -> Awaitable[Any]:
            return self._api.images.with_raw_response.generate(model=model, prompt=description, n=1, **options)

        return await self._retry(lambda: self._call(request, lambda raw: read_picture(raw, meter), meter))

    async def close(self) -> None:
        await self._api.close()

    async def _retry(self, once: Callable[[], Awaitable[T]], has_fallback: bool = False) -> T:
        def worth_another(error: BaseException) -> bool:
            # Waiting out a hung model again would leave the fallback no time before the deadline.
            return isinstance(error, LlmFailed) and error.passing and not (has_fallback and error.reason == "timeout")

        async def attempt() -> T:
            return await once()

        stop = stop_after_attempt(self.settings.attempts)
        return await AsyncRetrying(stop=stop, wait=pause, retry=retry_if_exception(worth_another), reraise=True)(
            attempt
        )

    async def _chat(self, model: str, messages: Sequence[ChatMessage], meter: Meter, options: dict[str, Any]) -> str:
        # Ollama knows only `max_tokens`, and OpenAI's reasoning models refuse it: they say so, once.
        cap_name = self._cap_names.get(model, "max_tokens")
        body: dict[str, Any] = {"model": model, "messages": messages, **options}
        body[cap_name] = body.pop("max_tokens", self.settings.max_tokens)
        create = self._api.chat.completions.with_raw_response.create
        try:
            return await self._call(lambda: create(**body), lambda raw: read_reply(raw, messages, meter), meter)
        except LlmFailed as failure:
            if failure.reason != "token_cap" or cap_name != "max_tokens":
                raise
        self._cap_names[model] = "max_completion_tokens"
        return await self._chat(model, messages, meter, options)

    async def _call(self, request: Callable[[], Awaitable[Any]], read: Callable[[bytes], T], meter: Meter) -> T:
        async with self._slots:
            await meter.before_call()
            started, error = time.monotonic(), ""
            try:
                with as_llm_failure():
                    # The SDK's timeout is for each read, so a server that drips bytes would never trip it.
                    async with asyncio.timeout(self.settings.timeout_seconds):
                        return read((await request()).content)
            except LlmFailed as failure:
                error = failure.reason
                raise
            finally:
                metrics.observe_llm_call(time.monotonic() - started, error=error)


def open_client(settings: Llm) -> LlmClient | None:
    """None when no server is set."""
    return LlmClient(settings) if settings.base_url else None
