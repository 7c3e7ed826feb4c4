"""A chat's time, which comes from its events alone. No wrong date may freeze a chat, or send it back.

- Live intake's `received_ts` wins: where another date has put the clock ahead of it, the clock goes back.
- A leap of over an hour is taken, since chats do fall silent, but stays provisional. If the next message is dated
  where the chat was, the clock returns there.
- Two messages in a row that are far behind the clock outvote it.
- An import into a live chat never moves the clock.
"""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from reticent.schemas.events import ChatEvent, Message
from reticent.schemas.routing import RoutingState
from reticent.schemas.state import ChatState, Leap, Timekeeping

HOUR = 3600.0
DAY = 24 * HOUR
_LATE_SECONDS = 120  # a live event may reach the log this long after a later one
Redate = Callable[[float], float]


class Rewind(NamedTuple):
    """The clock was wrong, and goes back."""

    now: float
    last_good: Leap

    def redate(self, ts: float) -> float:
        """What happened while the clock was wrong is taken to have happened a minute ago."""
        return max(self.last_good.clock, self.now - 60) if ts > self.now else ts


def stamp(event: ChatEvent) -> float:
    return event.ts if event.received_ts is None else event.received_ts


def is_history(state: ChatState, event: ChatEvent) -> bool:
    """Whether it is a message that is imported into a live chat."""
    return isinstance(event, Message) and event.imported and state.timekeeping.live


def observe(state: ChatState, event: ChatEvent) -> Rewind | None:
    """Note what the event's date says about the clock."""
    kept, now = state.timekeeping, stamp(event)
    lag = state.clock - now
    leap = Leap(state.clock, state.routing) if -lag > HOUR else None
    if not isinstance(event, Message):
        state.timekeeping = replace(kept, leap=kept.leap or leap, received=max(kept.received, event.received_ts or 0))
        return None
    rewind = _rewind(kept, event, lag) if lag > _LATE_SECONDS else None
    state.timekeeping = Timekeeping(
        leap=leap,
        behind=not rewind and lag > (DAY if event.received_ts is None else HOUR),
        imported=event.imported,
        live=not event.imported,
        received=min(kept.received, now) if rewind else max(kept.received, event.received_ts or 0),
    )
    return rewind


def _rewind(kept: Timekeeping, message: Message, lag: float) -> Rewind | None:
    now, leap, is_stamped = stamp(message), kept.leap, message.received_ts is not None
    if leap and lag > (HOUR if leap.clock else DAY) and now > leap.clock - HOUR:
        return Rewind(max(now, leap.clock), leap)
    is_live_time = now >= kept.received if is_stamped else kept.imported and not message.imported
    if is_live_time or (kept.behind and lag > (HOUR if is_stamped else DAY)):
        return Rewind(now, Leap(0.0, RoutingState()))
    return None


def forget_leap(state: ChatState) -> None:
    state.timekeeping = replace(state.timekeeping, leap=None)


def age(state: ChatState, message: Message) -> float:
    """How long after it was sent the message arrived."""
    return (state.clock if message.received_ts is None else message.received_ts) - message.ts


def within(times: tuple[float, ...], now: float, seconds: float) -> tuple[float, ...]:
    """Those of the times that a rate limit still counts."""
    return tuple(ts for ts in times if now - ts < seconds)
