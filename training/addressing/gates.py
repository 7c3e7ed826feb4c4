"""The simple gates that other bots use, to compare with. Each gives the ids of the messages that it lets through."""

import re
from collections.abc import Sequence

from reticent.schemas.events import Author, Message

_NICKS = re.compile(r"[^\s,:;.!?()<>@\"']+").findall


def mention_only(messages: Sequence[Message], bot: Author) -> set[str]:
    return {message.id for message in messages if bot.name.lower() in _NICKS(message.text.lower())}


def last_partner(messages: Sequence[Message], bot: Author) -> set[str]:
    """A mention, or the person whom the bot last named, unless they name someone else."""
    passed = mention_only(messages, bot)
    present: set[str] = set()
    partner = ""
    for message in messages:
        nick = message.author.name.lower()
        named = [word for word in _NICKS(message.text.lower())[:1] if word in present]
        if message.author == bot:
            partner = named[0] if named else partner
        elif nick == partner and not named:
            passed.add(message.id)
        present.add(nick)
    return passed


GATES = {"Mention only": mention_only, "Mention or last partner": last_partner}
