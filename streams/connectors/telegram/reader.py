"""Reads a live bot's updates, and keeps across restarts what later updates of a chat depend on."""

from typing import Any

from cachetools import LRUCache

from reticent.schemas.events import Edit, Message
from reticent.streams.connectors.base import Notes
from reticent.streams.connectors.telegram.updates import chat_of, to_events


class UpdateReader:
    def __init__(self, source: str, notes: Notes) -> None:
        self._source, self._notes = source, notes
        self._cache: LRUCache[str, str] = LRUCache(200_000)

    async def read(self, update: Any) -> list[Message | Edit]:
        """As `to_events`."""
        chat = chat_of(update)
        first_id = await self._recall(f"alias:{chat}")
        aliases = {chat: first_id} if first_id else {}
        posts = {chat: [int(post) for post in (await self._recall(f"posts:{chat}")).split()]}
        events = to_events(update, self._source, aliases, posts=posts)
        for current, first in aliases.items():
            await self._note(f"alias:{current}", first)
        await self._note(f"posts:{chat}", " ".join(map(str, posts[chat])))
        return events

    async def _recall(self, name: str) -> str:
        if name not in self._cache:
            stored = await self._notes.recall(name) or b""
            self._cache.setdefault(name, stored.decode())
        return self._cache[name]

    async def _note(self, name: str, value: str) -> None:
        if self._cache.get(name) != value:
            await self._notes.note(name, value.encode())
            self._cache[name] = value
