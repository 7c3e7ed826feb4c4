"""The fold: (chat state, event) → (chat state, outputs). It is pure, and never changes the state that it gets."""

from msgspec.structs import replace

from reticent.processors import insights, memory
from reticent.processors.chat import clock, history, revisions, speech
from reticent.processors.chat.overrides import override
from reticent.processors.chat.step import Step, Wanted
from reticent.processors.meaning import Meaning
from reticent.processors.messages import on_message
from reticent.processors.pacing import queue
from reticent.processors.policy import Policy
from reticent.processors.routing import Call
from reticent.schemas import events
from reticent.schemas.outputs import Output
from reticent.schemas.state import ChatState

Folded = tuple[ChatState, list[Output]]


def fold_message(
    state: ChatState, message: events.Message, call: Call, meaning: Meaning, policy: Policy, wanted: Wanted
) -> Folded:
    """`call` and `meaning` are functions of the message alone, worked out for a whole batch beforehand."""
    token = history.token(message.id)
    if token in state.seen:
        return state, []
    step = Step(replace(state), policy, wanted)
    _advance(step, clock.time_of(step.state, message))
    step.state.imported = message.imported
    on_message(step, message, token, call, meaning)
    return _close(step)


def fold_other(state: ChatState, event: events.AnyChatEvent, policy: Policy, wanted: Wanted) -> Folded:
    if isinstance(event, events.Snapshot):
        restored = replace(event.state, source=event.source, chat=event.chat)
        policy.rules(restored.source, restored.chat, restored.overrides)  # refuses unusable settings now, not later
        return restored, []
    step = Step(replace(state), policy, wanted)
    if event.receipt and not isinstance(event, events.Tick):
        if history.was_posted(state, event.receipt):  # applied again, it could undo a later change
            return state, []
        history.mark_posted(step.state, event.receipt)
    if isinstance(event, events.End):
        while (wake := step.state.wake) is not None and step.state.tasks and not step.is_live(step.state.imported):
            _advance(step, wake)
        return step.state, step.outputs
    if state.clock or not isinstance(event, events.SettingsChange):  # settings written today may head an old log
        _advance(step, clock.time_of(step.state, event))
    match event:
        case events.Tick():
            return step.state, step.outputs  # it only moves the clock, so that its timing changes nothing
        case events.Edit():
            revisions.on_edit(step, event.id, event.text)
        case events.Delete():
            revisions.on_delete(step, event.id)
        case events.SettingsChange():
            override(step, event.set)
        case events.Outcome():
            speech.on_outcome(step, event)
        case events.Insight() | events.FactLearned() if memory.is_void(state, event.as_of or event.ts):
            step.erased = True  # it has brought erased words back into the log
        case events.Insight():
            insights.on_insight(step, event)
        case events.FactLearned():
            memory.learn(step, event.user, event.text, event.message)
    return _close(step)


def _advance(step: Step, now: float) -> None:
    """Fire the deadlines up to `now`, each at its own time."""
    state = step.state
    while state.wake is not None and state.wake <= now:
        state.clock = max(state.clock, state.wake)
        queue.settle(step)
    state.clock = now


def _close(step: Step) -> Folded:
    state = step.state
    if state.tasks or state.flights or state.wake is not None:
        queue.settle(step)
    if step.erased and step.policy.speech == "reported":
        step.outputs.append(events.Snapshot(chat=state.chat, source=state.source, ts=state.clock, state=state))
    return state, step.outputs
