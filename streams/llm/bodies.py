"""Reads what the server sends back, and charges its tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from reticent.processors.context.quoting import estimate_tokens
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics

ChatMessage = Mapping[str, Any]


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


def read_reply(body: bytes, messages: Sequence[ChatMessage], meter: Meter) -> str:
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


def read_picture(body: bytes, meter: Meter) -> bytes:
    drawn = msgspec.json.decode(body, type=_Pictures)
    usage = drawn.usage or _Usage()
    _charge(meter, _count(usage.input_tokens, 0), _count(usage.output_tokens, 0))
    if not drawn.data:
        raise LlmFailed("empty", passing=True)
    return drawn.data[0].b64_json


def _charge(meter: Meter, input_tokens: int, output_tokens: int) -> None:
    meter.spent(input_tokens, output_tokens)
    metrics.llm_tokens.labels("input").inc(input_tokens)
    metrics.llm_tokens.labels("output").inc(output_tokens)


def _count(reported: int | None, estimate: int) -> int:
    """A server that reports nothing, or nonsense, must not escape the budgets."""
    return reported if reported is not None and 0 < reported <= 10**7 else estimate
