"""What is known about a participant. It is bound to their id in one chat, bounded, and can be erased."""

from msgspec.structs import replace

from reticent.processors.chat.step import Step
from reticent.processors.pacing import queue
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Fact

FACT_CHARS = 160
FACTS_PER_PERSON = 8
FACTS_PER_CHAT = 48


def is_void(state: ChatState, as_of: float) -> bool:
    """Whether something was read from the chat before an erasure, and so might bring erased words back."""
    return state.erased_ts is not None and as_of <= state.erased_ts


def facts_of(step: Step, user: str) -> list[Fact]:
    return [fact for fact in _current(step) if fact.user == user]


def learn(step: Step, user: str, text: str, message: str) -> None:
    text = " ".join(text.split())[:FACT_CHARS]
    if not (text and step.settings.memory.enabled):
        return
    kept = [fact for fact in facts_of(step, user) if fact.text.casefold() != text.casefold()][1 - FACTS_PER_PERSON :]
    facts = [fact for fact in _current(step) if fact.user != user or fact in kept]
    step.state.facts = (*facts[1 - FACTS_PER_CHAT :], Fact(user, text, message, step.state.clock))


def erase(step: Step, user: str) -> None:
    """Drop a person's facts and words, and the bot's words to them, which may repeat those."""
    state = step.state
    for task in state.tasks:
        if user in (task.first.author, task.target and task.target.author):
            queue.end(step, task, Reason.DELETED)
        elif task.parent and task.parent.author == user:
            queue.swap(step, task, replace(task, parent=None))
    state.facts = tuple(fact for fact in state.facts if fact.user != user)
    state.recent = tuple(
        replace(line, name="", text="", image=None, question=False) if line.author == user else line
        for line in state.recent
    )
    state.referents, state.talk, state.jump = (), ChatState().talk, None
    state.erased_ts = state.clock


def _current(step: Step) -> list[Fact]:
    start = step.state.clock - step.settings.memory.max_age_seconds
    return [fact for fact in step.state.facts if fact.ts >= start]
