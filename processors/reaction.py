"""Is an emoji enough?"""

from reticent.processors.chat.clock import Redate, within
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival, Finding, reaches
from reticent.schemas.state import ChatState, ReactionState

_MAYBE_ASSENT = 0.3  # low, because a "yes" that gets an emoji leaves its author waiting


def is_enough(step: Step, arrival: Arrival) -> bool:
    task = arrival.task
    sure = arrival.meaning.low_value >= step.settings.reaction.confidence
    return sure and not (task.distress or task.target or task.first.image or _answers_the_bot(step, arrival))


def is_low_value(step: Step, arrival: Arrival) -> Finding:
    limit = step.settings.reaction.confidence
    return Finding(is_enough(step, arrival), arrival.meaning.low_value, limit, "reaction.confidence")


def is_over_rate(step: Step, arrival: Arrival) -> Finding | None:
    if not is_enough(step, arrival):
        return None
    return reaches(len(_last_minute(step)), step.settings.reaction.per_minute, "reaction.per_minute")


def react(step: Step, arrival: Arrival) -> None:
    step.state.reaction = ReactionState((*_last_minute(step), step.now))
    step.respond("reaction", arrival.task.first, arrival.meaning.emoji, private=arrival.task.private)


def redate(state: ChatState, redated: Redate) -> None:
    state.reaction = ReactionState(tuple(map(redated, state.reaction.times)))


def _last_minute(step: Step) -> tuple[float, ...]:
    return within(step.state.reaction.times, step.now, 60)


def _answers_the_bot(step: Step, arrival: Arrival) -> bool:
    """A yes or a no, after a question of the bot."""
    if arrival.meaning.assent < _MAYBE_ASSENT:
        return False
    if (parent := arrival.task.parent) and parent.own:
        return parent.question
    addressees = ("", arrival.message.author.id)
    to_them = (line for line in reversed(step.state.history.recent) if line.own and line.author in addressees)
    return next((line.question for line in to_them), False)
