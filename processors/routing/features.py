"""What the model sees of a message that calls nobody: who spoke when and to whom, and how the lines are shaped.

Each feature is a small whole number with a name. Weights files refer to these names, so a name keeps its meaning.
"""

from bisect import bisect
from itertools import pairwise

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import People
from reticent.processors.routing.names import Names
from reticent.processors.routing.turns import AUTHOR, BOT, NOBODY, OTHER, turns_of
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

Features = dict[str, int]

_AGES = (30, 90, 150, 210, 330, 510, 750, 1230, 2430)  # about whole minutes, which is all that some logs record
_SIZES = (3, 6, 12, 25, 50, 100, 200)
_STEPS = [bisect((1, 2, 3, 4, 5, 7, 10, 14, 19, RECENT_LINES), count) for count in range(256)]
_TURNS = [
    *((BOT, AUTHOR), (BOT, OTHER), (BOT, NOBODY), (AUTHOR, BOT), (AUTHOR, OTHER), (AUTHOR, NOBODY)),
    *((OTHER, AUTHOR), (OTHER, BOT), (OTHER, OTHER), (OTHER, NOBODY)),
]
_TURN_NAMES = [f"{speaker}_to_{listener}" for speaker, listener in _TURNS]
_LINES_SINCE, _COUNT_OF = ([f"{prefix}_{name}" for name in _TURN_NAMES] for prefix in ("lines_since", "count"))
_OPENS_WITH = {kind: f"opens_with_{kind}" for kind in OPENER_KINDS}
_LINES, _NOWHERE = 16, RECENT_LINES
_NO_LINE = Line("", NEVER, "", "", "", 0)
_COMMANDS = ("!", "/")


def is_command(text: str) -> bool:
    return text.startswith(_COMMANDS)


def features(
    talk: Talk, key: int, lines: list[Line], people: People, message: Message, now: float, names: Names
) -> Features:
    """`lines` are those of the message's thread, the latest first."""
    lines = lines[:_LINES]
    texts = [line.text.lower() for line in lines]
    turns = turns_of(lines, texts, message.author, people, names)
    speakers = [speaker for speaker, _ in turns]
    latest = [turns.index(turn) if turn in turns else _NOWHERE for turn in _TURNS]
    told, told_other, mused, called, called_other, said, hailed, bot_hailed, _, aside = latest
    # `cue` is the bot's line that the message may answer, and `own` is its author's last line.
    cue_at, own_at = min(told, mused), min(called, called_other, said)
    bot_at, between = min(cue_at, told_other), min(told, called)
    cue, own, hail, other, last = [
        lines[at] if at < len(lines) else _NO_LINE for at in (cue_at, own_at, hailed, min(hailed, aside), 0)
    ]
    partner = partners.find(talk, key)
    authors = [line.author for line in lines if not line.own]
    pairs = list(pairwise(speakers))
    counts = {
        **dict(zip(_LINES_SINCE, latest, strict=True)),
        "lines_since_cue": cue_at,
        "lines_since_own": own_at,
        "lines_since_bot": bot_at,
        "partner_rank": talk.keys.index(key) if key in talk.keys else _NOWHERE,
        **dict(zip(_COUNT_OF, map(turns.count, _TURNS), strict=True)),
        "times_told": partner.told,
        "times_called": partner.called,
        "own_lines_since_bot": speakers[:bot_at].count(AUTHOR),
        "own_lines_since_told": speakers[:told].count(AUTHOR),
        "bot_lines_since_own": speakers[:own_at].count(BOT),
        "rival_lines_since_cue": turns[:cue_at].count((OTHER, NOBODY)) + turns[:cue_at].count((OTHER, AUTHOR)),
        "people_since_bot": len({message.author.id, *authors[:bot_at]}),
        "people_lately": len({*authors[:7]}),
        "people": len(people),
        "author_followed_bot": pairs.count((AUTHOR, BOT)),
        "bot_followed_author": pairs.count((BOT, AUTHOR)),
        "lines_from_author_to_bot": speakers[bot_at:].index(AUTHOR) if AUTHOR in speakers[bot_at:] else _NOWHERE,
        "lines_from_bot_to_author": speakers[own_at:].index(BOT) if BOT in speakers[own_at:] else _NOWHERE,
    }
    times = {
        "time_since_told": partner.told_ts,
        "time_since_called": partner.called_ts,
        "time_since_cue": cue.ts,
        "time_since_own": own.ts,
        "time_since_other_to_author": hail.ts,
        "time_since_last": last.ts,
        "time_of_ten_lines": (lines[:10] or [last])[-1].ts,
    }
    cue_words, its_words = set(words(cue.text)), words(message.text)
    return {
        **{name: _STEPS[count] for name, count in counts.items()},
        **{name: bisect(_AGES, now - ts) for name, ts in times.items()},
        # Where there are reply buttons, a message that uses none is less likely to be a reply.
        "cue_is_reply": bool(cue.author),
        "chat_uses_replies": any(line.reply_to for line in lines[:8]),
        "told_after_own": told < own_at,
        "told_after_other_to_author": told < hailed,
        "bot_turned_to_other": told_other < told,
        "author_turned_to_bot": called < called_other,
        "author_turned_to_other": called_other < called,
        "bot_is_authors_partner": between < min(called_other, hailed),
        "author_is_bots_partner": between < min(told_other, bot_hailed),
        "other_to_author_after_cue": hailed < cue_at,
        "other_to_author_after_own": hailed < own_at,
        "cue_after_own": cue_at < own_at,
        "cue_is_last": cue_at == 0,
        "own_was_to_bot": called == own_at,
        "told_since_cue": partner.told_ts >= cue.ts,
        "called_since_own": partner.called_ts >= own.ts,
        "cue_asks": cue.question or "?" in cue.text,
        "own_asks": is_question(own.text),
        "other_asks": is_question(other.text),
        "cue_size": bisect(_SIZES, len(cue.text)),
        "own_size": bisect(_SIZES, len(own.text)),
        "cue_is_unknown": not cue.text,
        "cue_has_link": "://" in cue.text,
        "cue_is_command": is_command(cue.text),
        "own_is_command": is_command(own.text),
        "last_is_command": is_command(last.text),
        "cue_lacks_you": cue_words.isdisjoint(YOU),
        "cue_lacks_self": cue_words.isdisjoint(SELF),
        "cue_lacks_room": cue_words.isdisjoint(ROOM),
        "cue_lacks_thanks": cue_words.isdisjoint(THANKS),
        **_shared_words(stems(message.text, its_words), texts, speakers, cue, own),
        **_shape(message.text, its_words, people, names),
    }


