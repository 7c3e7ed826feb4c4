"""What the model sees of a message: who spoke when and to whom, what kind of line each was, and what they share.

Each feature is a small whole number with a name. Weights files refer to these names, so a name keeps its meaning.
In them, `cue` is the bot's last line to the author or to nobody, `bot` its last line to anyone, `answered` the line
which that replies to, `own` the author's last line, and `other` the last line of anyone else. The bot has `told` the
author something when it spoke to them, and they have `called` it when they spoke to it explicitly.
"""

from bisect import bisect
from itertools import pairwise
from operator import attrgetter

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import EVERYONE, addressee, label
from reticent.processors.routing.conversation import AUTHOR, BOT, NOBODY, NOWHERE, OTHER, TURNS, Conversation
from reticent.processors.routing.kinds import KindModel, Kinds
from reticent.processors.routing.names import Call, Names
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
    plain,
    stems,
    words,
)
from reticent.schemas.events import Author, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.routing import Partner, RoutingState
from reticent.schemas.settings import Bot
from reticent.schemas.state import RECENT_LINES, Line

Features = dict[str, int]

# Counts, times and sizes are given as steps, which grow wider as they grow larger.
_STEPS = [bisect((1, 2, 3, 4, 5, 7, 10, 14, 19, RECENT_LINES), count) for count in range(256)]
_AGES = (30, 90, 150, 210, 330, 510, 750, 1230, 2430)  # about whole minutes, which is all that some logs record
_PAUSES = (4, 8, 15, 30, 59, 119, 239, 479, 959, 1919, 3839, 7679, 15_000, 30_000)
_SIZES = (3, 6, 12, 25, 50, 100, 200)

_LINES_SINCE = {turn: "lines_since_{}_to_{}".format(*turn) for turn in TURNS}
_COUNT_OF = {turn: "count_{}_to_{}".format(*turn) for turn in TURNS}
_NO_OPENER = {f"opens_with_{kind}": 0 for kind in OPENER_KINDS}
_READS_AS = [f"reads_as_{kind}" for kind in Kinds._fields]
_CONTEXT_KINDS = ("for_bot", "to_person", "to_room", "thanks", "question", "opens", "by_asker", "gets_reply")
_LINE_READS_AS = {whose: [f"{whose}_reads_as_{kind}" for kind in _CONTEXT_KINDS] for whose in ("bot", "own", "other")}
_pick_context_kinds = attrgetter(*_CONTEXT_KINDS)
_COMMANDS = ("!", "/")


def feature_names(kinds: KindModel) -> set[str]:
    message = Message(chat="", id="", ts=0, author=Author(""))
    return set(features(RoutingState(), (), message, Call(""), 0, False, Names(Bot(), kinds)))


def features(
    routing: RoutingState,
    recent: tuple[Line, ...],
    message: Message,
    call: Call,
    now: float,
    to_bot: bool,
    names: Names,
) -> Features:
    seen, key = Conversation(recent, message, names), partners.partner_key(message.author.id, message.thread)
    partner, its_words = partners.find(routing, key), words(message.text)
    return {
        "partner_rank": _STEPS[routing.keys.index(key) if key in routing.keys else NOWHERE],
        "replies_to_bot": to_bot,
        "replies_to_self": message.reply_to not in (None, message.thread) and not to_bot,
        **_counts(seen, partner, message.author.id),
        **_times(seen, partner, now),
        **_order(seen, partner),
        **_earlier_lines(seen, names),
        **_shared_words(seen, stems(message.text, its_words)),
        **_names(seen, message, its_words, call, names),
        **_shape(message.text, its_words),
        **_kinds(seen, message.text, call, names),
    }


def _counts(seen: Conversation, partner: Partner, author: str) -> Features:
    speakers, since_cue = seen.speakers, seen.turns[: seen.cue]
    authors, pairs = [line.author for line in seen.lines if not line.own], list(pairwise(speakers))
    before_bot, before_own = speakers[seen.bot :], speakers[seen.own :]
    counts = {
        "lines_since_cue": seen.cue,
        "lines_since_own": seen.own,
        "lines_since_bot": seen.bot,
        "lines_since_other": seen.other,
        "lines_since_answered": seen.answered,
        "times_told": partner.told,
        "times_called": partner.called,
        "own_lines_since_bot": speakers[: seen.bot].count(AUTHOR),
        "own_lines_since_told": speakers[: seen.latest[BOT, AUTHOR]].count(AUTHOR),
        "bot_lines_since_own": speakers[: seen.own].count(BOT),
        "rival_lines_since_cue": since_cue.count((OTHER, NOBODY)) + since_cue.count((OTHER, AUTHOR)),
        "people_since_bot": len({author, *authors[: seen.bot]}),
        "people_lately": len({*authors[:7]}),
        "people": len(seen.people),
        "author_followed_bot": pairs.count((AUTHOR, BOT)),
        "bot_followed_author": pairs.count((BOT, AUTHOR)),
        "lines_from_author_to_bot": before_bot.index(AUTHOR) if AUTHOR in before_bot else NOWHERE,
        "lines_from_bot_to_author": before_own.index(BOT) if BOT in before_own else NOWHERE,
    }
    for turn, place in seen.latest.items():
        counts[_LINES_SINCE[turn]] = place
        counts[_COUNT_OF[turn]] = 0 if place == NOWHERE else seen.turns.count(turn)
    return {name: _STEPS[count] for name, count in counts.items()}


