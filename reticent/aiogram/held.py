"""The updates whose messages may yet fall due, kept over a restart so that each can re-enter the handlers."""

import time
from typing import Any

from aiogram.types import Message, Update

from reticent.streams.log import Log

_NOTES = "aiogram:held:"
_KEPT_SECONDS = 7 * 86_400  # a crash may leave a message behind, and its text must not stay for ever
# Other people's words are not stored with a message, since erasure would not find them there.
_PARENTS_WORDS = dict.fromkeys(("text", "caption", "entities", "caption_entities", "rich_message"), True)
_QUOTED: dict[str, Any] = {"message": {"reply_to_message": _PARENTS_WORDS, "quote": True, "external_reply": True}}

Name = tuple[str, str]  # the chat's key and the message's id


class Held:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._updates: dict[str, Update] = {}

    async def recover(self) -> None:
        for note, raw in (await self._log.notes(_NOTES)).items():
            update = Update.model_validate_json(raw)
            if update.message and time.time() - update.message.date.timestamp() < _KEPT_SECONDS:
                self._updates[note] = update
            else:
                await self._log.note(note, None)

    def reserve(self, name: Name, update: Update) -> bool:
        """Hold it in memory alone, unless it is held already."""
        is_new = _note(name) not in self._updates
        self._updates.setdefault(_note(name), update)
        return is_new

    def drop(self, name: Name) -> None:
        """Undo `reserve`."""
        self._updates.pop(_note(name), None)

    async def save(self, name: Name, edited: Message | None = None) -> Update | None:
        """Make it durable and return it, if it is still held."""
        if update := self._updates.get(_note(name)):
            update = self._updates[_note(name)] = Update(update_id=update.update_id, message=edited or update.message)
            stored = update.model_dump_json(by_alias=True, exclude_unset=True, exclude=_QUOTED)
            await self._log.note(_note(name), stored.encode())
        return update

    async def take(self, name: Name) -> Update | None:
        update = self._updates.pop(_note(name), None)
        await self._log.note(_note(name), None)
        return update


def _note(name: Name) -> str:
    return _NOTES + "\t".join(name)
