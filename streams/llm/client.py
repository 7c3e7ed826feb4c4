"""Asks the models of the settings for text and pictures."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from reticent.schemas.deployment import Llm, Price
from reticent.streams.llm.bodies import ChatMessage, Completion, read_completion, read_picture
from reticent.streams.llm.dialect import Dialect, is_about_tools
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter
from reticent.streams.llm.server import KEY_VARIABLE, PICTURES_PATH, LlmServer

__all__ = ["KEY_VARIABLE", "LlmClient", "LlmFailed", "Meter", "open_client"]

# With `llm.max_tokens` at 0. The higher limit is not sent unless needed, since servers refuse or reserve credit for it.
USUAL_TOKENS = 1024
THINKING_TOKENS = 8192
PICTURES_AT_ONCE = 4  # their bodies are large
_NO_THINKING = {"reasoning_effort": "none"}


class LlmClient:
    def __init__(self, settings: Llm) -> None:
        self.settings, self.server = settings, LlmServer(settings)
        self._dialects: dict[str, Dialect] = {}
        self._drawing = asyncio.Semaphore(PICTURES_AT_ONCE)
        tuned = {"temperature": settings.temperature, "reasoning_effort": settings.reasoning_effort.lower() or None}
        self._options = {name: value for name, value in tuned.items() if value is not None} | settings.extra_body

    async def chat(
        self, messages: Sequence[ChatMessage], meter: Meter, *, model: str = "", **options: Any
    ) -> Completion:
        """With no `model` named, `llm.model` is tried and then the fallback. `options` are the API's, like `tools`.

        It raises `LlmFailed`, with the reason `no_tools` if the same request might work without them.
        """
        options = self._options | options
        fallback = "" if model else self.settings.fallback_model
        try:
            # Waiting out a hung model again would leave the fallback no time before the deadline.
            return await self._finish(model or self.settings.model, messages, meter, options, not fallback)
        except LlmFailed as failure:
            if not fallback or failure.reason in ("refusal", "no_tools"):
                raise
        return await self._finish(fallback, messages, meter, options, True)

    async def complete(
        self, messages: Sequence[ChatMessage], meter: Meter, *, schema: Mapping[str, Any] | None = None, **options: Any
    ) -> str:
        """The text of `chat`, held to a JSON Schema if one is given."""
        if schema is not None:
            options["response_format"] = {"type": "json_schema", "json_schema": {"name": "result", "schema": schema}}
        return (await self.chat(messages, meter, **options)).text

    async def draw(self, description: str, meter: Meter) -> bytes:
        """A picture from `llm.image_model`, or `LlmFailed`. A link in place of its bytes is never followed."""
        model = self.settings.image_model
        # GPT image models refuse `response_format`, and all others need it to return bytes.
        options: dict[str, Any] = {"output_format": "jpeg"} if "gpt-image" in model else {"response_format": "b64_json"}

        async def once() -> bytes:
            return await self.server.call(
                PICTURES_PATH,
                {"model": model, "prompt": description, "n": 1} | options,
                lambda body: read_picture(body, meter, self._price(model)),
                meter,
                self.settings.image_timeout_seconds,
            )

        async with self._drawing:
            return await self.server.retry(once, after_timeout=False)  # a picture that timed out is still paid for

    async def close(self) -> None:
        await self.server.close()

    async def _finish(
        self, model: str, messages: Sequence[ChatMessage], meter: Meter, options: dict[str, Any], after_timeout: bool
    ) -> Completion:
        """A completion that hits the token limit gets a higher one, and then is asked for without thinking."""
        dialect = self._dialects.setdefault(model, Dialect(model))
        first_limit = self.settings.max_tokens or (THINKING_TOKENS if dialect.thinks else USUAL_TOKENS)

        async def ask(changes: dict[str, Any], after_timeout: bool = after_timeout) -> Completion:
            """The caller's and the owner's options win over the changes."""

            async def once() -> Completion:
                try:
                    return await self._send(dialect, messages, meter, {"max_tokens": first_limit} | changes | options)
                except LlmFailed as failure:
                    if failure.reason in ("timeout", "empty"):  # thinking is the usual cause of both
                        changes.update(_NO_THINKING)
                    raise

            completion = await self.server.retry(once, after_timeout=after_timeout)
            dialect.thinks |= completion.has_reasoning
            return completion

        completion = await ask({})
        limit_is_ours = not self.settings.max_tokens and "max_tokens" not in options
        if completion.is_cut and limit_is_ours and first_limit < THINKING_TOKENS:
            try:
                completion = await ask({"max_tokens": THINKING_TOKENS}, after_timeout=False)
            except LlmFailed:  # a small context refuses that limit, which must then not become the first one
                dialect.thinks = False
        if completion.is_cut and not completion.has_answer:
            if not _NO_THINKING.keys() & {*options, *dialect.refused_options}:
                completion = await ask(dict(_NO_THINKING))
            if completion.is_cut and not completion.has_answer:
                raise LlmFailed("max_tokens")
        return completion

    async def _send(
        self, dialect: Dialect, messages: Sequence[ChatMessage], meter: Meter, options: dict[str, Any]
    ) -> Completion:
        """A refusal that teaches the dialect something is followed by the corrected request."""
        if "tools" in options and not dialect.takes_tools:
            raise LlmFailed("no_tools")
        body = dialect.body(messages, options)
        try:
            return await self.server.call(
                "chat/completions",
                body,
                lambda answer: read_completion(answer, messages, meter, self._price(dialect.model)),
                meter,
            )
        except LlmFailed as failure:
            dialect.learn(failure, body)
            if dialect.body(messages, options) == body:
                raise LlmFailed("no_tools", failure.detail) if is_about_tools(failure, body) else failure from None
        return await self._send(dialect, messages, meter, options)

    def _price(self, model: str) -> Price:
        return self.settings.prices.get(model, Price())


def open_client(settings: Llm) -> LlmClient | None:
    """None when no server is set."""
    return LlmClient(settings) if settings.base_url else None
