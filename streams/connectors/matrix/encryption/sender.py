"""Encrypts the bot's messages. A room's key goes to its members' devices, and is replaced when those change."""

import logging
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from cachetools import TTLCache
from nio.crypto import Olm, OlmDevice
from nio.responses import KeysClaimResponse, KeysQueryResponse

from reticent.streams.connectors.base import NotSent, PlatformError
from reticent.streams.connectors.matrix.api import MAX_LIST_BYTES, MatrixApi
from reticent.streams.connectors.matrix.encryption.room_keys import RoomKeys
from reticent.streams.connectors.matrix.encryption.store import KeyStore

REMOTE_MS = 5000  # how long the homeserver may wait for other servers' keys
REPLACE_SECONDS = 3600  # the least time between two new sessions with one device, as the specification asks

logger = logging.getLogger(__name__)


async def query_keys(api: MatrixApi, users: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The published keys of each user's devices."""
    query = {"device_keys": {user: [] for user in users}, "timeout": REMOTE_MS}
    answer = await api.call("POST", ("keys", "query"), dict[str, Any], json=query, most=MAX_LIST_BYTES)
    return dict(answer.get("device_keys", {}))


class Sender:
    def __init__(self, api: MatrixApi, user: str, store: KeyStore, room_keys: RoomKeys) -> None:
        self._api, self._user, self._store, self._room_keys = api, user, store, room_keys
        self._olm: Olm | None = None
        self._readers: dict[str, set[str]] = {}  # by room, the keys of the devices that its current key was sent to
        self._replaced: TTLCache[str, bool] = TTLCache(10_000, REPLACE_SECONDS)

    async def encrypt(self, room: str, members: Collection[str], kind: str, content: dict[str, Any]) -> dict[str, Any]:
        """The content of an `m.room.encrypted` event."""
        olm = await self._machine()
        devices = await self._devices(olm, members)
        readers = {device.curve25519 for device in devices}
        if olm.should_share_group_session(room) or self._readers.get(room) != readers:
            await self._open_sessions(olm, [each for each in devices if not olm.session_store.get(each.curve25519)])
            await self._share_new_key(olm, room, members)
            self._readers[room] = readers
        relation = {name: value for name, value in content.items() if name == "m.relates_to"}
        return dict(olm.group_encrypt(room, {"type": kind, "content": content})) | relation

    async def replace_session(self, user: str, device_key: str) -> None:
        """What that device has sent could not be decrypted, as after a restore. It will use a new session instead."""
        if device_key in self._replaced:
            return
        self._replaced[device_key] = True
        with suppress(PlatformError):
            olm = await self._machine()
            devices = [device for device in await self._devices(olm, [user]) if device.curve25519 == device_key]
            olm.wedged_devices += devices  # for these, nio queues an empty message through the new session
            await self._open_sessions(olm, devices)
            queued, olm.outgoing_to_device_messages = olm.outgoing_to_device_messages, []
            for message in queued:
                await self._send_to_devices(message.as_dict())

    def drop_session(self, device_key: str) -> None:
        """The next message to each of that device's rooms brings it a new key, through a new session."""
        self._readers = {room: readers for room, readers in self._readers.items() if device_key not in readers}
        if self._olm:
            self._olm.session_store[device_key].clear()

    async def _machine(self) -> Olm:
        if (stored := await self._store.load()) is None:
            raise NotSent("no_encryption_keys")  # the process that listens makes them
        if self._olm is None or self._olm.account.identity_keys != stored.account.identity_keys:
            self._olm = stored
        return self._olm

    async def _devices(self, olm: Olm, users: Collection[str]) -> list[OlmDevice]:
        for user, devices in (await query_keys(self._api, users)).items():
            _hand_over(olm, KeysQueryResponse({user: devices}, {}))
        return [device for user in users for device in olm.device_store.active_user_devices(user)]

    async def _open_sessions(self, olm: Olm, devices: list[OlmDevice]) -> None:
        wanted: dict[str, dict[str, str]] = {}
        for device in devices:
            wanted.setdefault(device.user_id, {})[device.id] = "signed_curve25519"
        if not wanted:
            return
        query = {"one_time_keys": wanted, "timeout": REMOTE_MS}
        answer = await self._api.call("POST", ("keys", "claim"), dict[str, Any], json=query, most=MAX_LIST_BYTES)
        olm.store.sessions.clear()
        for user, keys in answer.get("one_time_keys", {}).items():
            _hand_over(olm, KeysClaimResponse({user: keys}, {}))
        try:
            for device_key, session in list(olm.store.sessions.values()):
                await self._store.save_session(olm, device_key, session)
        except BaseException:  # a session that the receiver cannot find must not be used
            for device in devices:
                olm.session_store[device.curve25519].clear()
            raise

    async def _share_new_key(self, olm: Olm, room: str, members: Collection[str]) -> None:
        olm.create_outbound_group_session(room)
        own_copy = olm.store.room_keys.pop()
        batches = [messages for _, messages in olm.share_group_session_parallel(room, list(members))]
        await self._room_keys.add(self._user, own_copy)  # so that the bot can read its message when one replies to it
        for messages in batches:
            await self._send_to_devices(messages)
        olm.outbound_group_sessions[room].mark_as_shared()

    async def _send_to_devices(self, messages: dict[str, Any]) -> None:
        await self._api.call("PUT", ("sendToDevice", "m.room.encrypted", uuid4().hex), object, json=messages)


def _hand_over(olm: Olm, response: KeysQueryResponse | KeysClaimResponse) -> None:
    """One user's keys at a time: nio raises on malformed ones, and those must not silence the bot for the room."""
    try:
        olm.handle_response(response)
    except Exception as error:
        logger.warning("a Matrix user's encryption keys cannot be used (%s)", type(error).__name__)
