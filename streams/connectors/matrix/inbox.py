"""Brings a Matrix account's rooms into the log. The sync token is stored only after the events before it."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from cachetools import LRUCache
from msgspec import Struct, field

from reticent.schemas.codec import dead_letter, decode, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import AnyChatEvent, Delete, Edit
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import Intake, MaybeSent, Refused
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.events import RoomEvent, content_of, to_message
from reticent.streams.connectors.web import POLL_SECONDS, keep_polling
from reticent.streams.files import MIB

PAGE_EVENTS = 100
BACKFILL_PAGES = 10  # of what a room said while the bot was away; anything older is too stale to matter
MODERATOR_LEVEL = 50
MAX_SYNC_BYTES = 64 * MIB
MAX_LIST_BYTES = 16 * MIB  # a page of events, or the members of a room

_TYPES = ["m.room.message", "m.room.redaction", "m.room.member", "m.room.encrypted"]
_NOTHING: dict[str, list[str]] = {"types": []}

logger = logging.getLogger(__name__)


class _Timeline(Struct):
    events: list[msgspec.Raw] = []
    limited: bool = False
    prev_batch: str = ""


class _Room(Struct):
    timeline: _Timeline = field(default_factory=_Timeline)


class _Rooms(Struct):
    join: dict[str, _Room] = {}
    invite: dict[str, msgspec.Raw] = {}


class _Sync(Struct):
    next_batch: str
    rooms: _Rooms = field(default_factory=_Rooms)


class _Page(Struct):
    chunk: list[msgspec.Raw] = []
    end: str = ""


class _Member(Struct):
    display_name: str | None = None


class _Members(Struct):
    joined: dict[str, _Member]


class _Levels(Struct):
    users: dict[str, int | str] = {}  # strings in old rooms


class Inbox:
    def __init__(self, api: MatrixApi, user: str, source: str, intake: Intake, accept_invites: bool) -> None:
        self._api, self._user, self._source, self._intake = api, user, source, intake
        self._accept_invites = accept_invites
        self._admins = Admins(partial(fetch_admins, api))
        self._members: LRUCache[str, dict[str, str]] = LRUCache(1000)
        self._encrypted: set[str] = set()
        self._since = ""

    async def poll(self) -> None:
        self._since = (await self._intake.recall("since") or b"").decode()
        await keep_polling("Matrix", self._sync)

    async def _sync(self) -> None:
        query = {"filter": _filter(PAGE_EVENTS if self._since else 1), "set_presence": "offline"}
        query |= {"since": self._since, "timeout": str(POLL_SECONDS * 1000)} if self._since else {}
        sync = await self._api.call("GET", ("sync",), _Sync, params=query, wait=POLL_SECONDS, most=MAX_SYNC_BYTES)
        # The very first sync returns the rooms' history, which was not said to this run of the bot.
        rooms = sync.rooms.join if self._since else {}
        batches = await asyncio.gather(*(self._read(room, update.timeline) for room, update in rooms.items()))
        if records := [record for batch in batches for record in batch]:
            await self._intake.submit(records)
        for room in sync.rooms.invite if self._accept_invites else ():
            try:
                await self._api.call("POST", ("rooms", room, "join"), object, json={})
            except (Refused, MaybeSent) as error:  # one room on a dead server must not stop the others
                logger.warning("cannot join Matrix room %r (%s)", room, error.reason)
        if sync.next_batch != self._since:
            await self._intake.note("since", sync.next_batch.encode())
            self._since = sync.next_batch

    async def _read(self, room: str, timeline: _Timeline) -> list[AnyChatEvent | DeadLetter]:
        records: list[AnyChatEvent | DeadLetter] = []
        if timeline.limited:
            self._members.pop(room, None)
        for raw in [*await self._missed(room, timeline), *timeline.events]:
            try:
                event = decode(bytes(raw), RoomEvent)
                if self._is_own_arrival(event):
                    records.clear()  # a room that was just joined comes with its past
                    self._members.pop(room, None)
                elif record := await self._convert(room, event):
                    records.append(record)
            except BadRecord as error:
                records.append(dead_letter(bytes(raw), str(error), where=self._source))
        return records

    async def _missed(self, room: str, timeline: _Timeline) -> list[msgspec.Raw]:
        missed: list[msgspec.Raw] = []
        start = timeline.prev_batch if timeline.limited else ""
        query = {"dir": "b", "to": self._since, "limit": PAGE_EVENTS, "filter": encode({"types": _TYPES}).decode()}
        with suppress(Refused, MaybeSent):
            for _ in range(BACKFILL_PAGES):
                if start:
                    page = await self._api.call(
                        "GET", ("rooms", room, "messages"), _Page, params=query | {"from": start}, most=MAX_LIST_BYTES
                    )
                    missed += page.chunk
                    start = page.end
        return missed[::-1]

    def _is_own_arrival(self, event: RoomEvent) -> bool:
        before = event.unsigned.get("prev_content")
        was_in = isinstance(before, dict) and before.get("membership") == "join"
        return event.state_key == self._user and event.content.get("membership") == "join" and not was_in

    async def _convert(self, room: str, event: RoomEvent) -> AnyChatEvent | None:
        if event.type == "m.room.member":
            self._note_member(room, event)
        elif event.type == "m.room.encrypted" and room not in self._encrypted:
            self._encrypted.add(room)
            logger.warning("Matrix room %r is encrypted, and the bot cannot read encrypted rooms", room)
        elif event.type == "m.room.redaction" and (target := event.redacts or content_of(event).redacts):
            return Delete(source=self._source, chat=room, id=target, ts=event.ts)
        elif event.type == "m.room.message" and event.sender != self._user and event.content:
            return await self._said(room, event)
        return None

    async def _said(self, room: str, event: RoomEvent) -> AnyChatEvent | None:
        content = content_of(event)
        if content.relation and content.relation.rel_type == "m.replace":
            original = await self._fetch(room, content.relation.event_id)
            # The server lets anyone send an edit of anything, and leaves this check to the reader.
            if original and original.sender == event.sender and content.new_content:
                text = content.new_content.text
                return Edit(source=self._source, chat=room, id=original.event_id, ts=event.ts, text=text)
            return None
        parent, members = await self._fetch(room, content.reply_to), await self._members_of(room)
        message = to_message(event, content, parent, source=self._source, room=room, members=members)
        return await self._admins.mark(message, room)

    async def _fetch(self, room: str, event: str | None) -> RoomEvent | None:
        with suppress(Refused, MaybeSent, BadRecord):
            if event:
                raw = await self._api.call("GET", ("rooms", room, "event", event), msgspec.Raw)
                return decode(bytes(raw), RoomEvent)
        return None

    async def _members_of(self, room: str) -> dict[str, str]:
        with suppress(Refused, MaybeSent):
            if room not in self._members:
                members = await self._api.call("GET", ("rooms", room, "joined_members"), _Members, most=MAX_LIST_BYTES)
                self._members[room] = {user: member.display_name or "" for user, member in members.joined.items()}
        return self._members.get(room, {})

    def _note_member(self, room: str, event: RoomEvent) -> None:
        members = self._members.get(room, {})
        members.pop(event.state_key or "", None)
        if event.state_key and event.content.get("membership") == "join":
            members[event.state_key] = str(event.content.get("displayname") or "")


def _filter(events_per_room: int) -> str:
    room = {"state": _NOTHING, "ephemeral": _NOTHING, "account_data": _NOTHING}
    timeline = {"timeline": {"types": _TYPES, "limit": events_per_room}}
    return encode({"presence": _NOTHING, "account_data": _NOTHING, "room": {**room, **timeline}}).decode()


async def fetch_admins(api: MatrixApi, room: str) -> set[str]:
    state = ("rooms", room, "state")
    levels = await api.call("GET", (*state, "m.room.power_levels"), _Levels)
    admins = {user for user, level in levels.users.items() if str(level).isdecimal() and int(level) >= MODERATOR_LEVEL}
    # From room version 12, the creators outrank everyone and are not in that list.
    created = await api.call("GET", (*state, "m.room.create"), dict[str, Any], params={"format": "event"})
    content = created.get("content", {})
    if (version := str(content.get("room_version"))).isdecimal() and int(version) >= 12:
        admins |= {created["sender"], *content.get("additional_creators", ())}
    return admins
