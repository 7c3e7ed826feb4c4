"""Finds out who a chat's admins are, and marks the commands that they gave."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Collection

from cachetools import TTLCache
from msgspec.structs import replace

from reticent.schemas.events import Message
from reticent.streams.connectors.base import PlatformError

CACHE_SECONDS = 30  # a demoted admin keeps the right for this long
FETCH_SECONDS = 5  # intake waits for the answer
_COMMAND = re.compile(r"(?<![a-z0-9/])/[a-z]+(?![\w/])", re.I)  # at the start, or after the bot's name

logger = logging.getLogger(__name__)


def may_be_command(text: str) -> bool:
    return bool(_COMMAND.search(text, 0, 200))


class Admins:
    def __init__(self, fetch: Callable[[str], Awaitable[Collection[str]]]) -> None:
        self._fetch = fetch
        self._known: TTLCache[str, asyncio.Task[Collection[str]]] = TTLCache(10_000, CACHE_SECONDS)

    async def mark(self, message: Message, chat: str) -> Message:
        """`chat` is the platform's current id. When its list cannot be read, nobody is an admin."""
        if message.author.is_admin or not may_be_command(message.text):
            return message
        is_admin = message.private or message.author.id in await self.of(chat)
        return replace(message, author=replace(message.author, is_admin=is_admin))

    async def of(self, chat: str) -> Collection[str]:
        """Commands that arrive together share one call."""
        if (asking := self._known.get(chat)) is None:
            asking = self._known[chat] = asyncio.create_task(self._ask(chat))
        return await asyncio.shield(asking)

    async def _ask(self, chat: str) -> Collection[str]:
        try:
            return await asyncio.wait_for(self._fetch(chat), FETCH_SECONDS)
        except (PlatformError, TimeoutError) as error:
            logger.warning("cannot read the admins of chat %r (%s)", chat, str(error) or "timeout")
            self._known.pop(chat, None)
            return ()
