"""What the model sees of a message that calls nobody: who spoke when and to whom, and how the lines are shaped.

Each feature is a small whole number. Times count in about whole minutes, which is all that some logs record.
"""

from bisect import bisect
from itertools import pairwise

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import EVERYONE, People, addressee
from reticent.processors.routing.words import (
    HAN_START,
    OPENER_KINDS,
    OPENERS,
    POINTERS,
    READ_CHARS,
    ROOM,
    SELF,
    THANKS,
    THIRD,
    YOU,
    stems,
    words,
)
from reticent.schemas.events import Message
from reticent.schemas.state import RECENT_LINES, Line
from reticent.schemas.talk import NEVER, Talk

COUNT = 81
BOT = ""  # stands for the bot among people's ids, none of which is empty

_AGES = (30, 90, 150, 210, 330, 510, 750, 1230, 2430)
_SIZES = (3, 6, 12, 25, 50, 100, 200)
_NOWHERE = 99
_STEPS = bytes(bisect((1, 2, 3, 4, 5, 7, 10, 14, 19, RECENT_LINES), count) for count in range(256))
_OPENER_FLAGS = {word: bytes(kind == other for other in OPENER_KINDS) for word, kind in OPENERS.items()}
_NO_OPENER = bytes(len(OPENER_KINDS))
_NO_LINE = Line("", NEVER, "", "", "", 0)


def is_command(text: str) -> bool:
    return text.startswith(("!", "/"))


def aim(line: Line, lines: list[Line], people: People) -> str | None:
    """Whom a line was for: an id, an unknown name, BOT, or None if it does not show."""
    if line.own and line.author:
        return line.author
    if line.reply_to and not line.own:
        for parent in lines:
            if parent.id == line.reply_to:
                return BOT if parent.own else parent.author if parent.author != line.author else None
        return line.reply_to
    named = addressee(line.text, people)
    return None if not named or (line.own and named == EVERYONE) else named


def features(talk: Talk, key: int, lines: list[Line], people: People, message: Message, now: float) -> bytes:
    """`lines` are those of the message's thread, the latest first."""
    author, text = message.author.id, message.text
    voices = [BOT if line.own else line.author for line in lines]
    bot_at, own_at = _position(voices, BOT), _position(voices, author)
    bots = lines[bot_at] if bot_at < _NOWHERE else _NO_LINE
    own = lines[own_at] if own_at < _NOWHERE else _NO_LINE
    other_at, hailed_at = _others(lines, message)
    other = lines[other_at] if other_at < _NOWHERE else _NO_LINE
    partner = partners.find(talk, key)
    turns = list(pairwise(voices))
    counts = (
        *(bot_at, own_at, other_at, hailed_at, talk.keys.index(key) if key in talk.keys else _NOWHERE),
        *(partner.told, partner.called, voices.count(BOT), voices.count(author)),
        *(voices[:bot_at].count(author), voices[:own_at].count(BOT)),
        *(len({author, *voices[:bot_at]}), len({*voices[:8]}), len({*voices})),
        *(turns.count((author, BOT)), turns.count((BOT, author))),
        *(_position(voices[bot_at:], author), _position(voices[own_at:], BOT)),
    )
    paced = lines[:10] or [_NO_LINE]
    times = (partner.told_ts, partner.called_ts, talk.open_ts, bots.ts, own.ts, paced[0].ts, paced[-1].ts)

    bots_aim, own_aim, others_aim = aim(bots, lines, people), aim(own, lines, people), aim(other, lines, people)
    called_last = own is not _NO_LINE and (own_aim == BOT or (partner.called_ts >= own.ts and own_aim not in voices))
    bots_words = words(bots.text)
    context = (
        bool(bots.author),  # the chat has reply buttons, so a message that uses none is less likely to be a reply
        *(hailed_at < bot_at, hailed_at < own_at, partner.told_ts >= bots.ts, partner.told_ts >= own.ts),
        *(bots_aim == author, bots_aim is None, called_last, own_aim is None, others_aim == author, others_aim is None),
        *(bots.question or "?" in bots.text, "?" in own.text or "？" in own.text, "?" in other.text),
        *(bisect(_SIZES, len(bots.text)), bisect(_SIZES, len(own.text)), not bots.text, "://" in bots.text),
        *(is_command(bots.text), is_command(own.text), is_command(other.text)),
        *(not YOU.isdisjoint(bots_words), not SELF.isdisjoint(bots_words)),
        *(not ROOM.isdisjoint(bots_words), not THANKS.isdisjoint(bots_words)),
    )
    its_words = words(text)
    return b"".join(
        (
            bytes(counts).translate(_STEPS),
            bytes([bisect(_AGES, now - ts) for ts in times]),
            bytes(context),
            _echoes(stems(text, its_words), lines, author, bots, own),
            _shape(text, its_words, people),
        )
    )


def _position(voices: list[str], voice: str) -> int:
    return voices.index(voice) if voice in voices else _NOWHERE


def _others(lines: list[Line], message: Message) -> tuple[int, int]:
    """How far back a third person last wrote, and last wrote to the message's author."""
    author = message.author.id
    name = (message.author.name or author).partition(" ")[0].lower()
    if len(name) < 3:  # it would be found inside other words
        name += ","
    authors_lines = {line.id for line in lines if line.author == author and not line.own}
    other_at = _NOWHERE
    for position, line in enumerate(lines):
        if not line.own and line.author != author:
            if other_at == _NOWHERE:
                other_at = position
            if line.reply_to in authors_lines or name in line.text.lower():
                return other_at, position
    return other_at, _NOWHERE


def _echoes(subject: set[str], lines: list[Line], author: str, bots: Line, own: Line) -> bytes:
    """How many of the message's words each side has lately used."""
    if not subject:
        return bytes(4)
    texts = (
        bots.text,
        own.text,
        " ".join([line.text for line in lines if line.own][:4]),
        " ".join([line.text[:READ_CHARS] for line in lines[:8] if not line.own and line.author != author]),
    )
    return bytes([min(3, sum(map(text.lower().__contains__, subject))) for text in texts])


def _shape(text: str, its_words: list[str], people: People) -> bytes:
    vocabulary = set(its_words)
    marks = (
        *("?" in text or "？" in text, is_command(text), "://" in text, not its_words),
        # A Chinese character says about as much as its three bytes do in English.
        bisect(_SIZES, len(text) if text < HAN_START else 3 * len(text)),
        *[not vocabulary.isdisjoint(kind) for kind in (YOU, SELF, POINTERS, THIRD, ROOM, THANKS, people)],
    )
    return bytes(marks) + (_OPENER_FLAGS.get(its_words[0], _NO_OPENER) if its_words else _NO_OPENER)
