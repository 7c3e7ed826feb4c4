"""The cheap checks that rule a follow-up out, cheapest first.

A bot that always replies to a message shows whom it speaks to, so only that person can go on, and few messages reach
the model. A line that replies to nothing is open: for a while, anyone's message may be an answer to it.
"""

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import addressee, label, people_in
from reticent.processors.routing.features import Features, features, is_command
from reticent.processors.routing.names import Call, Names
from reticent.processors.routing.words import composed
from reticent.schemas.events import Message
from reticent.schemas.state import Line
from reticent.schemas.talk import Talk

Recent = tuple[Line, ...]

OPEN_SECONDS, _OPEN_LINES = 3600, 14
_PARTNER_SECONDS = 1200
# An exchange of replies ends after this pause, or this many lines. A line of the partner's own counts for several.
_ANSWERED_SECONDS, _ANSWERED_LINES, _OWN_LINE = 300, 7, 4


def is_in_exchange(talk: Talk, recent: Recent, message: Message, key: int, now: float) -> bool:
    """Whether the author, one of the bot's partners, has just called it or had its reply, and has not moved on."""
    partner = talk.partners[talk.keys.index(key)]
    since = partner.told_ts if partner.told_ts > partner.called_ts else partner.called_ts
    if now - since > _ANSWERED_SECONDS or now - talk.spoke_ts > OPEN_SECONDS:
        return False
    author, thread, distance = message.author.id, message.thread, 0
    for line in reversed(recent):
        if line.thread == thread:
            if line.ts < since or (line.own and line.author == author):
                break
            distance += _OWN_LINE if line.author == author else 1
            if distance >= _ANSWERED_LINES:
                return False
    return True


def candidate(
    talk: Talk, key: int, recent: Recent, message: Message, call: Call, now: float, names: Names
) -> Features | None:
    """The features of a message that may be the next turn of an exchange with the bot."""
    if (message.reply_to or message.reply_to_author or message.mentions) and points_away(recent, message):
        return None
    thread, text = message.thread, composed(message.text)
    named = label(text).lower()
    misspelt = bool(named) and not text.startswith("@") and names.resemble(named)
    if named and not (misspelt or call.unclear) and now - talk.open_ts > OPEN_SECONDS:
        return None

    partner = partners.find(talk, key)
    lines = [line for line in reversed(recent) if line.thread == thread]
    is_partner = now - max(partner.told_ts, partner.called_ts) <= _PARTNER_SECONDS
    is_hinted = misspelt or call.unclear or names.search(text.lower())
    if not (is_partner or is_hinted or any(line.own and not line.author for line in lines[:_OPEN_LINES])):
        return None

    people = people_in(lines)
    aimed = addressee(text, people)
    misspelt = misspelt and named not in people
    # Another bot answers the bot's command by naming the person whom the command was for.
    if aimed and not (misspelt or (call.unclear and names.search(aimed.lower())) or _has_commanded(lines)):
        return None
    hints = {"names_someone": bool(aimed), "misspells_bot_name": misspelt, "name_is_unclear": call.unclear}
    return features(talk, key, lines, people, message, now, names) | hints


def points_away(recent: Recent, message: Message) -> bool:
    """Whether the platform says that a message is for someone else. A reply to oneself is for nobody."""
    author = message.author.id
    if message.mentions and set(message.mentions) != {author}:
        return True
    if message.reply_to_author or not message.reply_to:
        return message.reply_to_author not in (None, author)
    return not any(line.id == message.reply_to and line.author == author for line in recent)


def _has_commanded(lines: list[Line]) -> bool:
    return any(line.own and not line.author and is_command(line.text) for line in lines[:4])
