"""A chat's reminders. They are part of its state, and each is sent when the chat's clock reaches its time."""

from collections.abc import Callable
from itertools import count

from msgspec.structs import replace

from reticent.processors.chat.clock import DAY
from reticent.processors.chat.step import Step
from reticent.processors.service import notices, times
from reticent.processors.service.markup import as_text
from reticent.schemas.outputs import Response, Shown
from reticent.schemas.reminder import MAX_REMINDER_CHARS, Reminder
from reticent.schemas.state import ChatState

DEADLINE_SECONDS = 30 * DAY  # unlike an answer, a reminder is still wanted after an outage


def of_person(state: ChatState, user: str) -> tuple[Reminder, ...]:
    return tuple(reminder for reminder in state.service.reminders if reminder.user == user)


def free_places(step: Step, user: str) -> int:
    limits, state = step.settings.reminders, step.state
    return max(0, min(limits.per_person - len(of_person(state, user)), limits.per_chat - len(state.service.reminders)))


def add(step: Step, reminder: Reminder) -> bool:
    """False when there is no place for it. It gets the lowest number that its owner does not use."""
    state = step.state
    if any(other.id == reminder.id for other in state.service.reminders):
        return True
    if not free_places(step, reminder.user):
        return False
    taken = {other.number for other in of_person(state, reminder.user)}
    number = next(number for number in count(1) if number not in taken)
    numbered = replace(reminder, number=number, text=reminder.text[:MAX_REMINDER_CHARS])
    in_order = sorted((*state.service.reminders, numbered), key=lambda one: one.due)
    state.service = replace(state.service, reminders=tuple(in_order))
    return True


def drop(state: ChatState, is_dropped: Callable[[Reminder], bool]) -> None:
    kept = tuple(reminder for reminder in state.service.reminders if not is_dropped(reminder))
    state.service = replace(state.service, reminders=kept)


def send_due(step: Step) -> None:
    """A muted bot sends them too, since it has promised."""
    state = step.state
    while state.service.reminders and state.service.reminders[0].due <= step.now:
        reminder, *later = state.service.reminders
        state.service = replace(state.service, reminders=tuple(later))
        if step.is_live(imported=False):
            step.outputs.append(_response(step, reminder))


def _response(step: Step, reminder: Reminder) -> Response:
    text = notices.text(step, "reminder", text=as_text(reminder.text))
    return Response(
        chat=step.state.chat,
        source=step.state.source,
        id=reminder.id,
        kind="reminder",
        message=reminder.message,
        reply_to=reminder.message,
        thread=reminder.thread,
        private=reminder.private,
        ts=reminder.due,
        deadline=step.now + DEADLINE_SECONDS,
        text=text.rstrip(":： "),
        erasures=step.state.erased.count,
        shown=Shown(authors=(reminder.user,)),
        late_note=notices.text(step, "reminder_late", time=times.shown(reminder.due, step.settings.bot.timezone)),
    )
