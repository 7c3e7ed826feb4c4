"""Publishes this device's keys, and takes in the room keys that other devices send to it."""

import logging
from typing import Any

from msgspec import Struct
from nio.crypto import Olm, OlmAccount
from nio.events import DummyEvent, OlmEvent, ToDeviceEvent

from reticent.streams.connectors.base import Refused
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.encryption.room_keys import RoomKeys
from reticent.streams.connectors.matrix.encryption.sender import Sender, query_keys
from reticent.streams.connectors.matrix.encryption.store import KeyStore
from reticent.streams.connectors.matrix.session import Account

_OWN_DEVICE = "give the bot a device of its own with matrix.user and RETICENT_MATRIX_PASSWORD"

logger = logging.getLogger(__name__)


class _Counts(Struct):
    one_time_key_counts: dict[str, int] = {}


class Receiver:
    def __init__(self, api: MatrixApi, account: Account, store: KeyStore, room_keys: RoomKeys, sender: Sender) -> None:
        self._api, self._account, self._store, self._room_keys, self._sender = api, account, store, room_keys, sender

    async def load(self) -> str:
        """Load or make the device's account, and say why it cannot be used, if it cannot. It changes nothing."""
        user, device = self._account.user_id, self._account.device_id
        if not device:
            return f"the Matrix token has no device, so encrypted rooms cannot be read: {_OWN_DEVICE}"
        olm = await self._store.load()
        self._olm: Olm = olm if olm and olm.device_id == device else self._store.machine(device, OlmAccount())
        published = (await query_keys(self._api, [user])).get(user, {}).get(device, {}).get("keys", {})
        self._olm.account.shared = bool(published)
        if published and published.get(f"ed25519:{device}") != self._olm.account.identity_keys["ed25519"]:
            return (
                "the Matrix token's device has the keys of another client, or of a store that is gone, "
                f"so encrypted rooms cannot be read: {_OWN_DEVICE}"
            )
        return ""

    async def receive(self, events: list[Any], unused_keys: int) -> bool:
        """All that it learns is stored on return, since the next sync makes the server delete these events."""
        has_new_keys = False
        for event in filter(None, map(_olm_event, events)):
            has_new_keys |= await self._take(event)
        enough = self._olm.account.max_one_time_keys // 2
        if unused_keys < enough:  # a sync may leave the count out, and an empty upload always gives it
            unused_keys = (await self._upload({})).one_time_key_counts.get("signed_curve25519", 0)
        if unused_keys < enough or not self._olm.account.shared:
            await self._publish(unused_keys)
        return has_new_keys

    async def _take(self, event: OlmEvent) -> bool:
        olm, changes = self._olm, self._olm.store
        await self._store.load_sessions(olm, event.sender_key)
        try:
            content = olm.decrypt_event(event)
        except Exception:  # any user may send anything, and nio lets many kinds of error through
            content = None
        room_keys, changes.room_keys = changes.room_keys, []
        sessions, changes.sessions = changes.sessions, {}
        # The room key comes first: once the session has moved on, this event cannot be decrypted a second time.
        for key in room_keys:
            await self._room_keys.add(event.sender, key)
        for device_key, session in sessions.values():
            await self._store.save_session(olm, device_key, session)
        if sessions:
            await self._store.save_account(olm)  # a new session has used up a one-time key
        else:
            await self._sender.replace_session(event.sender, event.sender_key)
        if isinstance(content, DummyEvent):  # that device could not decrypt what the bot has sent
            self._sender.drop_session(event.sender_key)
        return bool(room_keys)

    async def _publish(self, unused_keys: int) -> None:
        """The private halves are stored first. Keys whose upload fails are not offered again, and new ones are made."""
        olm = self._olm
        olm.uploaded_key_count = unused_keys
        keys = olm.share_keys()
        olm.mark_keys_as_published()
        await self._store.save_account(olm)
        try:
            await self._upload(keys)
            olm.account.shared = True
        except Refused as error:  # after a restore, the server may know these keys' numbers already
            logger.warning("Matrix has refused the bot's encryption keys (%s)", error.reason)

    async def _upload(self, keys: dict[str, Any]) -> _Counts:
        return await self._api.call("POST", ("keys", "upload"), _Counts, json=keys)


def _olm_event(event: Any) -> OlmEvent | None:
    try:
        parsed = ToDeviceEvent.parse_event(event)
    except (LookupError, TypeError):
        return None
    return parsed if isinstance(parsed, OlmEvent) else None