def _times(seen: Conversation, partner: Partner, now: float) -> Features:
    line, latest = seen.line, seen.latest
    last, own = line(0).ts, line(seen.own).ts
    return {
        "time_since_told": bisect(_AGES, now - partner.told_ts),
        "time_since_called": bisect(_AGES, now - partner.called_ts),
        "time_since_cue": bisect(_AGES, now - line(seen.cue).ts),
        "time_since_own": bisect(_AGES, now - own),
        "time_since_other_to_author": bisect(_AGES, now - line(latest[OTHER, AUTHOR]).ts),
        "time_since_last": bisect(_AGES, now - last),
        "time_of_ten_lines": bisect(_AGES, now - (seen.lines[:10] or [line(0)])[-1].ts),
        "pause_since_last": bisect(_PAUSES, now - last),
        "pause_since_bot": bisect(_PAUSES, now - line(seen.bot).ts),
        "pause_since_own": bisect(_PAUSES, now - own),
        "pause_since_other": bisect(_PAUSES, now - line(seen.other).ts),
        "pause_since_author_to_other": bisect(_PAUSES, now - line(latest[AUTHOR, OTHER]).ts),
        "pause_since_author_to_bot": bisect(_PAUSES, now - line(latest[AUTHOR, BOT]).ts),
        "pause_before_own": bisect(_PAUSES, own - line(seen.own + 1).ts),
    }


def _order(seen: Conversation, partner: Partner) -> Features:
    told, told_other, _, called, called_other, _, hailed, bot_hailed, _, _ = seen.latest.values()
    cue, own, between = seen.cue, seen.own, min(told, called)
    # What came before the author's run of lines that show no listener.
    before_run = next((turn for turn in seen.turns if turn != (AUTHOR, NOBODY)), (NOBODY, NOBODY))
    return {
        "told_after_own": told < own,
        "told_after_other_to_author": told < hailed,
        "bot_turned_to_other": told_other < told,
        "author_turned_to_bot": called < called_other,
        "author_turned_to_other": called_other < called,
        "bot_is_authors_partner": between < min(called_other, hailed),
        "author_is_bots_partner": between < min(told_other, bot_hailed),
        "other_to_author_after_cue": hailed < cue,
        "other_to_author_after_own": hailed < own,
        "cue_after_own": cue < own,
        "cue_is_last": cue == 0,
        "bot_is_last": seen.bot == 0,
        "own_was_to_bot": called == own,
        "told_since_cue": partner.told_ts >= seen.line(cue).ts,
        "called_since_own": partner.called_ts >= seen.line(own).ts,
        "bot_answered_talk_with_author": seen.turn(seen.answered) == (OTHER, AUTHOR),
        "run_follows_bot": before_run[0] == BOT,
        "run_follows_call": before_run == (AUTHOR, BOT),
        "run_follows_turn_away": before_run in ((AUTHOR, OTHER), (OTHER, AUTHOR)),
    }


