"""The cheap checks that rule a follow-up out, cheapest first. Few messages pass them all and reach the model."""

from collections.abc import Sequence

from reticent.processors.routing.addressee import addressee, label, people_in, resembles
from reticent.processors.routing.features import features, is_command
from reticent.processors.routing.names import Call
from reticent.processors.routing.partners import partner_key
from reticent.schemas.events import Message
from reticent.schemas.state import Line
from reticent.schemas.talk import Talk

Recent = tuple[Line, ...]

OPEN_SECONDS, _OPEN_LINES = 3600, 8  # for so long anyone may answer what the bot said to nobody in particular
_LATEST_PARTNER_SECONDS, _EARLIER_PARTNER_SECONDS = 1200, 210  # the pause that ends an exchange
_UNANSWERED_LINES = 2  # someone who has written so many since the bot spoke has moved on


def candidate(
    talk: Talk, recent: Recent, message: Message, call: Call, now: float, names: Sequence[str]
) -> bytes | None:
    """The features of a message that may be the next turn of an exchange with the bot, whose `names` these are."""
    thread, text = message.thread, message.text
    key = partner_key(message.author.id, thread)
    is_partner = key in talk.keys and _is_current(talk, talk.keys.index(key), now)
    if not is_partner and now - talk.open_ts > OPEN_SECONDS:
        return None
    named = label(text)
    misspelt = bool(named) and not text.startswith("@") and resembles(named.lower(), names)
    if (named and not misspelt and talk.open_ts < talk.spoke_ts) or points_away(recent, message):
        return None

    lines = [line for line in reversed(recent) if line.thread == thread]
    bots, unanswered = _since_the_bot(lines, message.author.id)
    if unanswered >= _UNANSWERED_LINES or not (bots or (is_partner and talk.partners[talk.keys.index(key)].told)):
        return None
    if not (is_partner or any(line.own and not line.author for line in lines[:_OPEN_LINES])):
        return None

    people = people_in(lines)
    aimed = addressee(text, people)
    misspelt = misspelt and named.lower() not in people
    # Another bot answers the bot's command by naming the person whom the command was for.
    commanded = bots and not bots.author and is_command(bots.text)
    if aimed and not (misspelt or commanded or (call.unclear and aimed.lower() in names)):
        return None
    return features(talk, key, lines, people, message, now) + bytes((bool(aimed), misspelt, call.unclear))


def points_away(recent: Recent, message: Message) -> bool:
    """Whether the platform says that a message is for someone else. A reply to oneself is for nobody."""
    author = message.author.id
    if message.mentions and set(message.mentions) != {author}:
        return True
    if message.reply_to_author or not message.reply_to:
        return message.reply_to_author not in (None, author)
    return not any(line.id == message.reply_to and line.author == author for line in recent)


def _is_current(talk: Talk, rank: int, now: float) -> bool:
    partner = talk.partners[rank]
    pause = _EARLIER_PARTNER_SECONDS if rank else _LATEST_PARTNER_SECONDS
    return now - partner.told_ts <= pause or now - partner.called_ts <= pause


def _since_the_bot(lines: list[Line], author: str) -> tuple[Line | None, int]:
    """The bot's last line, and how many the author has written since."""
    count = 0
    for line in lines:
        if line.own:
            return line, count
        count += line.author == author
    return None, count
