"""A chat's time, which comes from its events alone.

A leap of over a day is taken, since chats do fall silent, but stays provisional: if the next message is dated back
where the chat was, the clock returns there. So one wild timestamp cannot freeze a chat.
"""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from reticent.schemas.events import ChatEvent, Message
from reticent.schemas.state import ChatState, Leap
from reticent.schemas.talk import Talk

HOUR = 3600.0
DAY = 24 * HOUR
Redate = Callable[[float], float]


class Rewind(NamedTuple):
    """The clock was wrong, and goes back."""

    now: float
    last_good: Leap

    def redate(self, ts: float) -> float:
        """What happened while the clock was wrong is taken to have happened just before now."""
        return max(self.last_good.clock, self.now - 60) if ts > self.now + HOUR else ts


def stamp(event: ChatEvent) -> float:
    return event.ts if event.received_ts is None else event.received_ts


def observe(state: ChatState, event: ChatEvent) -> Rewind | None:
    """Note what the event's date says about the clock."""
    kept, now, is_message = state.timekeeping, stamp(event), isinstance(event, Message)
    lag = state.clock - now
    if -lag > DAY:
        if kept.leap is None or is_message:
            state.timekeeping = replace(kept, leap=Leap(state.clock, state.routing), behind=False)
        return None
    if not (is_message and (kept.leap or kept.behind or lag > DAY)):
        return None
    rewind = None
    if (leap := kept.leap) and lag > (HOUR if leap.clock else DAY) and now > leap.clock - HOUR:
        rewind = Rewind(max(now, leap.clock), leap)
    elif kept.behind and lag > DAY:  # two messages in a row outvote the clock
        rewind = Rewind(now, Leap(0.0, Talk()))
    state.timekeeping = replace(kept, leap=None, behind=lag > DAY and not rewind)
    return rewind


def note_origin(state: ChatState, message: Message) -> None:
    if message.imported != state.timekeeping.imported:
        state.timekeeping = replace(state.timekeeping, imported=message.imported)


def forget_leap(state: ChatState) -> None:
    state.timekeeping = replace(state.timekeeping, leap=None)


def age(state: ChatState, message: Message) -> float:
    """How long after it was sent the message arrived."""
    return (state.clock if message.received_ts is None else message.received_ts) - message.ts


def within(times: tuple[float, ...], now: float, seconds: float) -> tuple[float, ...]:
    """Those of the times that a rate limit still counts."""
    return tuple(ts for ts in times if now - ts < seconds)
