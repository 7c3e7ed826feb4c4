"""Reads what the server sends back, and charges its tokens and their price."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from reticent.processors.context.quoting import estimate_tokens
from reticent.processors.reply.cleaning import without_reasoning
from reticent.schemas.deployment import Price
from reticent.streams.llm.failures import LlmFailed, message_of, refused
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics

ChatMessage = Mapping[str, Any]

_OUT_OF_TOKENS = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_FILTERED = ("content_filter", "sensitive", "safety", "recitation")
_INTERRUPTED = ("error", "network_error", "abort", "insufficient_system_resource")


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON, if the model got it right


class Completion(NamedTuple):
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    is_cut: bool = False  # the token limit ended it
    has_reasoning: bool = False
    message: bytes = b"{}"  # as it came: with tool calls, some providers want their own fields sent back

    @property
    def has_answer(self) -> bool:
        return bool(without_reasoning(self.text).strip())


class _Details(Struct):
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None
    input_tokens: int | None = None  # the image API's names
    output_tokens: int | None = None


class _Block(Struct):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Function(Struct):
    name: str
    arguments: str | dict[str, Raw] | None = None  # the API says text, but some servers send the object


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Message(Struct):
    content: str | list[_Block | str] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    reasoning: Raw = Raw()
    reasoning_content: Raw = Raw()


class _Choice(Struct):
    message: Raw = Raw(b"{}")
    finish_reason: str | None = None
    error: Any = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Picture(Struct):
    b64_json: bytes


class _Pictures(Struct):
    data: list[_Picture]
    usage: _Usage | None = None


def read_completion(body: bytes, messages: Sequence[ChatMessage], meter: Meter, price: Price) -> Completion:
    done = msgspec.json.decode(body, type=_Completion, strict=False)
    if done.choices is None:
        raise _failure_inside(done.error or "the answer has no `choices`")
    choice, usage = done.choices[0] if done.choices else _Choice(), done.usage or _Usage()
    message = msgspec.json.decode(choice.message, type=_Message | None) or _Message()
    listed = message.content if isinstance(message.content, list) else [message.content or ""]
    blocks = [_Block(text=block) if isinstance(block, str) else block for block in listed]
    text = "".join(block.text or "" for block in blocks if block.type in ("text", "output_text"))
    _charge_completion(usage, messages, text, meter, price)

    ending = (choice.finish_reason or "").lower()
    if done.error or choice.error or ending in _INTERRUPTED:
        raise _failure_inside(done.error or choice.error or f"the answer ended with `{ending}`")
    if refusal := message.refusal or "".join(block.refusal or "" for block in blocks):
        raise LlmFailed("refusal", refusal)
    if ending in _FILTERED:
        raise LlmFailed("content_filter")
    is_cut = ending in _OUT_OF_TOKENS
    # The arguments of a call that was cut may be incomplete.
    calls = () if is_cut else tuple(_tool_call(number, call) for number, call in enumerate(message.tool_calls or ()))
    if not (text.strip() or calls or is_cut):
        raise LlmFailed("empty", transient=True)
    has_reasoning = (
        max(len(message.reasoning), len(message.reasoning_content)) > len("null")
        or any(block.type in ("thinking", "reasoning") for block in blocks)
        or bool((usage.completion_tokens_details or _Details()).reasoning_tokens)
        or without_reasoning(text) != text
    )
    return Completion(text, calls, is_cut, has_reasoning, bytes(choice.message))


def read_picture(body: bytes, meter: Meter, price: Price) -> bytes:
    drawn = msgspec.json.decode(body, type=_Pictures)
    usage = drawn.usage or _Usage()
    charge(meter, price, _count(usage.input_tokens, 0), _count(usage.output_tokens, 0))
    if not drawn.data:
        raise LlmFailed("empty", transient=True)
    return drawn.data[0].b64_json


def charge(meter: Meter, price: Price, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> None:
    """For one call that the server has answered."""
    discount = 0 if price.cached_input is None else cached_tokens * (price.input - price.cached_input)
    cost = price.call + (input_tokens * price.input - discount + output_tokens * price.output) / 1e6
    meter.spent(input_tokens, output_tokens)
    meter.cost += cost
    metrics.llm_tokens.labels("input").inc(input_tokens)
    metrics.llm_tokens.labels("output").inc(output_tokens)
    metrics.llm_cost.inc(cost)


def _charge_completion(usage: _Usage, messages: Sequence[ChatMessage], text: str, meter: Meter, price: Price) -> None:
    sent = sum(estimate_tokens(said) for message in messages if isinstance(said := message.get("content"), str))
    input_tokens = _count(usage.prompt_tokens, sent)
    # Google and xAI count reasoning in the total alone.
    rest_of_total = _count(usage.total_tokens, 0) - input_tokens if usage.prompt_tokens else 0
    output_tokens = max(_count(usage.completion_tokens, estimate_tokens(text)), rest_of_total)
    cached = min(input_tokens, _count((usage.prompt_tokens_details or _Details()).cached_tokens, 0))
    charge(meter, price, input_tokens, output_tokens, cached)


def _count(reported: int | None, estimate: int) -> int:
    """A server that reports nothing, or nonsense, must not escape the budgets."""
    return reported if reported is not None and 0 < reported <= 10**7 else estimate


def _tool_call(number: int, call: _Call) -> ToolCall:
    arguments = call.function.arguments or "{}"
    written = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or f"call{number:05}", call.function.name, written)


def _failure_inside(error: Any) -> LlmFailed:
    """A gateway has sent its 200 before the model fails, and so reports the real status in the body."""
    match error:
        case {"code": int(status)} if 400 <= status < 600:
            return refused(status, error)
    return LlmFailed("bad_response", message_of(error), transient=True)
