"""Marks the commands that a chat's admins gave."""

import logging
import re
from collections.abc import Awaitable, Callable, Collection

from cachetools import TTLCache
from msgspec.structs import replace

from reticent.schemas.events import Message
from reticent.streams.connectors.base import PlatformError

CACHE_SECONDS = 30  # for so long a demoted admin keeps the right
_COMMAND = re.compile(r"(?:^|[\s,:])/[a-z]+(?![\w/])", re.I)  # at the start, or after the bot's name

logger = logging.getLogger(__name__)


def may_be_command(text: str) -> bool:
    return bool(_COMMAND.search(text, 0, 200))


class Admins:
    def __init__(self, fetch: Callable[[str], Awaitable[Collection[str]]]) -> None:
        self._fetch = fetch
        self._known: TTLCache[str, Collection[str]] = TTLCache(10_000, CACHE_SECONDS)

    async def mark(self, message: Message, chat: str) -> Message:
        """`chat` is the platform's current id. When its list cannot be read, nobody is an admin."""
        if message.author.is_admin or not may_be_command(message.text):
            return message
        is_admin = message.private or message.author.id in await self._of(chat)
        return replace(message, author=replace(message.author, is_admin=is_admin))

    async def _of(self, chat: str) -> Collection[str]:
        admins = self._known.get(chat)
        if admins is None:
            try:
                admins = self._known[chat] = await self._fetch(chat)
            except PlatformError as error:
                logger.warning("cannot read the admins of chat %s (%s)", chat, error.reason)
        return admins or ()
