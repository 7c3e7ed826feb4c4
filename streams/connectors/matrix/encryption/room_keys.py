"""The Megolm sessions that decrypt rooms' messages. Each is filed under its sender, and opens no one else's message."""

from typing import Any

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace
from nio.crypto import InboundGroupSession
from vodozemac import DecodeException, MegolmDecryptionException

from reticent.schemas.codec import decode
from reticent.schemas.errors import BadRecord
from reticent.streams.connectors.base import Notes
from reticent.streams.connectors.matrix.events import RoomEvent


class _Payload(Struct):
    type: str
    content: dict[str, Any]
    room_id: str


class RoomKeys:
    def __init__(self, notes: Notes, user: str) -> None:
        self._notes, self._user = notes, user
        self._cache: LRUCache[str, InboundGroupSession] = LRUCache(1000)

    async def get(self, room: str, sender: str, session: str) -> InboundGroupSession | None:
        name = self._name(room, sender, session)
        if name not in self._cache and (pickle := await self._notes.recall(name)):
            self._cache[name] = InboundGroupSession.from_pickle(pickle, "", "", room)
        return self._cache.get(name)

    async def add(self, sender: str, key: InboundGroupSession) -> None:
        """A key may come twice, and then the one that reaches further back is kept."""
        known = await self.get(key.room_id, sender, key.id)
        if known is None or key.first_known_index < known.first_known_index:
            name = self._name(key.room_id, sender, key.id)
            await self._notes.note(name, key.pickle())
            self._cache[name] = key

    async def decrypt(self, room: str, event: RoomEvent) -> RoomEvent | None:
        """None while no key that opens it is here."""
        if (key := await self.get(room, event.sender, event.session)) is None:
            return None
        try:
            plaintext, _ = key.decrypt(str(event.content.get("ciphertext")))
        except MegolmDecryptionException:  # the key may be for later messages of the session only
            return None
        except (DecodeException, ValueError):
            raise BadRecord("not an encrypted Matrix message") from None
        payload = decode(plaintext.encode(), _Payload)
        if payload.room_id != room:
            raise BadRecord("an encrypted Matrix message that was written for another room")
        # The server must see replies, threads and edits, so they stand outside the ciphertext.
        relation = {name: value for name, value in event.content.items() if name == "m.relates_to"}
        return replace(event, type=payload.type, content=payload.content | relation)

    def _name(self, room: str, sender: str, session: str) -> str:
        return f"{self._user}:room_key:{room} {sender} {session}"
