"""Is an emoji enough?"""

from collections.abc import Iterator

from reticent.processors.chat.clock import within
from reticent.processors.chat.step import Step, Turn
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason

_MAYBE_ASSENT = 0.3  # low, because a "yes" that gets an emoji leaves its author waiting


def is_enough(step: Step, turn: Turn) -> bool:
    task = turn.task
    sure = turn.meaning.low_value >= step.settings.reaction.confidence
    return sure and not (task.distress or task.target or task.first.image or _answers_the_bot(step, turn))


def checks(step: Step, turn: Turn) -> Iterator[Check]:
    settings, enough = step.settings.reaction, is_enough(step, turn)
    if enough:
        count = len(within(step.state.reactions, step.state.clock, 60))
        limit = settings.per_minute
        yield Check(Reason.REACTION_LIMIT, count >= limit, count, limit, "reaction.per_minute")
    yield Check(Reason.LOW_VALUE, enough, turn.meaning.low_value, settings.confidence, "reaction.confidence")


def react(step: Step, turn: Turn) -> None:
    state, message = step.state, turn.message
    state.reactions = (*within(state.reactions, state.clock, 60), state.clock)
    step.respond("reaction", message.id, message.thread, message.private, turn.meaning.emoji)


def _answers_the_bot(step: Step, turn: Turn) -> bool:
    if turn.meaning.assent < _MAYBE_ASSENT:
        return False
    if (parent := turn.task.parent) and parent.own:
        return parent.question
    to_them = (line for line in reversed(step.state.recent) if line.own and line.author in ("", turn.message.author.id))
    return next((line.question for line in to_them), False)
