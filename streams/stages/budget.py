"""One partition's part of a budget that spans the deployment."""

import time
from collections.abc import Awaitable, Callable

import msgspec

from reticent.schemas.codec import encode
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.streams.llm.meter import Meter, OverBudget
from reticent.streams.log import Partition, read_row
from reticent.streams.stages.erasures import Outdated
from reticent.streams.stages.pause import PauseSwitch

ROW = "allowance"  # the name under which the first release stored it
HOUR_SECONDS = 3600


class _Use(msgspec.Struct, array_like=True, gc=False):
    hour: int = 0
    calls: int = 0
    tokens: int = 0
    v: Version = FORMAT_VERSION


class HourlyBudget:
    """Counts by the clock's hour, and 0 means no limit. Commit `rows()` with each result, so it survives a restart."""

    def __init__(
        self, partition: Partition, calls_per_hour: int, tokens_per_hour: int = 0, now: Callable[[], float] = time.time
    ) -> None:
        self._partition, self._now = partition, now
        self._calls_per_hour, self._tokens_per_hour = calls_per_hour, tokens_per_hour
        stored = partition.get(ROW)
        self._use = (read_row(ROW, stored, _Use) if stored else None) or _Use()

    def take_call(self) -> None:
        use = self._this_hour()
        if self._is_spent(use.calls, self._calls_per_hour) or self._is_spent(use.tokens, self._tokens_per_hour):
            raise OverBudget
        use.calls += 1

    def add_tokens(self, tokens: int) -> None:
        self._this_hour().tokens += tokens

    def rows(self) -> dict[str, bytes | None]:
        return {ROW: encode(self._use)} if self._calls_per_hour or self._tokens_per_hour else {}

    def _this_hour(self) -> _Use:
        if (hour := int(self._now() // HOUR_SECONDS)) > self._use.hour:
            self._use = _Use(hour)
        return self._use

    def _is_spent(self, used: int, total: int) -> bool:
        """The parts add up to the total. The remainder moves on each hour, so that no partition always goes short."""
        part, remainder = divmod(total, self._partition.count)
        gets_extra = (self._partition.number + self._use.hour) % self._partition.count < remainder
        return total > 0 and used >= part + gets_extra


class GuardedMeter(Meter):
    """Lets a call through only when the deployment is not paused, the deadline has not passed and the budget allows.

    Once `is_outdated` is set, it also raises `Outdated` for work whose words may have been erased.
    """

    def __init__(self, pause: PauseSwitch, budget: HourlyBudget, deadline: float = float("inf")) -> None:
        super().__init__()
        self._pause, self._budget, self._deadline = pause, budget, deadline
        self.is_outdated: Callable[[], Awaitable[bool]] | None = None

    async def before_call(self) -> None:
        await self._pause.wait()
        if self.is_outdated and await self.is_outdated():
            raise Outdated
        if time.time() >= self._deadline:
            raise TimeoutError
        self._budget.take_call()
        await super().before_call()

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        self._budget.add_tokens(input_tokens + output_tokens)
        super().spent(input_tokens, output_tokens)
