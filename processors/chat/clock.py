"""A chat's time, which comes from its events alone.

A leap of over a day is taken, since chats do fall silent, but stays provisional: if the next message is dated back
where the chat was, the clock returns there. So one wild timestamp cannot freeze a chat.
"""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.schemas.events import ChatEvent, Message
from reticent.schemas.state import ChatState, Jump

HOUR = 3600.0
DAY = 24 * HOUR


def time_of(state: ChatState, event: ChatEvent) -> float:
    """The time that the event takes the chat to."""
    stamp = event.ts if event.received_ts is None else event.received_ts
    gap = stamp - state.clock
    if gap > DAY:
        if state.jump is None or isinstance(event, Message):
            state.jump, state.behind = Jump(state.clock, state.talk), False
        return stamp
    if (state.jump or state.behind or gap < -DAY) and isinstance(event, Message):
        _judge_leap(state, stamp)
    return stamp if stamp > state.clock else state.clock


def _judge_leap(state: ChatState, stamp: float) -> None:
    jump, state.jump = state.jump, None
    lag = state.clock - stamp
    if jump and lag > (HOUR if jump.clock else DAY) and stamp > jump.clock - HOUR:
        state.talk = jump.talk
        _rewind(state, max(stamp, jump.clock), before=jump.clock)
    elif state.behind and lag > DAY:  # two messages in a row outvote the clock
        state.talk = ChatState().talk
        _rewind(state, stamp, before=0.0)
    state.behind = state.clock - stamp > DAY


def _rewind(state: ChatState, now: float, before: float) -> None:
    """Redate what happened during the leap to the last time known before it."""

    def sane(ts: float) -> float:
        return max(before, now - 60) if ts > now + HOUR else ts

    state.clock = now
    state.mood_ts = min(state.mood_ts, now)
    state.spending_since = sane(state.spending_since)
    state.spoke_ts = state.spoke_ts and sane(state.spoke_ts)
    state.erased_ts = state.erased_ts and sane(state.erased_ts)
    history.replace_all(state, (replace(line, ts=sane(line.ts)) for line in state.recent))
    state.facts = tuple(replace(fact, ts=sane(fact.ts)) for fact in state.facts)
    state.tasks = tuple(replace(task, since=sane(task.since), ready=sane(task.ready)) for task in state.tasks)
    state.flights = tuple(replace(flight, expires=sane(flight.expires)) for flight in state.flights)
    for times in ("answers", "reactions", "notices", "apologies", "images"):
        setattr(state, times, tuple(map(sane, getattr(state, times))))
    state.wake = now if state.tasks or state.flights else None


def within(times: tuple[float, ...], now: float, seconds: float) -> tuple[float, ...]:
    """Those of the times that a rate limit still counts."""
    return tuple(ts for ts in times if now - ts < seconds)
