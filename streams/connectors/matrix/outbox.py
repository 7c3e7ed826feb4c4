"""Everything that goes out to a room. A part's key is its transaction id, so a repeated send posts nothing new."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from reticent.schemas.outputs import Request
from reticent.streams.connectors.base import File, MaybeSent, NotSent, Part, Refused
from reticent.streams.connectors.emoji import fully_qualified
from reticent.streams.connectors.markdown import parser
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.rooms import Rooms

if TYPE_CHECKING:
    from reticent.streams.connectors.matrix.encryption import Encryption

_to_html = parser().render

Event = tuple[str, dict[str, Any]]  # its type and content


class _Sent(Struct):
    event_id: str


class Outbox:
    def __init__(self, api: MatrixApi, rooms: Rooms, encryption: "Encryption | None") -> None:
        self._api, self._rooms, self._encryption = api, rooms, encryption

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        try:
            return await self._send(request, part, await self._prepare(request, part, reply_to, with_html=True))
        except Refused as error:
            if error.reason != "too_large" or part.file:
                raise
        return await self._send(request, part, await self._prepare(request, part, reply_to, with_html=False))

    async def react(self, request: Request, part: Part) -> None:
        """Clients leave reactions unencrypted, since the server counts them."""
        relation = {"rel_type": "m.annotation", "event_id": request.reply_to, "key": fully_qualified(part.text)}
        try:
            await self._send(request, part, ("m.reaction", {"m.relates_to": relation}))
        except Refused as error:
            if error.reason != "already_reacted":
                raise

    async def _prepare(self, request: Request, part: Part, reply_to: str, *, with_html: bool) -> Event:
        room = request.chat
        relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply_to}}
        if request.thread:
            relation |= {"rel_type": "m.thread", "event_id": request.thread}
        # With `m.mentions` present, no word of the body notifies anyone, not even @room.
        content: dict[str, Any] = {"m.relates_to": relation, "m.mentions": {}}
        try:
            encryption = self._encryption if self._encryption and await self._rooms.is_encrypted(room) else None
            content |= await self._upload(part.file, encryption) if part.file else _notice(part.text, with_html)
            if encryption:
                members = await self._rooms.members(room)
                return "m.room.encrypted", await encryption.sender.encrypt(room, members, "m.room.message", content)
        except MaybeSent as error:  # none of these calls posts anything
            raise NotSent(error.reason) from None
        return "m.room.message", content

    async def _upload(self, file: File, encryption: "Encryption | None") -> dict[str, Any]:
        kind = "m.image" if file.media_type.startswith("image/") else "m.file"
        content = {"msgtype": kind, "body": file.name, "info": {"mimetype": file.media_type, "size": len(file.content)}}
        if encryption is None:
            return {**content, "url": await self._api.upload(file)}
        ciphertext, keys = encryption.encrypt_file(file.content)
        url = await self._api.upload(File("file", "application/octet-stream", ciphertext))
        return {**content, "file": {**keys, "url": url}}

    async def _send(self, request: Request, part: Part, event: Event) -> str:
        kind, content = event
        path = ("rooms", request.chat, "send", kind, part.key)
        return (await self._api.call("PUT", path, _Sent, json=content)).event_id


def _notice(markdown: str, with_html: bool) -> dict[str, str]:
    """Other bots must not answer a notice."""
    html = {"format": "org.matrix.custom.html", "formatted_body": _to_html(markdown)} if with_html else {}
    return {"msgtype": "m.notice", "body": markdown, **html}
