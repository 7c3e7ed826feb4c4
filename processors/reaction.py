"""Reactions: an emoji in place of an answer, and a sign to a caller who gets none for now."""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.clock import Redate, within
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival, Finding, reaches
from reticent.schemas.state import ChatState, ReactionState, Task

WAITING_SIGN, REFUSED_SIGN = "👀", "🙊"  # Telegram allows few emoji as reactions, and these are among them
_SIGN_SECONDS = 300
_PEOPLE = 32  # whose last sign is remembered
_MAYBE_LOW_VALUE = 0.3
_MAYBE_ASSENT = 0.3  # low, because a "yes" that gets an emoji leaves its author waiting


def is_enough(step: Step, arrival: Arrival) -> bool:
    task = arrival.task
    sure = _low_value(arrival) >= step.settings.reaction.confidence
    carries = task.first.image or task.first.attachment
    return sure and not (task.distress or task.target or carries or _answers_the_bot(step, arrival))


def is_low_value(step: Step, arrival: Arrival) -> Finding:
    limit = step.settings.reaction.confidence
    return Finding(is_enough(step, arrival), _low_value(arrival), limit, "reaction.confidence")


def is_over_rate(step: Step, arrival: Arrival) -> Finding | None:
    if not is_enough(step, arrival):
        return None
    return reaches(len(_last_minute(step)), step.settings.reaction.per_minute, "reaction.per_minute")


def react(step: Step, arrival: Arrival) -> None:
    step.state.reaction = replace(step.state.reaction, times=(*_last_minute(step), step.now))
    step.respond("reaction", arrival.task.first, arrival.meaning.emoji, private=arrival.task.private)


def is_owed_sign(step: Step, task: Task) -> bool:
    """A person who called the bot gets one sign, and no other until they have been answered or some minutes pass."""
    settings, person = step.settings.reaction, task.first.author
    if not (settings.signs and settings.per_minute and task.is_explicit) or task.from_bot or task.distress:
        return False
    last = _recent_signs(step).get(person)
    answers = (line for line in step.state.history.recent if line.own and line.author == person)
    return not task.signed and (last is None or any(line.ts > last for line in answers))


def give_sign(step: Step, task: Task, emoji: str) -> None:
    """Show that the bot has heard a call, so that its restraint does not look like a crash."""
    others = [(person, ts) for person, ts in _recent_signs(step).items() if person != task.first.author]
    signs = dict([*others[1 - _PEOPLE :], (task.first.author, step.now)])
    step.state.reaction = replace(step.state.reaction, signs=signs)
    step.respond("reaction", task.target or task.first, emoji, private=task.private)


def redate(state: ChatState, redated: Redate) -> None:
    signs = {person: redated(ts) for person, ts in state.reaction.signs.items()}
    state.reaction = ReactionState(times=tuple(map(redated, state.reaction.times)), signs=signs)


def _low_value(arrival: Arrival) -> float:
    """Warm thanks often hold news too, so where the meaning model is in doubt, routing's score for thanks counts."""
    score = arrival.meaning.low_value
    return max(score, arrival.route.thanks) if score >= _MAYBE_LOW_VALUE else score


def _recent_signs(step: Step) -> dict[str, float]:
    return {person: ts for person, ts in step.state.reaction.signs.items() if step.now - ts < _SIGN_SECONDS}


def _last_minute(step: Step) -> tuple[float, ...]:
    return within(step.state.reaction.times, step.now, 60)


def _answers_the_bot(step: Step, arrival: Arrival) -> bool:
    """A yes or a no, after a question of the bot."""
    if arrival.meaning.assent < _MAYBE_ASSENT:
        return False
    if (parent := arrival.task.parent) and parent.own:
        return parent.question
    return history.has_asked(step.state, arrival.message.author.id)
