"""The rules of restraint: stale, muted, bot loop, repeat, share and chain."""

import re
from collections.abc import Iterator
from zlib import crc32

from reticent.processors.chat import history, speech
from reticent.processors.chat.step import Step, Turn
from reticent.schemas.events import Message
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_WORD = re.compile(r"\w+")
_LOWER_CEILINGS = {Reason.FOLLOW_UP: "inferred_max", Reason.OPEN_QUESTION: "unasked_max"}


def age(step: Step, message: Message) -> float:
    return (step.state.clock if message.received_ts is None else message.received_ts) - message.ts


def checks(step: Step, turn: Turn) -> Iterator[Check]:
    """The rules that hold for every kind of reply, a further fragment too."""
    state, settings = step.state, step.settings
    seconds = age(step, turn.message)
    yield Check(Reason.STALE, seconds > settings.stale.seconds, seconds, settings.stale.seconds, "stale.seconds")
    yield muted(step)
    if turn.message.author.is_bot:
        limit = settings.loop.max_turns
        yield Check(Reason.BOT_LOOP, state.bot_turns >= limit, state.bot_turns, limit, "loop.max_turns")
    yield Check(Reason.REPEAT, _is_repeat(step, turn), setting="repeat.seconds")


def restraints(step: Step, task: Task) -> Iterator[Check]:
    """The rules that keep the bot a minority voice in a group."""
    if task.private or task.distress:
        return
    yield share(step, task.route)
    state, author, limit = step.state, task.first.author, step.settings.chain.max_answers
    length = state.chain_length if author == state.chain_partner and speech.chain_is_alive(step) else 0
    length += sum(waiting.first.author == author for waiting in state.tasks) if length else 0
    yield Check(Reason.CHAIN, length >= limit, length, limit, "chain.max_answers")


def muted(step: Step) -> Check:
    return Check(Reason.MUTED, step.state.clock < step.state.muted_until)


def share(step: Step, route: Reason) -> Check:
    settings = step.settings.share
    name = _LOWER_CEILINGS.get(route, "max")
    name = name if getattr(settings, name) < settings.max else "max"
    limit = getattr(settings, name)
    value = history.bot_share(step.state, settings)
    sample = min(settings.min_messages, settings.window_messages)
    # The minimum sample protects people who ask. Speaking unasked gets no such allowance.
    measurable = route is Reason.OPEN_QUESTION or len(history.window(step.state, settings)) >= sample
    return Check(Reason.SHARE, measurable and value > limit, value, limit, f"share.{name}")


def gist(words: str) -> int:
    """The same for texts that differ only in case, spacing and punctuation, and 0 for one with no words."""
    return crc32(" ".join(_WORD.findall(words.casefold())).encode(errors="replace"))


def _is_repeat(step: Step, turn: Turn) -> bool:
    """The same words as a message of the same person that waits, is being answered, or was answered just now."""
    state, line = step.state, turn.task.first
    if turn.task.distress or not line.gist:
        return False
    waiting = [part for task in state.tasks for part in task.parts if part.gist == line.gist]
    alike = [earlier for earlier in state.recent if earlier.gist == line.gist and earlier.id != line.id]
    if not (waiting or alike):
        return False
    # A second "yes" is no repeat when the bot has asked a second question.
    asked_since = next((earlier.question for earlier in reversed(state.recent) if earlier.own), False)
    start = state.clock - (0 if asked_since else step.settings.repeat.seconds)
    answered = {earlier.reply_to for earlier in state.recent if earlier.own and earlier.ts > start}
    answered |= {flight.message for flight in state.flights}
    return any(
        (earlier.author, earlier.image, earlier.thread) == (line.author, line.image, line.thread)
        for earlier in waiting + [earlier for earlier in alike if earlier.id in answered]
    )
