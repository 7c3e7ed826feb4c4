"""Brings a Matrix account's rooms into the log. The sync token is stored only after the keys and events before it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from reticent.schemas.codec import encode
from reticent.streams.connectors.base import Intake, MaybeSent, Refused
from reticent.streams.connectors.matrix.api import MAX_LIST_BYTES, MatrixApi
from reticent.streams.connectors.matrix.invitations import Invitations
from reticent.streams.connectors.matrix.rooms import STATE_TYPES, Rooms
from reticent.streams.connectors.matrix.timeline import Records, TimelineReader
from reticent.streams.connectors.web import POLL_SECONDS
from reticent.streams.limits.files import MIB

PAGE_EVENTS = 100
BACKFILL_PAGES = 10  # of what a room said while the bot was away; anything older is too stale to matter
MAX_SYNC_BYTES = 64 * MIB
PEEK_SECONDS = 1.0  # a dry run's pause after it has asked all rooms; it pauses a tenth of this after each

_TYPES = ["m.room.message", "m.room.redaction", "m.room.encrypted", *STATE_TYPES]
_NOTHING: dict[str, list[str]] = {"types": []}

# Takes the events sent to this device and the count of its unused one-time keys, and says whether room keys came.
ReceiveKeys = Callable[[list[Any], int], Awaitable[bool]]


class _Events(Struct):
    events: list[Any] = []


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
    to_device: _Events = field(default_factory=_Events)
    device_one_time_keys_count: dict[str, int] = {}


class _Page(Struct):
    chunk: list[msgspec.Raw] = []
    end: str = ""


class Inbox:
    def __init__(self, api: MatrixApi, rooms: Rooms, reader: TimelineReader, intake: Intake) -> None:
        self._api, self._rooms, self._reader, self._intake = api, rooms, reader, intake

    async def poll(self, invitations: Invitations | None, receive_keys: ReceiveKeys | None) -> None:
        since = (await self._intake.recall("since") or b"").decode()
        await self._reader.recover()
        wait = 0  # the first answer comes at once, and shows that syncing works
        while True:
            sync = await self._sync(since, wait)
            unused_keys = sync.device_one_time_keys_count.get("signed_curve25519", 0)
            has_new_keys = receive_keys and await receive_keys(sync.to_device.events, unused_keys)
            late = await self._reader.read_waiting() if has_new_keys or not wait else []
            # The very first sync returns the rooms' history, which was not said to this bot.
            rooms = sync.rooms.join if since else {}
            batches = await asyncio.gather(*(self._read(room, news.timeline, since) for room, news in rooms.items()))
            await self._intake.submit([*late, *(record for batch in batches for record in batch)])
            await self._reader.save()
            if invitations:
                await invitations.add(sync.rooms.invite)
            if sync.next_batch != since:
                await self._intake.note("since", sync.next_batch.encode())
            self._intake.connected()
            since, wait = sync.next_batch, POLL_SECONDS

    async def peek(self) -> None:
        """For a dry run. A sync would make the server delete the keys sent to this device, so each room is asked."""
        start = (await self._intake.recall("since") or b"").decode() or (await self._sync("", 0)).next_batch
        await self._intake.note("since", start.encode())
        rooms = await self._rooms.joined()
        while True:
            for room in rooms:
                position = (await self._intake.recall(f"peeked:{room}") or start.encode()).decode()
                with suppress(Refused):  # the bot has left that room
                    page = await self._page(room, {"dir": "f", "from": position})
                    await self._intake.submit(await self._reader.read(room, page.chunk))
                    if page.end not in ("", position):
                        await self._intake.note(f"peeked:{room}", page.end.encode())
                await asyncio.sleep(PEEK_SECONDS / 10)
            self._intake.connected()
            await asyncio.sleep(PEEK_SECONDS)
            rooms = await self._rooms.joined()

    async def _sync(self, since: str, wait: int) -> _Sync:
        query = {"filter": _filter(PAGE_EVENTS if since else 1), "set_presence": "offline"}
        query |= {"since": since, "timeout": str(wait * 1000)} if since else {}
        return await self._api.call("GET", ("sync",), _Sync, params=query, wait=POLL_SECONDS, most=MAX_SYNC_BYTES)

    async def _read(self, room: str, timeline: _Timeline, since: str) -> Records:
        missed: list[msgspec.Raw] = []  # the latest first
        if timeline.limited:
            self._rooms.forget(room)
            start = timeline.prev_batch
            with suppress(Refused, MaybeSent):
                for _ in range(BACKFILL_PAGES):
                    if start:
                        page = await self._page(room, {"dir": "b", "from": start, "to": since})
                        missed, start = missed + page.chunk, page.end
        return await self._reader.read(room, [*reversed(missed), *timeline.events])

    async def _page(self, room: str, span: dict[str, str]) -> _Page:
        query = {**span, "limit": PAGE_EVENTS, "filter": encode({"types": _TYPES}).decode()}
        return await self._api.call("GET", ("rooms", room, "messages"), _Page, params=query, most=MAX_LIST_BYTES)


def _filter(events_per_room: int) -> str:
    room = {"state": _NOTHING, "ephemeral": _NOTHING, "account_data": _NOTHING}
    timeline = {"timeline": {"types": _TYPES, "limit": events_per_room}}
    return encode({"presence": _NOTHING, "account_data": _NOTHING, "room": {**room, **timeline}}).decode()
