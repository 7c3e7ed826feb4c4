"""Speaking unasked: a question to the room that nobody takes up."""

from collections.abc import Iterator

from reticent.processors.affect import lowered_bar
from reticent.processors.chat.step import Step
from reticent.processors.meaning import Meaning
from reticent.processors.suppress import restraint
from reticent.schemas.events import Message
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_MAX_WAITING = 2
_MAX_RISK = 0.3
_MIN_INITIATIVE = 2.0


def is_candidate(step: Step, message: Message, meaning: Meaning) -> bool:
    """For a message that is aimed at nobody."""
    state, settings = step.state, step.settings
    waiting = [task.first.author for task in state.tasks if task.route is Reason.OPEN_QUESTION]
    bar = lowered_bar(settings.unasked.confidence, step.mood)
    step.checks += (Check(Reason.OPEN_QUESTION, meaning.question >= bar, meaning.question, bar, "unasked.confidence"),)
    return (
        meaning.question >= bar
        and meaning.risk < _MAX_RISK
        and not message.author.is_bot
        and restraint.age(step, message) <= settings.stale.seconds
        and not restraint.muted(step).holds
        and len(waiting) < _MAX_WAITING
        and message.author.id not in waiting
        and len(state.tasks) < settings.pending.per_chat
    )


def last_checks(step: Step) -> Iterator[Check]:
    """Put when the room's time is up."""
    yield Check(Reason.EXPIRED, not step.settings.unasked.enabled, setting="unasked.enabled")
    yield restraint.share(step, Reason.OPEN_QUESTION)
    initiative = step.mood.initiative
    yield Check(Reason.UNSURE, initiative < _MIN_INITIATIVE, initiative, _MIN_INITIATIVE, "affect.S0")


def takes_up(task: Task, message: Message, meaning: Meaning, addressed: bool) -> bool:
    """Whether the message may be an answer to the waiting question. In doubt it is: a needless reply costs more."""
    question = task.first
    if task.route is not Reason.OPEN_QUESTION or message.thread != question.thread:
        return False
    if message.author.id == question.author:
        return addressed or meaning.low_value >= 0.5  # they turned to the bot, or said thanks
    if message.reply_to == question.id or question.author in message.mentions:
        return True
    if question.name and question.name.casefold() in message.text.casefold():
        return True
    asks_too = message.text.rstrip().endswith(("?", "？"))
    return not (addressed or message.reply_to or message.mentions or message.forwarded or asks_too)
