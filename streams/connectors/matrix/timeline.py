"""Turns a room's timeline into our events. A message whose key has not come yet is read when it does."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from reticent.schemas.codec import dead_letter, decode, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import AnyChatEvent, Delete, Edit
from reticent.schemas.fields import chat_key
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.base import Notes, Refused
from reticent.streams.connectors.matrix.events import RoomEvent, content_of, to_message
from reticent.streams.connectors.matrix.rooms import STATE_TYPES, Rooms

if TYPE_CHECKING:
    from reticent.streams.connectors.matrix.encryption import Encryption

MAX_WAITING = 1000  # messages that wait for their keys; beyond these, the oldest are given up
NO_LIBRARY = "reading encrypted rooms needs matrix-nio[e2e]: install reticent[matrix]"

Records = list[AnyChatEvent | DeadLetter]

logger = logging.getLogger(__name__)


class _Waiting(Struct, frozen=True, array_like=True):
    room: str
    event: str
    sender: str
    session: str


class TimelineReader:
    def __init__(self, rooms: Rooms, user: str, source: str, notes: Notes, encryption: "Encryption | None") -> None:
        self._rooms, self._user, self._source, self._notes = rooms, user, source, notes
        self._encryption = encryption
        self._waiting: list[_Waiting] = []
        self._stored: list[_Waiting] = []

    async def recover(self) -> None:
        self._stored = decode(await self._notes.recall("waiting") or b"[]", list[_Waiting])
        self._waiting = list(self._stored)

    async def save(self) -> None:
        """Call it once the records are in the log."""
        self._waiting = list(dict.fromkeys(self._waiting))[-MAX_WAITING:]
        if self._waiting != self._stored:
            await self._notes.note("waiting", encode(self._waiting))
            self._stored = list(self._waiting)

    async def read(self, room: str, timeline: Iterable[msgspec.Raw]) -> Records:
        records: Records = []
        waited = set(self._waiting)
        for raw in timeline:
            try:
                event = decode(bytes(raw), RoomEvent)
                if self._is_own_arrival(event):  # a room that was just joined comes with its past
                    records.clear()
                    self._waiting = [each for each in self._waiting if each.room != room or each in waited]
                    self._rooms.forget(room)
                elif record := await self._convert(room, event):
                    records.append(record)
            except BadRecord as error:
                key = chat_key(self._source, room)  # for erasure, since the event does not name its room
                records.append(dead_letter(bytes(raw), str(error), key=key, where=self._source))
        return records

    async def read_waiting(self) -> Records:
        """Those whose keys are here now. Each is fetched anew, since it may have been deleted meanwhile."""
        records: Records = []
        for each in list(self._waiting):
            if self._encryption and await self._encryption.room_keys.get(each.room, each.sender, each.session):
                self._waiting.remove(each)
                with suppress(Refused):
                    records += await self.read(each.room, [await self._rooms.fetch_raw(each.room, each.event)])
        return records

    def _is_own_arrival(self, event: RoomEvent) -> bool:
        before = event.unsigned.get("prev_content")
        was_in = isinstance(before, dict) and before.get("membership") == "join"
        return event.state_key == self._user and event.content.get("membership") == "join" and not was_in

    async def _convert(self, room: str, event: RoomEvent) -> AnyChatEvent | None:
        if event.type in STATE_TYPES:
            self._rooms.update(room, event)
        elif event.type == "m.room.redaction" and (target := event.redacts or content_of(event).redacts):
            return Delete(source=self._source, chat=room, id=target, ts=event.ts)
        elif event.sender != self._user and event.content:
            readable = await self._rooms.decrypted(room, event)
            if readable is None:
                self._wait_for_key(room, event)
            elif readable.type == "m.room.message":
                return await self._said(room, readable)
        return None

    def _wait_for_key(self, room: str, event: RoomEvent) -> None:
        if self._encryption:
            logger.warning("an encrypted message in Matrix room %r waits for its key", room)
            self._waiting.append(_Waiting(room, event.event_id, event.sender, event.session))
        else:
            logger.warning("Matrix room %r is encrypted, and %s", room, NO_LIBRARY)

    async def _said(self, room: str, event: RoomEvent) -> AnyChatEvent | None:
        content = content_of(event)
        if content.relation and content.relation.rel_type == "m.replace":
            original = await self._rooms.fetch(room, content.relation.event_id)
            # The server lets anyone send an edit of anything, and leaves this check to the reader.
            if original and original.sender == event.sender and content.new_content:
                text = content.new_content.text
                return Edit(source=self._source, chat=room, id=original.event_id, ts=event.ts, text=text)
            return None
        parent = await self._rooms.fetch(room, content.reply_to)
        message = to_message(event, parent, self._source, await self._rooms.get(room))
        return await self._rooms.admins.mark(message, room)