def _earlier_lines(seen: Conversation, names: Names) -> Features:
    cue, bot, own = seen.line(seen.cue), seen.line(seen.bot), seen.line(seen.own)
    rival = seen.line(min(seen.latest[OTHER, AUTHOR], seen.latest[OTHER, NOBODY]))
    lacks = set(words(cue.text)).isdisjoint
    return {
        # Where there are reply buttons, a message that uses none is less likely to be a reply.
        "chat_uses_replies": any(line.reply_to for line in seen.lines[:8]),
        "cue_is_reply": bool(cue.author),
        "cue_asks": cue.question or "?" in cue.text,
        "cue_size": bisect(_SIZES, len(cue.text)),
        "cue_is_unknown": not cue.text,
        "cue_has_link": "://" in cue.text,
        "cue_is_command": cue.text.startswith(_COMMANDS),
        "cue_lacks_you": lacks(YOU),
        "cue_lacks_self": lacks(SELF),
        "cue_lacks_room": lacks(ROOM),
        "cue_lacks_thanks": lacks(THANKS),
        "bot_is_reply": bool(bot.author),
        "bot_is_unknown": not bot.text,
        "bot_asks": is_question(bot.text),
        "bot_size": bisect(_SIZES, len(bot.text)),
        "bot_is_command": bot.text.startswith(_COMMANDS),
        "bot_answered_call": bool(names.search(seen.text(seen.answered))),
        "own_asks": is_question(own.text),
        "own_size": bisect(_SIZES, len(own.text)),
        "own_is_command": own.text.startswith(_COMMANDS),
        "own_is_reply": bool(own.reply_to),
        "other_asks": is_question(rival.text),
        "other_is_bots_partner": bool(bot.author) and seen.line(seen.other).author == bot.author,
        "last_is_command": seen.line(0).text.startswith(_COMMANDS),
    }


def _shared_words(seen: Conversation, subject: set[str]) -> Features:
    """How many of the message's words each side has lately used."""
    sides = {AUTHOR: "", BOT: "", OTHER: ""}
    for speaker, text in zip(seen.speakers, seen.texts, strict=True):
        sides[speaker] += text
    authors, bots, others, cued, continued, asked = [
        {*filter(text.__contains__, subject)}
        for text in (*sides.values(), seen.text(seen.cue), seen.text(seen.own), seen.text(seen.answered))
    ]
    return {
        "subject_words": _STEPS[len(subject)],
        "shared_with_cue": _STEPS[len(cued)],
        "shared_with_own": _STEPS[len(continued)],
        "shared_with_answered": _STEPS[len(asked)],
        "shared_with_bot": _STEPS[len(bots)],
        "shared_with_bot_not_others": _STEPS[len(bots - others)],
        "shared_with_others_not_bot": _STEPS[len(others - bots)],
        "shared_with_author_not_bot": _STEPS[len(authors - bots)],
    }


def _names(seen: Conversation, message: Message, its_words: list[str], call: Call, names: Names) -> Features:
    aimed = addressee(message.text, seen.people)
    is_stranger = bool(aimed) and aimed not in seen.people.values()
    return {
        "names_someone": bool(aimed),
        "names_member": bool(aimed) and not is_stranger,
        "names_room": aimed == EVERYONE,
        "mentions_someone": bool(message.mentions) or "@" in message.text,
        "lacks_person_name": seen.people.keys().isdisjoint(its_words),
        "has_bot_name": bool(names.search(plain(message.text))),
        "lacks_short_bot_name": names.short_forms.isdisjoint(its_words),
        "misspells_bot_name": is_stranger and names.resemble(label(message.text).lower()),
        "name_is_unclear": call.unclear,
        "speaks_of_bot": call.reason is Reason.ABOUT_BOT,
    }


def _shape(text: str, its_words: list[str]) -> Features:
    lacks, opener = set(its_words).isdisjoint, OPENERS.get(its_words[0]) if its_words else None
    return {
        "asks": is_question(text),
        "is_command": text.startswith(_COMMANDS),
        "has_link": "://" in text,
        "has_no_words": not its_words,
        "is_correction": text.startswith("*") or text.endswith("*"),
        # A Chinese character says about as much as its three bytes do in English.
        "size": bisect(_SIZES, len(text) if text < HAN_START else 3 * len(text)),
        "lacks_you": lacks(YOU),
        "lacks_self": lacks(SELF),
        "lacks_pointer": lacks(POINTERS),
        "lacks_third_person": lacks(THIRD),
        "lacks_room": lacks(ROOM),
        "lacks_thanks": lacks(THANKS),
        **_NO_OPENER,
        **({f"opens_with_{opener}": 1} if opener else {}),
    }


def _kinds(seen: Conversation, text: str, call: Call, names: Names) -> Features:
    """Reading a line is most of the cost, so a person's line is read only if it is close and came after the bot's."""
    found = dict(zip(_READS_AS, names.kinds_of(text, call), strict=True))
    places = {
        "bot": seen.cue if seen.cue < 4 else seen.bot,
        "own": seen.own if seen.own < min(seen.bot, 2) or seen.own == seen.answered else NOWHERE,
        "other": seen.other if seen.other == 0 else NOWHERE,
    }
    for whose, place in places.items():
        found.update(
            zip(_LINE_READS_AS[whose], _pick_context_kinds(names.kinds_of(seen.line(place).text)), strict=True)
        )
    return found
