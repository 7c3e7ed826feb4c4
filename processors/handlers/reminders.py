"""Setting and cancelling reminders: by the commands, and by the events that a model's tools write."""

from reticent.processors.chat.step import Step
from reticent.processors.service import reminders, times
from reticent.processors.service.markup import as_text
from reticent.processors.service.notices import text
from reticent.schemas.events import Message, ReminderCancelled, ReminderSet
from reticent.schemas.outputs import action_id
from reticent.schemas.reminder import MAX_REMINDER_CHARS, Reminder
from reticent.schemas.state import Line


def on_set(step: Step, event: ReminderSet) -> None:
    """The tool has checked the limit, but a command may have taken the last place since."""
    fields = {name: getattr(event, name) for name in ("id", "user", "message", "thread", "private", "due", "text")}
    if not reminders.add(step, Reminder(**fields)):
        asked = Line(event.message, step.now, event.user, thread=event.thread)
        step.respond("notice", asked, text(step, "reminder_limit"), private=event.private)


def on_cancelled(step: Step, event: ReminderCancelled) -> None:
    reminders.drop(step.state, lambda reminder: (reminder.id, reminder.user) == (event.id, event.user))


def remind(step: Step, message: Message, argument: str) -> str:
    zone = step.settings.bot.timezone
    due, words = times.read_time(argument, step.now, zone) or (None, "")
    if due is None or len(words) > MAX_REMINDER_CHARS or message.imported:
        return text(step, "remind_usage", characters=MAX_REMINDER_CHARS)
    reminder = Reminder(
        id=action_id(step.key, message.id, "reminder"),
        user=message.author.id,
        message=message.id,
        thread=message.thread,
        private=message.private,
        due=due,
        text=words,
    )
    is_set = reminders.add(step, reminder)
    return text(step, "reminder_set", time=times.shown(due, zone)) if is_set else text(step, "reminder_limit")


def list_reminders(step: Step, message: Message, argument: str) -> str:
    lines = [
        f"- #{reminder.number}, {times.shown(reminder.due, step.settings.bot.timezone)} {as_text(reminder.text)}"
        for reminder in reminders.of_person(step.state, message.author.id)
    ]
    return "\n".join([text(step, "reminders"), "", *lines]) if lines else text(step, "no_reminders")


def unremind(step: Step, message: Message, argument: str) -> str:
    """With a single reminder, its number may be left out."""
    own, number = reminders.of_person(step.state, message.author.id), argument.lstrip("#№ ")
    chosen = [reminder for reminder in own if number in (str(reminder.number), "")]
    if len(chosen) != 1:
        return text(step, "unremind_usage" if own else "no_reminders")
    reminders.drop(step.state, chosen.__contains__)
    return text(step, "reminder_cancelled", time=times.shown(chosen[0].due, step.settings.bot.timezone))
