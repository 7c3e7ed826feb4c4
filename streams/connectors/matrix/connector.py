"""The Matrix bot: signing in, and everything that goes out. A part's key is its transaction id."""

from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct

from reticent.schemas.deployment import Deployment, Matrix
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import Intake, Limits, Part, PlatformError, Rate, Refused
from reticent.streams.connectors.markdown import parser
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.events import localpart
from reticent.streams.connectors.matrix.inbox import Inbox, fetch_admins
from reticent.streams.connectors.web import cannot_sign_in

_to_html = parser().render


class _Identity(Struct):
    user_id: str


class _Profile(Struct):
    displayname: str | None = None


class _Sent(Struct):
    event_id: str


def connect(token: str, deployment: Deployment) -> "MatrixConnector":
    if not deployment.matrix.homeserver:
        raise ReticentError("RETICENT_MATRIX_TOKEN is set, so matrix.homeserver must be set too")
    return MatrixConnector(token, deployment.matrix)


class MatrixConnector:
    def __init__(self, token: str, settings: Matrix) -> None:
        self.source = ""
        # An event holds the text twice in 65,536 bytes. The rates are ours, since each server sets its own and answers
        # 429 beyond them. Synapse remembers a transaction id for a day.
        self.limits = Limits(8000, overall=Rate(30, 1), chat=Rate(5, 5), dedup_seconds=3600)
        self._settings = settings
        self._api = MatrixApi(settings.homeserver, token)
        self._user = ""
        self._admins = Admins(partial(fetch_admins, self._api))

    async def open(self) -> Overrides:
        try:
            self._user = (await self._api.call("GET", ("account", "whoami"), _Identity)).user_id
        except PlatformError as error:
            raise cannot_sign_in("Matrix", error, "RETICENT_MATRIX_TOKEN", "matrix.homeserver") from None
        self.source = f"matrix:{self._user}"
        name = None
        with suppress(PlatformError):
            name = (await self._api.call("GET", ("profile", self._user), _Profile)).displayname
        names = [(name or localpart(self._user))[:128]]
        return {"bot.id": self._user, "bot.username": localpart(self._user), "bot.names": names}

    async def listen(self, intake: Intake) -> None:
        await Inbox(self._api, self._user, self.source, intake, self._settings.accept_invites).poll()

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply_to}}
        if request.thread:
            relation |= {"rel_type": "m.thread", "event_id": request.thread}
        # With `m.mentions` present, no word of the body notifies anyone, not even @room.
        content: dict[str, Any] = {"m.relates_to": relation, "m.mentions": {}}
        if file := part.file:
            kind = "m.image" if file.media_type.startswith("image/") else "m.file"
            info = {"mimetype": file.media_type, "size": len(file.content)}
            content |= {"msgtype": kind, "body": file.name, "url": await self._api.upload(file), "info": info}
            return await self._send(request, "m.room.message", part, content)
        content |= {"msgtype": "m.notice", "body": part.text}  # other bots must not answer a notice
        try:
            html = {"format": "org.matrix.custom.html", "formatted_body": _to_html(part.text)}
            return await self._send(request, "m.room.message", part, content | html)
        except Refused as error:
            if error.reason != "too_large":
                raise
        return await self._send(request, "m.room.message", part, content)

    async def react(self, request: Request, part: Part) -> None:
        relation = {"rel_type": "m.annotation", "event_id": request.reply_to, "key": part.text}
        try:
            await self._send(request, "m.reaction", part, {"m.relates_to": relation})
        except Refused as error:
            if error.reason != "already_reacted":
                raise

    async def typing(self, request: Request) -> None:
        with suppress(PlatformError):
            path = ("rooms", request.chat, "typing", self._user)
            await self._api.call("PUT", path, object, json={"typing": True, "timeout": 6000})

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        server, _, media = ref.removeprefix("mxc://").partition("/")
        with suppress(PlatformError):
            if ref.startswith("mxc://") and server.strip(".") and media.strip("."):
                return await self._api.download(server, media)
        return None

    async def is_admin(self, request: Request, user: str) -> bool:
        return user in await self._admins.of(request.chat)

    async def close(self) -> None:
        await self._api.close()

    async def _send(self, request: Request, kind: str, part: Part, content: dict[str, Any]) -> str:
        path = ("rooms", request.chat, "send", kind, part.key)
        return (await self._api.call("PUT", path, _Sent, json=content)).event_id
