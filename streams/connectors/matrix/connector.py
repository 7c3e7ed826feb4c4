"""The Matrix bot: it signs in, and joins up the parts that listen, look up and send."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from reticent.schemas.deployment import Matrix
from reticent.schemas.errors import BadRecord, BadSettings
from reticent.schemas.events import Message
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.base import (
    CannotConnect,
    Connector,
    Finding,
    Intake,
    Limits,
    Part,
    PlatformError,
    Rate,
    Refused,
    Setup,
)
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.events import content_of, localpart, to_message
from reticent.streams.connectors.matrix.inbox import Inbox, ReceiveKeys
from reticent.streams.connectors.matrix.invitations import Invitations
from reticent.streams.connectors.matrix.outbox import Outbox
from reticent.streams.connectors.matrix.rooms import Rooms
from reticent.streams.connectors.matrix.session import Account, Session
from reticent.streams.connectors.matrix.timeline import NO_LIBRARY, TimelineReader
from reticent.streams.connectors.web import sign_in_refused
from reticent.streams.tasks import together

if TYPE_CHECKING:
    from reticent.streams.connectors.matrix.encryption import Encryption

CHECKED_ROOMS = 100
_USE_A_PASSWORD = "with matrix.user and RETICENT_MATRIX_PASSWORD, the bot gets new tokens by itself"

logger = logging.getLogger(__name__)


class _Profile(Struct):
    displayname: str | None = None


class MatrixConnector(Connector):
    Settings = Matrix
    address_setting = "matrix.homeserver"
    dry_run_warning = "it cannot read most encrypted messages, since taking their keys would delete them on the server"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._settings: Matrix = setup.settings
        self._secret = "RETICENT_MATRIX_PASSWORD" if setup.password else "RETICENT_MATRIX_TOKEN"
        if not self._settings.homeserver:
            raise BadSettings(f"{self._secret} is set, so matrix.homeserver must be set too")
        if setup.password and not self._settings.user:
            raise BadSettings(f"{self._secret} is set, so matrix.user must be set too")
        # An event has 65,536 bytes, and an encrypted character takes up to 8. The rates are ours, since each server
        # sets its own and answers 429 beyond them. Synapse remembers a transaction id for a day.
        self.limits = Limits(7500, overall=Rate(30, 1), chat=Rate(5, 5), dedup_seconds=3600)
        self._api = MatrixApi(self._settings.homeserver)
        self._session = Session(self._api, setup)

    async def open(self) -> Overrides:
        try:
            account = await self._session.open()
        except Refused as error:
            raise self._refusal(error) from None
        self._user = user = account.user_id
        self.source = f"matrix:{user}"
        self._encryption = self._load_encryption(account)
        self._rooms = Rooms(self._api, self._encryption)
        self._outbox = Outbox(self._api, self._rooms, self._encryption)
        name = None
        with suppress(PlatformError):
            name = (await self._api.call("GET", ("profile", user), _Profile)).displayname
        return {"bot.id": user, "bot.username": localpart(user), "bot.names": [(name or localpart(user))[:128]]}

    async def listen(self, intake: Intake) -> None:
        reader = TimelineReader(self._rooms, self._user, self.source, intake, self._encryption)
        inbox = Inbox(self._api, self._rooms, reader, intake)
        try:
            if self.setup.read_only:
                await inbox.peek()
            elif self._settings.accept_invites:
                invitations = Invitations(self._api, intake)
                await together([inbox.poll(invitations, await self._key_receiver()), invitations.accept()])
            else:
                await inbox.poll(None, await self._key_receiver())
        except Refused as error:
            raise self._refusal(error) if error.reason == "unauthorized" else error from None

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        return await self._outbox.post(request, part, reply_to)

    async def react(self, request: Request, part: Part) -> None:
        await self._outbox.react(request, part)

    async def typing(self, request: Request) -> None:
        with suppress(PlatformError):
            path = ("rooms", request.chat, "typing", self._user)
            await self._api.call("PUT", path, object, json={"typing": True, "timeout": 6000})

    async def is_admin(self, request: Request, user: str) -> bool:
        return user in await self._rooms.admins.of(request.chat)

    async def fetch_file(self, ref: str, max_bytes: int) -> bytes:
        """The reference is the file's URI or, for an encrypted file, its room and its message."""
        if ref.startswith("mxc://"):
            return await self._api.download(ref, max_bytes)
        room, _, message = ref.partition(" ")
        event = await self._rooms.fetch(room, message)
        if not (event and self._encryption and isinstance(file := event.content.get("file"), dict)):
            raise Refused("not_found")
        return self._encryption.decrypt_file(await self._api.download(str(file.get("url")), max_bytes), file)

    async def fetch_root(self, chat: str, thread: str) -> Message | None:
        with suppress(BadRecord):
            if (root := await self._rooms.fetch(chat, thread)) and content_of(root).msgtype:
                return to_message(root, None, self.source, await self._rooms.get(chat))
        return None

    async def check(self) -> list[Finding]:
        rooms, findings = await self._rooms.joined(), []
        if not rooms:
            advice = "invite it to one" if self._settings.accept_invites else "turn matrix.accept_invites on"
            findings.append(Finding("warning", f"the bot is in no Matrix room yet: {advice}"))
        if self.setup.token.startswith("mat_") and not self.setup.password:
            findings.append(Finding("warning", f"a token of this kind expires within hours; {_USE_A_PASSWORD}"))
        if problem := await self._encryption.receiver.load() if self._encryption else NO_LIBRARY:
            encrypted = [room for room in rooms[:CHECKED_ROOMS] if await self._rooms.is_encrypted(room)]
            where = f"the bot is deaf in {', '.join(encrypted[:3])}: " if encrypted else ""
            findings.append(Finding("failed" if encrypted else "warning", where + problem))
        return findings

    async def close(self) -> None:
        await self._session.close()
        await self._api.close()

    def _load_encryption(self, account: Account) -> "Encryption | None":
        try:
            from reticent.streams.connectors.matrix.encryption import Encryption
        except ImportError:
            return None
        return Encryption(self._api, account, self.setup.notes)

    async def _key_receiver(self) -> ReceiveKeys | None:
        if self._encryption is None:
            return None
        if problem := await self._encryption.receiver.load():
            logger.warning("%s", problem)
            return None
        return self._encryption.receiver.receive

    def _refusal(self, error: Refused) -> CannotConnect:
        refusal = sign_in_refused("Matrix", error, self._secret, self.address_setting)
        if error.reason != "unauthorized":
            return refusal
        advice = " and matrix.user" if self.setup.password else f"; if it has expired: {_USE_A_PASSWORD}"
        return CannotConnect(f"{refusal}{advice}")
