"""The simple rules that other bots use, to compare with. Each gives the ids of the messages that it lets through."""

import re
from collections.abc import Sequence

from reticent.schemas.events import Author, Message

_FLOOR_SECONDS = 300
_NICKS = re.compile(r"[^\s,:;.!?()<>@\"']+").findall


def mention_only(messages: Sequence[Message], bot: Author) -> set[str]:
    name = bot.name.lower().partition(" ")[0]
    return {message.id for message in messages if name in _NICKS(message.text.lower())}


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


def sticky_window(messages: Sequence[Message], bot: Author) -> set[str]:
    """The person whom the bot last answered keeps the floor for five minutes. With no link, that is who spoke last."""
    passed, partner, since, last = set(), "", 0.0, ""
    for message in messages:
        if message.author == bot:
            partner, since = message.reply_to_author or last, message.ts
            continue
        last = message.author.id
        if last == partner and message.ts - since <= _FLOOR_SECONDS:
            passed.add(message.id)
    return passed