def _shared_words(subject: set[str], texts: list[str], speakers: list[str], cue: Line, own: Line) -> Features:
    """How many of the message's words each side has lately used."""
    sides = {AUTHOR: "", BOT: "", OTHER: ""}
    for speaker, text in zip(speakers, texts, strict=True):
        sides[speaker] += text
    authors, bots, others, cued, continued = [
        {*filter(text.__contains__, subject)} for text in (*sides.values(), cue.text.lower(), own.text.lower())
    ]
    return {
        "subject_words": _STEPS[len(subject)],
        "shared_with_cue": _STEPS[len(cued)],
        "shared_with_own": _STEPS[len(continued)],
        "shared_with_bot": _STEPS[len(bots)],
        "shared_with_bot_not_others": _STEPS[len(bots - others)],
        "shared_with_others_not_bot": _STEPS[len(others - bots)],
        "shared_with_author_not_bot": _STEPS[len(authors - bots)],
    }


def _shape(text: str, its_words: list[str], people: People, names: Names) -> Features:
    lacks, opener = set(its_words).isdisjoint, OPENERS.get(its_words[0]) if its_words else None
    return {
        "asks": is_question(text),
        "is_command": is_command(text),
        "has_link": "://" in text,
        "has_no_words": not its_words,
        "has_bot_name": bool(names.search(text.lower())),
        "is_correction": text.startswith("*") or text.endswith("*"),
        # A Chinese character says about as much as its three bytes do in English.
        "size": bisect(_SIZES, len(text) if text < HAN_START else 3 * len(text)),
        "lacks_you": lacks(YOU),
        "lacks_self": lacks(SELF),
        "lacks_pointer": lacks(POINTERS),
        "lacks_third_person": lacks(THIRD),
        "lacks_room": lacks(ROOM),
        "lacks_thanks": lacks(THANKS),
        "lacks_person_name": lacks(people),
        "lacks_short_bot_name": lacks(names.short_forms),
        **{name: opener == kind for kind, name in _OPENS_WITH.items()},
    }
