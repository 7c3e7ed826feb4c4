"""Speaking unasked: a question to the room that nobody takes up."""

import re

from reticent.processors.affect import lowered_bar
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival, Finding, Turn, is_below
from reticent.processors.meaning import Meaning
from reticent.processors.suppress import manners, restraint
from reticent.schemas.events import Message
from reticent.schemas.material import Material
from reticent.schemas.outputs import Prompt, action_id
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_MAX_WAITING = 2
_MAX_RISK = 0.3
_MIN_INITIATIVE = 2.0


def asks_the_room(step: Step, arrival: Arrival) -> Finding | None:
    if not (step.settings.unasked.enabled and _is_for_nobody(step, arrival)):
        return None
    tasks, meaning = step.state.pacing.tasks, arrival.meaning
    askers = [task.first.author for task in tasks if task.is_unasked]
    bar = lowered_bar(step.settings.unasked.confidence, step.mood)
    holds = (
        meaning.question >= bar
        and meaning.risk < _MAX_RISK
        and not (arrival.message.author.is_bot or arrival.message.author.id in askers)
        and not (restraint.is_stale(step, arrival).holds or restraint.is_muted(step, arrival).holds)
        and not manners.wants_quiet(step, arrival.message.author.id)
        and len(askers) < _MAX_WAITING
        and len(tasks) < step.settings.pending.per_chat
    )
    return Finding(holds, meaning.question, bar, "unasked.confidence")


def is_turned_off(step: Step, turn: Turn) -> Finding | None:
    return Finding(not step.settings.unasked.enabled, setting="unasked.enabled") if turn.task.is_unasked else None


def lacks_source(step: Step, turn: Turn) -> Finding | None:
    if not (turn.task.is_unasked and step.settings.unasked.needs_source):
        return None
    return Finding(not turn.task.has_source, setting="unasked.needs_source")


def ask_for_source(step: Step, task: Task) -> None:
    """The index is outside the fold, so what it finds comes back as an event."""
    state, question = step.state, task.first
    if step.settings.unasked.needs_source and step.is_live(task.imported):
        request = Prompt(
            chat=state.chat,
            source=state.source,
            id=action_id(step.key, question.id, "lookup"),
            kind="lookup",
            message=question.id,
            reply_to=question.id,
            ts=step.now,
            deadline=task.ready + step.settings.pending.max_seconds,
            author=question.author,
            system="",
            user="",
            material=Material(task.parts),
            erasures=state.erased.count,
        )
        step.outputs.append(request)


def is_over_share(step: Step, turn: Turn) -> Finding | None:
    return restraint.is_over_share(step, turn.task) if turn.task.is_unasked else None


def lacks_initiative(step: Step, turn: Turn) -> Finding | None:
    return is_below(step.mood.initiative, _MIN_INITIATIVE, "affect.S0") if turn.task.is_unasked else None


def takes_up(task: Task, message: Message, meaning: Meaning, addressed: bool) -> bool:
    """Whether the message shows that people have dealt with a waiting task which did not call the bot."""
    question = task.first
    if task.route is Reason.TRANSCRIBING:
        return False
    if task.is_explicit or task.distress or message.thread != question.thread or (addressed and not task.is_unasked):
        return False
    if message.author.id == question.author:
        return addressed or meaning.low_value >= 0.5  # they turned to the bot, or thanked someone else
    if message.reply_to in [part.id for part in task.parts] or question.author in message.mentions:
        return True
    if _names(message.text, question.name):
        return True
    # After a question to the room, any statement may be its answer. A needless reply costs more than a missed one.
    asks_too = message.text.rstrip().endswith(("?", "？"))
    return task.is_unasked and not (addressed or message.reply_to or message.mentions or message.forwarded or asks_too)


def _names(text: str, display_name: str) -> bool:
    name = display_name.casefold().partition(" ")[0]
    edge = r"\b" if name.isascii() else ""  # other scripts inflect a name, or put no space around it
    return bool(name and re.search(f"{edge}{re.escape(name)}{edge}", text.casefold()))


def _is_for_nobody(step: Step, arrival: Arrival) -> bool:
    message = arrival.message
    if arrival.task.route is not Reason.NOT_ADDRESSED or message.reply_to or message.mentions:
        return False
    return not step.profile.router.is_for_another(step.state.history.recent, message)
