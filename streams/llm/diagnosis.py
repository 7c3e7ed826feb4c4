"""What `doctor` and `init` ask of the LLM, and its advice when the answer is a failure."""

import io
import re
import wave
from collections.abc import AsyncIterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from reticent.schemas.deployment import Llm
from reticent.streams.llm.client import KEY_VARIABLE, LlmClient, LlmFailed, Meter
from reticent.streams.llm.server import LlmServer
from reticent.streams.llm.transcription import Transcriber

Check = tuple[Literal["ok", "warning", "failed"], str]

_QUESTION = [{"role": "user", "content": "Reply with the one word: ok"}]
_BAD_KEY = f"set {KEY_VARIABLE} to a valid key"
_NO_CREDIT = "the account has no credit left; add some on the provider's billing page"
# Statuses mislead: Google and xAI answer a bad key with 400, and Anthropic an empty account. So the words come first.
_ADVICE_BY_WORDS = (
    (re.compile(r"credit|balance|billing|payment|insufficient.(funds|quota)", re.IGNORECASE), _NO_CREDIT),
    (re.compile(r"api.?key|\bkey\b.*valid|valid.*\bkey\b|authenticat|authorization|credential", re.I), _BAD_KEY),
)
_ADVICE = {
    "unreachable": "start the server, or correct llm.base_url",
    "timeout": 'raise llm.timeout_seconds, set llm.reasoning_effort = "none", or use a quicker model',
    "http_400": "the server refuses the request; check llm.model, llm.extra_body and llm.max_tokens",
    "http_401": _BAD_KEY,
    "http_402": _NO_CREDIT,
    "http_403": f"set {KEY_VARIABLE} to a key that may use this model",
    "http_404": "check llm.model, and that llm.base_url ends as the server's API does, usually in /v1",
    "http_429": "the key's quota or rate is spent; see the provider's account page",
    "max_tokens": "the model spends the whole reply on reasoning; raise llm.max_tokens, or lower llm.reasoning_effort",
    "bad_response": "check that llm.base_url leads to an OpenAI-compatible API; it usually ends in /v1",
}
_NOT_FOR_CHAT = re.compile(r"embed|whisper|tts|dall-e|image|moderation|rerank", re.IGNORECASE)


class _Model(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Model] | None  # Ollama's is null until a model is pulled


async def list_models(settings: Llm) -> list[str]:
    """The server's models, with those that can hardly chat at the end. It raises `LlmFailed`."""
    server, read = LlmServer(settings), msgspec.json.Decoder(_Models).decode
    try:
        listed = await server.call("models", None, read, Meter(), seconds=15)
    finally:
        await server.close()
    return sorted((model.id for model in listed.data or ()), key=lambda name: bool(_NOT_FOR_CHAT.search(name)))


async def check_models(settings: Llm) -> AsyncIterator[Check]:
    client = LlmClient(replace(settings, attempts=1, fallback_model=""))
    try:
        for model in dict.fromkeys([settings.model, settings.fallback_model or settings.model]):
            name = model or "the server's own model"
            try:
                completion = await client.chat(_QUESTION, Meter(), model=model)
            except LlmFailed as failure:
                said = f' "{failure.detail}"' if failure.detail else ""
                yield "failed", f"{name} gave no answer ({failure.reason}{said}): {_advice(failure)}"
                continue
            thinks = ", and thinks first, which llm.reasoning_effort turns down" if completion.has_reasoning else ""
            yield "ok", f"{name} answers{thinks}"
            if settings.prices and model not in settings.prices:
                yield "warning", f"llm.prices has no entry for {name}, so its calls count as free"
    finally:
        await client.close()


async def check_audio(transcriber: Transcriber) -> Check:
    """With a second of silence."""
    with wave.open(silence := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    try:
        await transcriber.transcribe(silence.getvalue(), "audio/wav", Meter())
    except LlmFailed as failure:
        said = f' "{failure.detail}"' if failure.detail else ""
        return "failed", f"no transcript came ({failure.reason}{said}): check audio.model, its server and its key"
    finally:
        await transcriber.close()
    return "ok", "the server transcribes"


def _advice(failure: LlmFailed) -> str:
    by_status = _ADVICE.get(failure.reason, "see the server's own log or status page")
    if failure.reason in ("http_401", "http_402", "http_404", "unreachable"):
        return by_status
    is_rate = failure.reason == "http_429" and "rate" in failure.detail.lower()
    return next((fix for words, fix in _ADVICE_BY_WORDS if words.search(failure.detail) and not is_rate), by_status)
