"""Tells a remark ("the weather is great today") from a turn that wants an answer ("it says permission denied").

Right after an answer the two look alike to the model, which sees who spoke when. The words differ: a turn asks,
requests, reports how the advice went, or takes up what was said.
"""

import re
from collections.abc import Sequence

from reticent.processors.routing.cues import cues
from reticent.processors.routing.words import HAN_START, OPENERS, THANKS, composed, is_question, stems, words
from reticent.schemas.events import Message
from reticent.schemas.state import Line

_FRESH_SECONDS = 150  # after this, a question on a new subject is as likely to be for the room
_HAN_GAP = re.compile(f"(?<=[{HAN_START}-\u9fff]) (?=[{HAN_START}-\u9fff])")
_HOW = re.compile(r" (?:how|как) |.*怎么").match


def wants_answer(text: str) -> bool:
    """Whether the text, taken alone, asks, requests or reports trouble."""
    spaced = _spaced(words(text))
    return _asks(text, spaced) or bool(cues(spaced.isascii()).reporting.search(spaced))


def is_remark(message: Message, recent: Sequence[Line], now: float) -> bool:
    text, its_words = message.text, words(message.text)
    spaced = _spaced(its_words)
    found = cues(spaced.isascii())
    if not is_question(text) and found.leaving.search(spaced):
        return True
    if found.going_on.match(spaced):
        return False
    if found.to_the_room.search(spaced):
        return not _HOW(spaced)

    # The author's last line, and the bot's answer, whose `author` is the same or unknown.
    lines = [line for line in recent if line.thread == message.thread]
    exchange = [line for line in lines if line.author in (message.author.id, "")][-2:]
    if _has_the_floor(exchange, lines, now) and (len(its_words) < 2 or message.image or _asks(text, spaced)):
        return False
    if any(line.own and line.question for line in exchange) or found.reporting.search(spaced):
        return False
    return THANKS.isdisjoint(its_words) and not (found.acknowledging.match(spaced) or _takes_up(text, exchange))


def _has_the_floor(exchange: list[Line], lines: list[Line], now: float) -> bool:
    """Whether the exchange is so fresh that any question is part of it: no pause, and nobody has just asked another."""
    if not exchange or now - exchange[-1].ts > _FRESH_SECONDS:
        return False
    return lines[-1] is exchange[-1] or lines[-1].own or not is_question(lines[-1].text)


def _takes_up(text: str, exchange: list[Line]) -> bool:
    # A call opens with the bot's name, which is no subject.
    said = [line.text if line.own else line.text.partition(" ")[2] or line.text for line in exchange]
    spoken = composed(" ".join(["", *said])).lower()
    subject = stems(text, [word for word in words(text) if word not in OPENERS])
    return any((stem if stem >= HAN_START else f" {stem}") in spoken for stem in subject)


def _asks(text: str, spaced: str) -> bool:
    found = cues(spaced.isascii())
    return is_question(text) or bool(found.asking.match(spaced) or found.requesting.search(spaced))


def _spaced(its_words: list[str]) -> str:
    spaced = " " + " ".join(its_words)
    return spaced if spaced.isascii() else _HAN_GAP.sub("", spaced)
