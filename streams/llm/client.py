"""The one client for OpenAI-compatible servers. Every call is counted, and bounded in time and attempts."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from reticent.processors.context.quoting import estimate_tokens
from reticent.schemas.deployment import Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.monitoring import metrics

T = TypeVar("T")
ChatMessage = Mapping[str, Any]

KEY_VARIABLE = "RETICENT_LLM_API_KEY"
MAX_RETRY_AFTER_SECONDS = 30
_ADDRESS = re.compile(r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:/\S*)?", re.IGNORECASE)
_backoff = wait_exponential(multiplier=0.25, max=5) + wait_random(0, 0.25)


class LlmFailed(Exception):
    """`reason` is a short code. It never holds the server's words, which may quote a key or the chat."""

    def __init__(self, reason: str, *, passing: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.reason, self.passing, self.retry_after = reason, passing, retry_after


@dataclass
class Meter:
    """Counts what one job spends, failed calls too. A subclass can hold calls back or charge them to a budget."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    async def before_call(self) -> None:
        """Runs just before each request. Whatever it raises, other than `LlmFailed`, ends the job."""
        self.calls += 1

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    input_tokens: int | None = None  # the image API's names
    output_tokens: int | None = None


class _Said(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Said
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Picture(msgspec.Struct):
    b64_json: bytes


class _Pictures(msgspec.Struct):
    data: list[_Picture]
    usage: _Usage | None = None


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

        def read(body: bytes) -> bytes:
            drawn = msgspec.json.decode(body, type=_Pictures)
            usage = drawn.usage or _Usage()
            _charge(meter, _count(usage.input_tokens, 0), _count(usage.output_tokens, 0))
            if not drawn.data:
                raise LlmFailed("empty", passing=True)
            return drawn.data[0].b64_json

        return await self._retry(lambda: self._call(request, read, meter))

    async def close(self) -> None:
        await self._api.close()

    async def _retry(self, once: Callable[[], Awaitable[T]], has_fallback: bool = False) -> T:
        def worth_another(error: BaseException) -> bool:
            # Waiting out a hung model again would leave the fallback no time before the deadline.
            return isinstance(error, LlmFailed) and error.passing and not (has_fallback and error.reason == "timeout")

        async def attempt() -> T:
            return await once()

        stop = stop_after_attempt(self.settings.attempts)
        return await AsyncRetrying(stop=stop, wait=_pause, retry=retry_if_exception(worth_another), reraise=True)(
            attempt
        )

    async def _chat(self, model: str, messages: Sequence[ChatMessage], meter: Meter, options: dict[str, Any]) -> str:
        # Ollama knows only `max_tokens`, and OpenAI's reasoning models refuse it: they say so, once.
        cap_name = self._cap_names.get(model, "max_tokens")
        body: dict[str, Any] = {"model": model, "messages": messages, **options}
        body[cap_name] = body.pop("max_tokens", self.settings.max_tokens)
        create = self._api.chat.completions.with_raw_response.create
        try:
            return await self._call(lambda: create(**body), lambda raw: _read_reply(raw, messages, meter), meter)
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
                with _as_llm_failure():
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


def _read_reply(body: bytes, messages: Sequence[ChatMessage], meter: Meter) -> str:
    done = msgspec.json.decode(body, type=_Completion)
    choice = done.choices[0] if done.choices else _Choice(_Said())
    text, usage = choice.message.content or "", done.usage or _Usage()
    sent = sum(estimate_tokens(said) for message in messages if isinstance(said := message["content"], str))
    _charge(meter, _count(usage.prompt_tokens, sent), _count(usage.completion_tokens, estimate_tokens(text)))
    if choice.finish_reason == "content_filter":
        raise LlmFailed("content_filter")
    if not text.strip():
        raise LlmFailed("max_tokens") if choice.finish_reason == "length" else LlmFailed("empty", passing=True)
    return text


def _charge(meter: Meter, input_tokens: int, output_tokens: int) -> None:
    meter.spent(input_tokens, output_tokens)
    metrics.llm_tokens.labels("input").inc(input_tokens)
    metrics.llm_tokens.labels("output").inc(output_tokens)


@contextmanager
def _as_llm_failure() -> Iterator[None]:
    import openai

    try:
        yield
    except TimeoutError:
        raise LlmFailed("timeout", passing=True) from None
    except openai.APIStatusError as error:
        raise _refusal(error.status_code, error.message, error.response.headers.get("retry-after", "")) from None
    except openai.OpenAIError:
        raise LlmFailed("unreachable", passing=True) from None
    except (ValueError, RecursionError):
        raise LlmFailed("bad_response", passing=True) from None


def _refusal(status: int, message: str, retry_after: str) -> LlmFailed:
    if status == 400 and "max_completion_tokens" in message:
        return LlmFailed("token_cap")
    wait = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0.0
    passing = (status in (408, 409, 429) or status >= 500) and wait <= MAX_RETRY_AFTER_SECONDS
    return LlmFailed(f"http_{status}", passing=passing, retry_after=wait)


def _pause(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    return max(_backoff(attempt), error.retry_after if isinstance(error, LlmFailed) else 0.0)


def _count(reported: int | None, estimate: int) -> int:
    """A server that reports nothing, or nonsense, must not escape the budgets."""
    return reported if reported is not None and 0 < reported <= 10**7 else estimate
