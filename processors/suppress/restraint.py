"""The rules of restraint: stale, muted, bot loop, repeat, unsure, share and chain."""

import re
from zlib import crc32

from msgspec.structs import replace

from reticent.processors import reaction, speech
from reticent.processors.affect import lowered_bar
from reticent.processors.chat import clock, history
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import HOLDS, Arrival, Finding, Turn, is_below, reaches
from reticent.processors.suppress import crowding
from reticent.schemas.events import Author
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Task

_WORD = re.compile(r"\w+")
_LOWER_CEILINGS = {Reason.FOLLOW_UP: "inferred_max", Reason.OPEN_QUESTION: "unasked_max"}
_QUIET_ROOM_SHARE = 0.1  # how much higher the ceiling for guesses is in a quiet room
_PATIENCE = 3  # how many times longer a chain may be where it crowds nobody


def is_stale(step: Step, arrival: Arrival) -> Finding:
    age, limit = clock.age(step.state, arrival.message), step.settings.stale.seconds
    return Finding(age > limit, age, limit, "stale.seconds")


def is_muted(step: Step, turn: Turn) -> Finding:
    return Finding(step.now < step.state.suppress.muted_until)


def mute(state: ChatState, until: float) -> None:
    state.suppress = replace(state.suppress, muted_until=until)


def is_bot_loop(step: Step, turn: Turn) -> Finding | None:
    if not turn.task.from_bot:
        return None
    return reaches(step.state.suppress.bot_turns, step.settings.loop.max_turns, "loop.max_turns")


def count_bot_turn(state: ChatState) -> None:
    state.suppress = replace(state.suppress, bot_turns=state.suppress.bot_turns + 1)


def hear(state: ChatState, author: Author) -> None:
    """A human resets the loop guard. Bots' tasks that still wait keep counting."""
    if state.suppress.bot_turns and not author.is_bot:
        state.suppress = replace(state.suppress, bot_turns=sum(task.from_bot for task in state.pacing.tasks))


def wording(words: str) -> int:
    """The same for texts that differ only in case, spacing and punctuation, and 0 for one with no words."""
    return crc32(" ".join(_WORD.findall(words.casefold())).encode(errors="replace"))


def is_repeat(step: Step, turn: Turn) -> Finding | None:
    """The same words as a message of the same person that waits, is being answered, or was answered just now."""
    state, recent, line = step.state, step.state.history.recent, turn.task.first
    if turn.task.distress or not line.wording:
        return None
    waiting = [part for task in state.pacing.tasks for part in task.parts if part.wording == line.wording]
    alike = [earlier for earlier in recent if earlier.wording == line.wording and earlier.id != line.id]
    # A second "yes" is no repeat when the bot has asked a second question.
    asked_since = next((earlier.question for earlier in reversed(recent) if earlier.own), False)
    start = step.now - (0 if asked_since else step.settings.repeat.seconds)
    answered = {earlier.reply_to for earlier in recent if earlier.own and earlier.ts > start}
    answered |= {answer.message for answer in state.speech.in_flight}
    repeats = any(
        (earlier.author, earlier.image, earlier.thread) == (line.author, line.image, line.thread)
        for earlier in waiting + [earlier for earlier in alike if earlier.id in answered]
    )
    return Finding(repeats, setting="repeat.seconds")


def is_unsure(step: Step, arrival: Arrival) -> Finding | None:
    if arrival.task.is_explicit or arrival.task.distress:
        return None
    return is_below(
        arrival.route.confidence, lowered_bar(step.settings.routing.confidence, step.mood), "routing.confidence"
    )


def is_over_share(step: Step, task: Task) -> Finding:
    settings = step.settings.share
    name = _LOWER_CEILINGS.get(task.route, "max")
    name = name if getattr(settings, name) < settings.max else "max"
    share, ceiling = history.bot_share(step.state, settings), getattr(settings, name)
    if name == "inferred_max" and crowding.is_quiet(step):
        ceiling = min(settings.max, ceiling + _QUIET_ROOM_SHARE)
    # The minimum sample protects people who ask. Speaking unasked gets no such allowance.
    sample = 0 if task.is_unasked else min(settings.min_messages, settings.window_messages)
    measurable = len(history.window(step.state, settings)) >= sample
    return Finding(measurable and share > ceiling, share, ceiling, f"share.{name}")


def is_refused_for_share(step: Step, arrival: Arrival) -> Finding | None:
    may_wait = step.settings.share.action == "pending" and not reaction.is_enough(step, arrival)
    return None if may_wait or _is_exempt(arrival.task) else is_over_share(step, arrival.task)


def waits_for_share(step: Step, turn: Turn) -> Finding | None:
    if step.settings.share.action != "pending" or _is_exempt(turn.task):
        return None
    return is_over_share(step, turn.task)


def is_still_over_share(step: Step, turn: Turn) -> Finding | None:
    return HOLDS if turn.task.over_share and is_over_share(step, turn.task).holds else None


def is_long_chain(step: Step, turn: Turn) -> Finding | None:
    author = turn.task.first.author
    was_asked = history.has_asked(step.state, author)
    if _is_exempt(turn.task) or (was_asked and not turn.task.first.question):  # it answers the bot's own question
        return None
    length = speech.chain_length(step, author)
    waiting = sum(task.first.author == author for task in step.state.pacing.tasks) if length else 0
    patience = _PATIENCE if was_asked or crowding.is_alone(step, author) else 1
    return reaches(length + waiting, step.settings.chain.max_answers * patience, "chain.max_answers")


def _is_exempt(task: Task) -> bool:
    """Share and chain keep the bot a minority voice in a group, which matters less than a person in distress."""
    return task.private or task.distress
