"""What one reply may do besides speak."""

from reticent.processors.chat.step import Step
from reticent.processors.service import reminders
from reticent.schemas.outputs import Abilities
from reticent.schemas.state import Task


def abilities_for(step: Step, task: Task) -> Abilities:
    """The bot acts only for a person who has asked it: never when it speaks unasked, and never for another bot."""
    if task.is_unasked or task.from_bot:
        return Abilities()
    settings, asker = step.settings, task.first.author
    may_remind = settings.reminders.enabled
    return Abilities(
        tools=settings.tools.allowed,
        admin_tools=settings.tools.admins_only,
        is_admin=task.from_admin,
        reminders=reminders.of_person(step.state, asker) if may_remind else (),
        free_reminders=reminders.free_places(step, asker) if may_remind else None,
    )
