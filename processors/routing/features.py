"""What the model sees of a message that calls nobody: who spoke when and to whom, and how the lines are shaped.

Each feature is a small whole number. Times count in about whole minutes, which is all that some logs record.
"""

from bisect import bisect

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import People
from reticent.processors.routing.cast import cast_of
from reticent.processors.routing.names import Names
from reticent.processors.routing.words import (
    HAN_START,
    OPENER_KINDS,
    OPENERS,
    POINTERS,
    ROOM,
    SELF,
    THANKS,
    THIRD,
    YOU,
    is_question,
    stems,
    words,
)
from reticent.schemas.events import Message
from reticent.schemas.state import RECENT_LINES, Line
from reticent.schemas.talk import NEVER, Talk

COUNT = 111

_AGES = (30, 90, 150, 210, 330, 510, 750, 1230, 2430)
_SIZES = (3, 6, 12, 25, 50, 100, 200)
_STEPS = bytes(bisect((1, 2, 3, 4, 5, 7, 10, 14, 19, RECENT_LINES), count) for count in range(256))
_KINDS = ("Ba", "Bo", "B-", "Ab", "Ao", "A-", "Oa", "Ob", "Oo", "O-")
_LINES, _NOWHERE = 16, RECENT_LINES
_OPENER_FLAGS = {word: bytes(kind == other for other in OPENER_KINDS) for word, kind in OPENERS.items()}
_NO_OPENER = bytes(len(OPENER_KINDS))
_NO_LINE = Line("", NEVER, "", "", "", 0)
_COMMANDS = ("!", "/")


def is_command(text: str) -> bool:
    return text.startswith(_COMMANDS)


def features(
    talk: Talk, key: int, lines: list[Line], people: People, message: Message, now: float, names: Names
) -> bytes:
    """`lines` are those of the message's thread, the latest first."""
    lines = lines[:_LINES]
    texts = [line.text.lower() for line in lines]
    cast = cast_of(lines, texts, message.author, people, names)
    voices = cast[::2]
    latest = [at // 2 if at >= 0 else _NOWHERE for at in map(cast.find, _KINDS)]
    told, told_other, mused, called, called_other, said, hailed, bot_hailed, _, aside = latest
    # Of the bot's lines, the one that the message may answer.
    cue_at, own_at = min(told, mused), min(called, called_other, said)
    bot_at, between = min(cue_at, told_other), min(told, called)
    cue, own, hail, other, last = [
        lines[at] if at < len(lines) else _NO_LINE for at in (cue_at, own_at, hailed, min(hailed, aside), 0)
    ]
    partner = partners.find(talk, key)
    authors = [line.author for line in lines if not line.own]
    counts = (
        *(*latest, cue_at, own_at, bot_at, talk.keys.index(key) if key in talk.keys else _NOWHERE),
        *(*map(cast.count, _KINDS), partner.told, partner.called),
        *(voices.count("A", 0, bot_at), voices.count("A", 0, told), voices.count("B", 0, own_at)),
        cast.count("O-", 0, 2 * cue_at) + cast.count("Oa", 0, 2 * cue_at),
        *(len({message.author.id, *authors[:bot_at]}), len({*authors[:7]}), len(people)),
        *(voices.count("AB"), voices.count("BA"), voices[bot_at:].find("A") % 256, voices[own_at:].find("B") % 256),
    )
    times = (partner.told_ts, partner.called_ts, cue.ts, own.ts, hail.ts, last.ts, (lines[:10] or [last])[-1].ts)
    cue_words, its_words = set(words(cue.text)), words(message.text)
    context = (
        # Where there are reply buttons, a message that uses none is less likely to be a reply.
        *(bool(cue.author), any(line.reply_to for line in lines[:8])),
        *(told < own_at, told < hailed, told_other < told, called < called_other, called_other < called),
        *(between < min(called_other, hailed), between < min(told_other, bot_hailed), hailed < cue_at, hailed < own_at),
        *(cue_at < own_at, cue_at == 0, called == own_at, partner.told_ts >= cue.ts, partner.called_ts >= own.ts),
        *(cue.question or "?" in cue.text, is_question(own.text), is_question(other.text)),
        *(bisect(_SIZES, len(cue.text)), bisect(_SIZES, len(own.text)), not cue.text, "://" in cue.text),
        *(cue.text.startswith(_COMMANDS), own.text.startswith(_COMMANDS), last.text.startswith(_COMMANDS)),
        *map(cue_words.isdisjoint, (YOU, SELF, ROOM, THANKS)),
    )
    return b"".join(
        (
            bytes(counts).translate(_STEPS),
            bytes([bisect(_AGES, now - ts) for ts in times]),
            bytes(context),
            _echoes(stems(message.text, its_words), texts, voices, cue, own),
            _shape(message.text, its_words, people, names),
        )
    )


def _echoes(subject: set[str], texts: list[str], voices: str, cue: Line, own: Line) -> bytes:
    """How many of the message's words each side has lately used."""
    if not subject:
        return bytes(7)
    sides = {"A": "", "B": "", "O": ""}
    for voice, text in zip(voices, texts, strict=False):
        sides[voice] += text
    authors, bots, others, cued, continued = [
        {*filter(text.__contains__, subject)} for text in (*sides.values(), cue.text.lower(), own.text.lower())
    ]
    found = (subject, cued, continued, bots, bots - others, others - bots, authors - bots)
    return bytes(map(len, found)).translate(_STEPS)


def _shape(text: str, its_words: list[str], people: People, names: Names) -> bytes:
    marks = (
        *(is_question(text), is_command(text), "://" in text, not its_words, bool(names.search(text.lower()))),
        text.startswith("*") or text.endswith("*"),  # a correction of the author's own line
        # A Chinese character says about as much as its three bytes do in English.
        bisect(_SIZES, len(text) if text < HAN_START else 3 * len(text)),
        *map(set(its_words).isdisjoint, (YOU, SELF, POINTERS, THIRD, ROOM, THANKS, people, names.short_forms)),
    )
    return bytes(marks) + (_OPENER_FLAGS.get(its_words[0], _NO_OPENER) if its_words else _NO_OPENER)
