"""The one way to a tool with effects. Each call waits for the pause switch, and enters the ledger first.

A restarted writer may word a call differently, or choose another tool for the same end, so calls cannot be compared.
Instead, a prompt that has begun an effect before a restart runs none after it.
"""

import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Protocol

from msgspec import Struct, field

from reticent.schemas.codec import decode, encode
from reticent.schemas.events import ToolUse
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.schemas.outputs import Prompt
from reticent.streams.log import Partition
from reticent.streams.reply.tools.tool import ToolResult
from reticent.streams.stages.pause import PauseSwitch

PREFIX = "effects:"

Call = Callable[[], Awaitable[ToolResult]]


class Effects(Struct, kw_only=True, gc=False):
    """The ledger's row for one prompt, until its response is committed. It holds no arguments and no results."""

    key: str
    deadline: float
    uses: tuple[ToolUse, ...]
    v: Version = field(default_factory=partial(int, FORMAT_VERSION))


class EffectGuard(Protocol):
    def earlier(self) -> tuple[ToolUse, ...]:
        """The effects that the ledger holds for this prompt."""

    async def perform(self, tool: str, call: Call) -> ToolResult: ...


class DryRunGuard:
    def earlier(self) -> tuple[ToolUse, ...]:
        return ()

    async def perform(self, tool: str, call: Call) -> ToolResult:
        print(f"[dry run] the tool {tool} would be called", flush=True)
        return ToolResult("dry_run")


class LedgerGuard:
    def __init__(self, partition: Partition, pause: PauseSwitch, prompt: Prompt) -> None:
        self._partition, self._pause, self._prompt = partition, pause, prompt
        self._row = PREFIX + prompt.id

    def earlier(self) -> tuple[ToolUse, ...]:
        stored = self._partition.get(self._row)
        return decode(stored, Effects).uses if stored else ()

    async def perform(self, tool: str, call: Call) -> ToolResult:
        before = self.earlier()
        while True:
            await self._pause.wait()
            asked = time.monotonic()
            await self._write(*before, ToolUse(tool, "unknown"))
            # The write proved that the partition is still ours, as it does in delivery.
            is_late = time.time() >= self._prompt.deadline
            if not (is_late or self._pause.paused or time.monotonic() - asked > self._partition.lease_seconds):
                break
            await self._write(*before)
            if is_late:
                raise TimeoutError
        result = await call()
        await self._write(*before, ToolUse(tool, result.status))
        return result

    def closing(self) -> dict[str, bytes | None]:
        """The rows to commit with the prompt's result, whose mark guards it from then on."""
        return {self._row: None} if self._partition.get(self._row) else {}

    async def _write(self, *uses: ToolUse) -> None:
        row = Effects(key=self._prompt.key, deadline=self._prompt.deadline, uses=uses)
        await self._partition.commit((), {self._row: encode(row)})


def rows_due_before(partition: Partition, ts: float) -> Iterator[str]:
    return (name for name, value in partition.scan(PREFIX) if decode(value, Effects).deadline < ts)
