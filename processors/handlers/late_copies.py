"""Keeps erased words from coming back with a later event: a quote, a repeated message, or what a model wrote before.

An event is handled as if it had come without those words, so a log from which they are removed replays the same.
"""

from msgspec.structs import replace

from reticent.processors import speech
from reticent.processors.chat.step import Step
from reticent.processors.erasure import drawn_from, ids_of, without_quote
from reticent.processors.erasure import state as erased
from reticent.processors.erasure.events import Derived, without_words
from reticent.processors.handlers import erasing, record
from reticent.processors.memory import facts
from reticent.processors.reading import ReadMessage
from reticent.schemas.events import Edit, Message, Outcome, ReminderSet
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Line, Task


def screened(step: Step, read: ReadMessage) -> ReadMessage | None:
    """The message without an erased quote. None if it is erased itself, and has been decided here."""
    state, message = step.state, read.message
    if state.memory.erased_ts is None and not message.erased:
        return read
    if message.erased or erased.is_forgotten(state, message) or _names_erased(step, message):
        _on_erased_message(step, message)
        return None
    if step.profile.is_bot(message.author) and facts.is_void(state, speech.echo_begun(step, message)):
        _on_erased_message(step, message)
        return None
    if erased.may_quote_erased(state, message, step.settings.bot.id):
        return replace(read, message=without_quote(message))
    return read


def edits_erased(step: Step, edit: Edit) -> bool:
    return erased.is_erased(step.state, edit.id)


def erase_if_void(step: Step, event: Derived) -> bool:
    """Whether it was written from the chat as it stood before an erasure. If so, it is erased too."""
    state = step.state
    if state.memory.erased_ts is None or (isinstance(event, Outcome) and event.kind != "answer"):
        return False
    if isinstance(event, ReminderSet):  # it is promised, so somebody else's erasure must not cancel it
        outdated = (event.as_of or event.ts) < state.erased.users.get(event.user, 0)
    elif not isinstance(event, Outcome):
        outdated = facts.is_void(state, event.as_of or event.ts)
    elif event.erasures is None:
        outdated = facts.is_void(state, speech.begun(step, event))
    else:
        outdated = event.erasures < state.erased.count
    if void := outdated or _names_erased(step, event):
        erasing.announce(step, ids_of(event))
    return void


def _names_erased(step: Step, event: Message | Derived) -> bool:
    return any(erased.is_erased(step.state, id) for id in (*ids_of(event), *drawn_from(event, step.settings.bot.id)))


def _on_erased_message(step: Step, message: Message) -> None:
    is_own = step.profile.is_bot(message.author)
    erasing.announce(step, [message.id])
    if is_own:
        speech.on_own_message(step, without_words(message))
    reason = Reason.OWN_MESSAGE if is_own else Reason.DELETED
    task = Task(parts=(Line(message.id, step.now, message.author.id),), route=reason, since=step.now, ready=step.now)
    record.decision(step, task, message.id, reason)
