"""The fold: (chat state, events) → (chat state, outputs). It is pure, and never changes the state that it gets."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.configuration import Profiles
from reticent.processors.chat.overrides import override
from reticent.processors.chat.step import Step, Wanted
from reticent.processors.handlers import (
    deadlines,
    erasing,
    late_call,
    late_copies,
    lookups,
    outcomes,
    reminders,
    revisions,
    transcripts,
)
from reticent.processors.handlers.message import on_message
from reticent.processors.memory import facts, insights
from reticent.processors.reading import ReadMessage, ReadTranscript
from reticent.processors.service.receipts import receipt, status
from reticent.schemas import events
from reticent.schemas.outputs import Output
from reticent.schemas.state import ChatState

Input = ReadMessage | ReadTranscript | events.AnyChatEvent


def fold(
    state: ChatState, batch: Sequence[Input], profiles: Profiles, wanted: Wanted
) -> tuple[ChatState, list[list[Output]]]:
    """The state after these events of one chat, and the outputs of each."""
    step, produced = Step(replace(state), profiles, wanted), []
    for event in batch:
        step.outputs = []
        if isinstance(event, ReadMessage):
            _message(step, event)
            event = event.message
        elif isinstance(event, ReadTranscript):
            _transcript(step, event)
            event = event.transcript
        else:
            _other(step, event)
        if event.receipt:
            asked = status(step.state, step.settings) if type(event) is events.Tick else None
            step.outputs.append(receipt(event, step.outputs, asked))
        produced.append(step.outputs)
    return step.state, produced


def event_of(item: Input) -> events.AnyChatEvent:
    if isinstance(item, ReadMessage):
        return item.message
    return item.transcript if isinstance(item, ReadTranscript) else item


def _message(step: Step, read: ReadMessage) -> None:
    if history.admit(step.state, read.message):
        deadlines.advance_to(step, read.message)
        if screened := late_copies.screened(step, read):
            on_message(step, screened)
        _close(step)


def _transcript(step: Step, read: ReadTranscript) -> None:
    deadlines.advance_to(step, read.transcript)
    transcripts.on_transcript(step, read)
    _close(step)


def _other(step: Step, event: events.AnyChatEvent) -> None:
    state = step.state
    if isinstance(event, events.Snapshot):
        step.adopt(replace(event.state, source=event.source, chat=event.chat))
        return
    if isinstance(event, events.Erasure | events.Correction):  # they are in the log for others to follow
        return
    if isinstance(event, events.Tick):  # it only moves the clock, so that its timing changes nothing
        deadlines.advance_to(step, event)
        return
    if event.receipt and not history.admit_receipt(state, event.receipt):  # applied twice, it could undo a later change
        return
    if isinstance(event, events.End):
        while state.pacing.tasks and state.pacing.wake is not None and not step.is_live(state.timekeeping.imported):
            deadlines.advance(step, state.pacing.wake)
        return
    if state.clock or not isinstance(event, events.SettingsChange):  # settings written today may head an old log
        deadlines.advance_to(step, event)

    match event:
        case events.Edit() if late_copies.edits_erased(step, event):
            pass
        case events.Edit():
            revisions.on_edit(step, event.id, event.text)
            late_call.on_edit(step, event)
        case events.Delete():
            erasing.on_delete(step, event.id)
        case events.Lookup():
            lookups.on_lookup(step, event)
        case events.SettingsChange():
            override(step, event.set)
        case events.Outcome():
            outcomes.on_outcome(step, replace(event, text="") if late_copies.erase_if_void(step, event) else event)
        case events.Insight() | events.FactLearned() | events.ReminderSet() if late_copies.erase_if_void(step, event):
            pass
        case events.Insight():
            insights.on_insight(step, event)
        case events.FactLearned():
            facts.learn(step, event.user, event.text, event.message)
        case events.ReminderSet():
            reminders.on_set(step, event)
        case events.ReminderCancelled():
            reminders.on_cancelled(step, event)
    _close(step)


def _close(step: Step) -> None:
    deadlines.settle(step)
    if step.erased:
        step.erased = False
        if step.profiles.speech == "reported":
            step.outputs.append(erasing.snapshot(step.state))
