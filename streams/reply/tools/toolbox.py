"""The tools of one reply. It bounds their use, keeps what they returned, and says what the chat must be told."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from reticent.processors.context.quoting import quote
from reticent.processors.languages import notice
from reticent.schemas.events import ToolStatus, ToolUse
from reticent.schemas.outputs import Prompt, ToolCall
from reticent.streams.llm.meter import Meter
from reticent.streams.monitoring import metrics
from reticent.streams.reply.tools.guard import DryRunGuard, EffectGuard
from reticent.streams.reply.tools.reminders import ReminderTools
from reticent.streams.reply.tools.tool import Tool, ToolResult

MAX_CALLS = 10
MAX_RESULT_CHARS = 6000
MAX_TOTAL_CHARS = 18_000  # of all results, which every further call of the model pays for again
MAX_ARGUMENT_CHARS = 32_000
_SHORTEST_RESULT_CHARS = 300

_MEANINGS: dict[ToolStatus, str] = {
    "done": "Done.",
    "failed": "The tool reported an error.",
    "unavailable": "The tool is not available now. Say so, and do not guess its result.",
    "unknown": "The tool did not answer, so it may or may not have acted. Say that this is unknown.",
    "refused": "It was not run.",
    "dry_run": "It was not run, because this is a rehearsal.",
}


class _Made(NamedTuple):
    tool: str
    arguments: str  # as JSON
    status: ToolStatus
    told: str  # what the writer got back
    has_effect: bool = False


class Toolbox:
    def __init__(
        self, prompt: Prompt, meter: Meter, tools: Sequence[Tool] = (), guard: EffectGuard | None = None
    ) -> None:
        self._prompt, self._meter, self._guard = prompt, meter, guard or DryRunGuard()
        self.reminders = ReminderTools(prompt)
        self._tools = {tool.name: tool for tool in (*tools, *self.reminders.tools())}
        earlier = self._guard.earlier()
        lost = "It was called before a restart, and is not called again. Its result was not kept."
        self._made = [_Made(use.name, "", use.status, f"{_MEANINGS[use.status]} {lost}", True) for use in earlier]
        self._effects_allowed = all(use.status == "unavailable" for use in earlier)
        self._one_at_a_time = asyncio.Lock()
        meter.tools[:] = earlier

    @property
    def schemas(self) -> list[Any]:
        """The tools on offer, as the `tools` of an OpenAI-style chat completion."""
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in self._tools.values()
        )
        return [{"type": "function", "function": function} for function in functions]

    async def call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """What to tell the model, for a failure too. `arguments` may be JSON."""
        tool, parsed = self._tools.get(name), _parsed(arguments)
        if tool is None:
            return f"There is no tool {quote(name[:64])}."
        written = json.dumps(parsed, ensure_ascii=False, sort_keys=True)
        async with self._one_at_a_time:
            if same := next((made for made in self._made if (made.tool, made.arguments) == (name, written)), None):
                return same.told
            if len(self._made) >= MAX_CALLS:
                return "It was not run, because this reply has made all the calls that it may. Answer now."
            begun, result = len(self._guard.earlier()), None
            try:
                result = await self._run(tool, parsed)
            finally:  # the deadline may end the call, and the ledger then tells whether it had begun
                result = result or ToolResult("unknown" if len(self._guard.earlier()) > begun else "unavailable")
                self._record(tool, written, result)
            return self._made[-1].told

    def close(self) -> None:
        """Offer nothing more, so that the writer must answer."""
        self._tools = {}

    def offers(self, name: str) -> bool:
        return name in self._tools

    @property
    def results(self) -> list[str]:
        """One line for each call so far."""
        return [f"- {made.tool} {quote(made.arguments[:_SHORTEST_RESULT_CHARS])}: {made.told}" for made in self._made]

    @property
    def calls(self) -> list[ToolCall]:
        return [ToolCall(made.tool, made.status, made.arguments, made.told) for made in self._made]

    def notes(self, *, has_reply: bool) -> list[str]:
        """Fixed lines for the chat, whatever the model says. Without its reply, they also report what was done."""
        reported = ("unknown", "unavailable") if has_reply else ("unknown", "unavailable", "done")
        lines = (
            notice(self._prompt.language, f"tool_{made.status}", tool=made.tool)
            for made in self._made
            if made.status in reported and (made.has_effect or made.status == "unavailable")
        )
        return [*dict.fromkeys(lines), *self.reminders.confirmations]

    async def _run(self, tool: Tool, arguments: dict[str, Any] | None) -> ToolResult:
        if arguments is None:
            return ToolResult("refused", f"Give a JSON object of up to {MAX_ARGUMENT_CHARS} characters.")
        if tool.has_effect and not self._effects_allowed:
            return ToolResult("refused", "It might repeat an earlier action. Report that one instead.")
        # A server that has failed once costs this reply no second wait.
        has_failed = any(made.status == "unavailable" and made.tool == tool.name for made in self._made)
        if has_failed or (tool.is_ready and not await tool.is_ready()):
            return ToolResult("unavailable")
        if not tool.has_effect:
            result = await tool.run(arguments)
            return ToolResult("unavailable") if result.status == "unknown" else result
        return await self._guard.perform(tool.name, lambda: tool.run(arguments))

    def _record(self, tool: Tool, arguments: str, result: ToolResult) -> None:
        told = f"{_MEANINGS[result.status]} {quote(self._clipped(result.text)) if result.text else ''}".strip()
        self._made.append(_Made(tool.name, arguments, result.status, told, tool.has_effect))
        self._meter.tools.append(ToolUse(tool.name, result.status))
        self._effects_allowed &= result.status != "unknown"
        metrics.tool_calls.labels(tool.name, result.status).inc()

    def _clipped(self, text: str) -> str:
        left = MAX_TOTAL_CHARS - sum(len(made.told) for made in self._made)
        room = max(_SHORTEST_RESULT_CHARS, min(MAX_RESULT_CHARS, left))
        return text if len(text) <= room else f"{text[:room]} [cut: {len(text) - room} more characters]"


def _parsed(arguments: str | Mapping[str, Any]) -> dict[str, Any] | None:
    try:
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        parsed = json.loads(written.strip() or "{}") if len(written) <= MAX_ARGUMENT_CHARS else None
        json.dumps(parsed, ensure_ascii=False).encode()  # half of a surrogate pair could be sent nowhere
    except (ValueError, TypeError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
