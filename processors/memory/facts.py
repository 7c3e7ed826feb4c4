"""Facts about a participant. They are bound to their id in one chat, are bounded, and can be erased."""

from collections.abc import Callable

from msgspec.structs import replace

from reticent.processors.chat.clock import Redate
from reticent.processors.chat.step import Step
from reticent.schemas.state import ChatState, Fact

FACT_CHARS = 160
FACTS_PER_PERSON = 8
FACTS_PER_CHAT = 48


def is_void(state: ChatState, as_of: float) -> bool:
    """Whether something was read from the chat before an erasure, and so might bring erased words back."""
    return state.memory.erased_ts is not None and as_of <= state.memory.erased_ts


def facts_of(step: Step, user: str) -> list[Fact]:
    return [fact for fact in _current(step) if fact.user == user]


def learn(step: Step, user: str, text: str, message: str) -> None:
    text = " ".join(text.split())[:FACT_CHARS]
    if not (text and step.settings.memory.enabled):
        return
    kept = [fact for fact in facts_of(step, user) if fact.text.casefold() != text.casefold()][1 - FACTS_PER_PERSON :]
    facts = [fact for fact in _current(step) if fact.user != user or fact in kept]
    new = Fact(user=user, text=text, message=message, ts=step.now)
    step.state.memory = replace(step.state.memory, facts=(*facts[1 - FACTS_PER_CHAT :], new))


def drop(state: ChatState, is_dropped: Callable[[Fact], bool]) -> None:
    state.memory = replace(state.memory, facts=tuple(fact for fact in state.memory.facts if not is_dropped(fact)))


def erase(state: ChatState, is_erased: Callable[[Fact], bool]) -> None:
    """All referents go too, since they do not say which message they come from."""
    drop(state, is_erased)
    state.memory = replace(state.memory, referents=(), erased_ts=state.clock)


def redate(state: ChatState, redated: Redate) -> None:
    old = state.memory
    facts = tuple(replace(fact, ts=redated(fact.ts)) for fact in old.facts)
    state.memory = replace(old, facts=facts, erased_ts=old.erased_ts and redated(old.erased_ts))


def _current(step: Step) -> list[Fact]:
    start = step.now - step.settings.memory.max_age_seconds
    return [fact for fact in step.state.memory.facts if fact.ts >= start]
