"""The fold: (chat state, events) → (chat state, outputs). It is pure, and never changes the state that it gets."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.processors import insights, memory
from reticent.processors.chat import clock, history, revisions, speech
from reticent.processors.chat.overrides import override
from reticent.processors.chat.step import Step, Wanted
from reticent.processors.meaning import Meaning
from reticent.processors.messages import on_message
from reticent.processors.pacing import queue
from reticent.processors.policy import Policy
from reticent.processors.reading import Reading
from reticent.processors.routing import Call
from reticent.processors.service.receipts import receipt, status
from reticent.schemas import events
from reticent.schemas.outputs import Output
from reticent.schemas.state import ChatState

Input = Reading | events.AnyChatEvent  # a message comes with its reading


def fold(
    state: ChatState, batch: Sequence[Input], policy: Policy, wanted: Wanted
) -> tuple[ChatState, list[list[Output]]]:
    """The state after these events of one chat, and the outputs of each."""
    step, produced = Step(replace(state), policy, wanted), []
    for event in batch:
        step.outputs = []
        if isinstance(event, Reading):
            _message(step, event.message, event.call, event.meaning)
            event = event.message
        else:
            _other(step, event)
        if event.receipt:
            asked = status(step.state, step.settings) if type(event) is events.Tick else None
            step.outputs.append(receipt(event, step.outputs, asked))
        produced.append(step.outputs)
    return step.state, produced


def _message(step: Step, message: events.Message, call: Call, meaning: Meaning) -> None:
    state, token = step.state, history.token(message.id)
    if token > state.highest:
        state.highest = token
    elif token in state.seen:
        return
    _advance(step, clock.time_of(state, message))
    state.imported = message.imported
    on_message(step, message, token, call, meaning)
    _close(step)


def _other(step: Step, event: events.AnyChatEvent) -> None:
    state = step.state
    if isinstance(event, events.Snapshot):
        step.adopt(replace(event.state, source=event.source, chat=event.chat))
        return
    if event.receipt and not isinstance(event, events.Tick):
        if history.was_posted(state, event.receipt):  # applied again, it could undo a later change
            return
        history.mark_posted(state, event.receipt)
    if isinstance(event, events.End):
        while state.wake is not None and state.tasks and not step.is_live(state.imported):
            _advance(step, state.wake)
        return
    if state.clock or not isinstance(event, events.SettingsChange):  # settings written today may head an old log
        _advance(step, clock.time_of(state, event))
    match event:
        case events.Tick():
            return  # it only moves the clock, so that its timing changes nothing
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
    _close(step)


def _advance(step: Step, now: float) -> None:
    """Fire the deadlines up to `now`, each at its own time."""
    state = step.state
    while state.wake is not None and state.wake <= now:
        state.clock = max(state.clock, state.wake)
        queue.settle(step)
    state.clock = now


def _close(step: Step) -> None:
    state = step.state
    if state.tasks or state.flights or state.wake is not None:
        queue.settle(step)
    if step.erased:
        step.erased = False
        if step.policy.speech == "reported":
            copy = replace(state)
            step.outputs.append(events.Snapshot(chat=state.chat, source=state.source, ts=state.clock, state=copy))
