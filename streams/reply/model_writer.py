"""Reticent's own writer, which asks the OpenAI-compatible server of the settings and runs the tools that it calls."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reticent.processors.reply.cleaning import without_reasoning
from reticent.processors.reply.tool_markup import written_calls
from reticent.streams.llm.bodies import Completion, ToolCall
from reticent.streams.llm.client import LlmClient
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.reply.tools.toolbox import MAX_CALLS
from reticent.streams.reply.vetting import CutText
from reticent.streams.reply.writer import ReplyRequest

MAX_STEPS = 5  # calls of the model that may use tools. One more, without them, then writes the reply
# Thinking models refuse the next step unless their reasoning and its signatures come back with the calls.
_SENT_BACK = ("content", "reasoning_content", "reasoning_details", "extra_content")


class ModelWriter:
    def __init__(self, client: LlmClient) -> None:
        self._client = client

    async def write(self, request: ReplyRequest) -> str:
        """When the vision model fails, the text model answers and is told that it cannot see the picture."""
        if request.pictures and (vision_model := self._client.settings.vision_model):
            with suppress(LlmFailed):
                return await self._write(request, vision_model)
        return await self._write(replace(request, pictures=()), "")

    async def _write(self, request: ReplyRequest, model: str) -> str:
        completion = await self._with_tools(request, model) if request.tools.schemas else None
        if completion is None:
            request.tools.close()  # so the messages hold the results so far as text, which any model can read
            completion = await self._client.chat(request.messages, request.meter, model=model)
        return CutText(completion.text) if completion.is_cut else completion.text

    async def _with_tools(self, request: ReplyRequest, model: str) -> Completion | None:
        """None when the steps are used up, or the model takes no tools."""
        messages, tools = request.messages, request.tools
        for _ in range(MAX_STEPS):
            try:
                completion = await self._client.chat(messages, request.meter, model=model, tools=tools.schemas)
            except LlmFailed as failure:
                if failure.reason == "no_tools":
                    return None
                raise
            if calls := completion.tool_calls[:MAX_CALLS]:
                messages.append(_own_turn(completion, calls))
                for call in calls:
                    result = await tools.call(call.name, call.arguments)
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            elif written := _written_calls(completion, request):
                for name, arguments in written:
                    await tools.call(name, arguments)
                messages = request.messages  # a server that parses no calls may not know the role `tool` either
            else:
                return completion
        return None


def _written_calls(completion: Completion, request: ReplyRequest) -> list[tuple[str, Any]]:
    calls = written_calls(without_reasoning(completion.text))
    return [(name, arguments) for name, arguments in calls if request.tools.offers(name)]


def _own_turn(completion: Completion, calls: tuple[ToolCall, ...]) -> dict[str, Any]:
    message = json.loads(completion.message)
    listed = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _as_object(call.arguments)}}
        | {name: value for name, value in original.items() if name == "extra_content"}
        for call, original in zip(calls, message["tool_calls"], strict=False)
    ]
    kept = {name: value for name, value in message.items() if name in _SENT_BACK and value is not None}
    return {"role": "assistant", "content": "", **kept, "tool_calls": listed}


def _as_object(arguments: str) -> str:
    """Servers refuse a history whose arguments they cannot parse, even when their own model wrote them."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(arguments), dict):
            return arguments
    return "{}"
