"""Keeps this device's Olm account, and its sessions with other devices, in the log's notes."""

from datetime import datetime

from msgspec import Struct
from nio.crypto import DeviceStore, GroupSessionStore, InboundGroupSession, Olm, OlmAccount, Session, SessionStore

from reticent.schemas.codec import decode, encode
from reticent.streams.connectors.base import Notes

KEPT_SESSIONS = 10  # with one device, which writes through the one that it has used last


class _Account(Struct):
    device: str
    pickle: bytes


class _Session(Struct):
    pickle: bytes
    used: float


class Changes:
    """The store that nio's Olm machine is given. That calls it without awaiting, so it only collects what to save."""

    def __init__(self, account: OlmAccount) -> None:
        self.account = account
        self.sessions: dict[str, tuple[str, Session]] = {}  # by id, with the other device's key
        self.room_keys: list[InboundGroupSession] = []

    def load_account(self) -> OlmAccount:
        return self.account

    def save_session(self, device_key: str, session: Session) -> None:
        self.sessions[session.id] = device_key, session

    def save_inbound_group_session(self, session: InboundGroupSession) -> None:
        self.room_keys.append(session)

    load_sessions = SessionStore
    load_inbound_group_sessions = GroupSessionStore
    load_device_keys = DeviceStore
    load_outgoing_key_requests = dict

    def _nothing(self, _: object) -> bool:
        return False

    # Devices are asked for anew before each send, and the bot verifies and blocks none. The receiver saves the account.
    save_account = save_device_keys = is_device_verified = is_device_blacklisted = _nothing

    def is_device_ignored(self, _: object) -> bool:
        """nio's word for a device that gets keys although nobody has verified it."""
        return True


class KeyStore:
    def __init__(self, notes: Notes, user: str) -> None:
        self._notes, self._user = notes, user

    def machine(self, device: str, account: OlmAccount) -> Olm:
        return Olm(self._user, device, Changes(account))

    async def load(self) -> Olm | None:
        """A machine for the stored account, with no session yet."""
        if not (raw := await self._notes.recall(f"{self._user}:account")):
            return None
        stored = decode(raw, _Account)
        return self.machine(stored.device, OlmAccount.from_pickle(stored.pickle))

    async def save_account(self, olm: Olm) -> None:
        await self._notes.note(f"{self._user}:account", encode(_Account(olm.device_id, olm.account.pickle())))

    async def save_session(self, olm: Olm, device_key: str, session: Session) -> None:
        stored = _Session(session.pickle(), session.use_time.timestamp())
        await self._notes.note(self._sessions(olm, device_key) + session.id, encode(stored))

    async def load_sessions(self, olm: Olm, device_key: str) -> None:
        """Replace the machine's sessions with one device by the stored ones, and delete the least recently used."""
        notes = await self._notes.recall_all(self._sessions(olm, device_key))
        stored = sorted(((decode(raw, _Session), name) for name, raw in notes.items()), key=lambda pair: -pair[0].used)
        olm.session_store[device_key][:] = [
            Session.from_pickle(each.pickle, datetime.fromtimestamp(each.used)) for each, _ in stored[:KEPT_SESSIONS]
        ]
        for _, name in stored[KEPT_SESSIONS:]:
            await self._notes.note(name, None)

    def _sessions(self, olm: Olm, device_key: str) -> str:
        return f"{self._user}:session:{olm.device_id} {device_key} "
