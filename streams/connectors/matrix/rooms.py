"""What the bot looks up in a room: its members, name and admins, and single events."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
from cachetools import TTLCache
from msgspec import Struct

from reticent.schemas.codec import decode
from reticent.schemas.errors import BadRecord
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import MaybeSent, Refused
from reticent.streams.connectors.matrix.api import MAX_LIST_BYTES, MatrixApi
from reticent.streams.connectors.matrix.events import Room, RoomEvent

if TYPE_CHECKING:
    from reticent.streams.connectors.matrix.encryption import Encryption

MODERATOR_LEVEL = 50
STATE_TYPES = ("m.room.member", "m.room.name", "m.room.topic")


class _Member(Struct):
    display_name: str | None = None


class _Members(Struct):
    joined: dict[str, _Member]


class _Levels(Struct):
    users: dict[str, int | str] = {}  # strings in old rooms


class _Joined(Struct):
    joined_rooms: list[str]


class Rooms:
    def __init__(self, api: MatrixApi, encryption: "Encryption | None") -> None:
        self._api, self._encryption = api, encryption
        self.admins = Admins(self._fetch_admins)
        self._known: TTLCache[str, Room] = TTLCache(1000, 3600)
        self._encrypted: set[str] = set()  # a room never stops being encrypted

    async def joined(self) -> list[str]:
        return (await self._api.call("GET", ("joined_rooms",), _Joined)).joined_rooms

    async def get(self, room: str) -> Room:
        """If the server will not say, the room has no members and no name."""
        with suppress(Refused, MaybeSent):
            if room not in self._known:
                name, topic = await self._state(room, "m.room.name"), await self._state(room, "m.room.topic")
                members = await self.members(room)
                self._known[room] = Room(room, members, _text(name, "name"), _text(topic, "topic"))
        return self._known.get(room, Room(room, {}))

    def update(self, room: str, event: RoomEvent) -> None:
        if event.state_key is None or not (known := self._known.get(room)):
            return
        if event.type == "m.room.name":
            known.name = _text(event.content, "name")
        elif event.type == "m.room.topic":
            known.topic = _text(event.content, "topic")
        elif event.content.get("membership") == "join":
            known.members[event.state_key] = _text(event.content, "displayname")
        else:
            known.members.pop(event.state_key, None)

    def forget(self, room: str) -> None:
        self._known.pop(room, None)

    async def members(self, room: str) -> dict[str, str]:
        """Their display names by id, as the server has them now."""
        members = await self._api.call("GET", ("rooms", room, "joined_members"), _Members, most=MAX_LIST_BYTES)
        return {user: member.display_name or "" for user, member in members.joined.items()}

    async def is_encrypted(self, room: str) -> bool:
        if room not in self._encrypted and await self._state(room, "m.room.encryption"):
            self._encrypted.add(room)
        return room in self._encrypted

    async def fetch_raw(self, room: str, event: str) -> msgspec.Raw:
        return await self._api.call("GET", ("rooms", room, "event", event), msgspec.Raw)

    async def fetch(self, room: str, event: str | None) -> RoomEvent | None:
        """Decrypted, if its key is here. None if it cannot be had."""
        with suppress(Refused, MaybeSent, BadRecord):
            if event:
                found = decode(bytes(await self.fetch_raw(room, event)), RoomEvent)
                return await self.decrypted(room, found) or found
        return None

    async def decrypted(self, room: str, event: RoomEvent) -> RoomEvent | None:
        """None while its key is missing."""
        if not event.is_encrypted:
            return event
        return await self._encryption.room_keys.decrypt(room, event) if self._encryption else None

    async def _state(self, room: str, kind: str) -> dict[str, Any]:
        try:
            return await self._api.call("GET", ("rooms", room, "state", kind), dict[str, Any])
        except Refused as error:
            if error.reason != "not_found":
                raise
        return {}

    async def _fetch_admins(self, room: str) -> set[str]:
        state = ("rooms", room, "state")
        levels = await self._api.call("GET", (*state, "m.room.power_levels"), _Levels)
        admins = {
            user for user, level in levels.users.items() if str(level).isdecimal() and int(level) >= MODERATOR_LEVEL
        }
        # From room version 12, the creators outrank everyone and are not in that list.
        created = await self._api.call("GET", (*state, "m.room.create"), dict[str, Any], params={"format": "event"})
        content = created.get("content", {})
        if (version := str(content.get("room_version"))).isdecimal() and int(version) >= 12:
            admins |= {created["sender"], *content.get("additional_creators", ())}
        return admins


def _text(content: dict[str, Any], field: str) -> str:
    return value[:1000] if isinstance(value := content.get(field), str) else ""
