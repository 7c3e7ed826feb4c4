"""Room events to our events. Anyone in a room can write any content, so its shape is checked here."""

import html
import re
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct, field

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Attachment, Author, Message
from reticent.schemas.fields import YEAR_10000, Id, ImageRef

_QUOTED_PARENT = re.compile(r"\A> (?:\* )?<@[^\n]*\n(?:>[^\n]*\n)*\n?")  # older clients repeat the parent in a reply
_PILL = re.compile(r"""href=["']https://matrix\.to/#/((?:@|%40)[^"'?/]{1,120})""")
_LINK = re.compile(r"""href=(["'])(https?://(?!matrix\.to/)(?:(?!\1)[^\s<>]){1,2000})\1""")
_FILES = {"m.image": "image", "m.file": "file", "m.audio": "audio", "m.video": "video"}


class Room(Struct):
    id: str
    members: dict[str, str]  # display names by id
    name: str = ""
    topic: str = ""


class RoomEvent(Struct):
    type: str
    event_id: Id
    sender: Id
    origin_server_ts: Annotated[int, Meta(ge=0, lt=YEAR_10000 * 1000)]
    content: dict[str, Any] = {}
    state_key: str | None = None
    redacts: str | None = None  # in the content from room version 11
    unsigned: dict[str, Any] = {}

    @property
    def ts(self) -> float:
        return self.origin_server_ts / 1000

    @property
    def is_encrypted(self) -> bool:
        return self.type == "m.room.encrypted"

    @property
    def session(self) -> str:
        """The id of the key that decrypts it."""
        return str(self.content.get("session_id"))[:64]


class _Parent(Struct):
    event_id: Id


class Relation(Struct):
    rel_type: str | None = None
    event_id: Id | None = None
    in_reply_to: _Parent | None = field(name="m.in_reply_to", default=None)
    is_falling_back: bool = False


class _Mentions(Struct):
    user_ids: list[str] = []


class Content(Struct):
    msgtype: str = ""
    body: str = ""
    formatted_body: str | None = None
    filename: str | None = None
    url: ImageRef | None = None
    file: dict[str, Any] | None = None  # in place of `url` in an encrypted room, with the file's key
    info: Any = None  # clients put anything here
    voice: Any = field(name="org.matrix.msc3245.voice", default=None)
    mentions: _Mentions | None = field(name="m.mentions", default=None)
    relation: Relation | None = field(name="m.relates_to", default=None)
    new_content: "Content | None" = field(name="m.new_content", default=None)
    redacts: str | None = None

    @property
    def text(self) -> str:
        if self.msgtype in _FILES and self.filename in (None, self.body):
            return ""  # the body is the file's name, not a caption
        return _QUOTED_PARENT.sub("", self.body) if self.relation else self.body

    @property
    def own_html(self) -> str:
        """Without the copy of the parent that older clients put into a reply."""
        return (self.formatted_body or "").rpartition("</mx-reply>")[2]

    @property
    def reply_to(self) -> str | None:
        """A message in a thread also names the one before it, for clients without threads. That is not a reply."""
        relation = self.relation
        return (
            relation.in_reply_to.event_id
            if relation and relation.in_reply_to and not relation.is_falling_back
            else None
        )


def content_of(event: RoomEvent) -> Content:
    try:
        return msgspec.convert(event.content, Content)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadRecord(f"not the content of a Matrix message: {str(error)[:300]}") from None


def to_message(event: RoomEvent, parent: RoomEvent | None, source: str, room: Room) -> Message:
    content = content_of(event)
    try:
        quoted = content_of(parent) if parent else Content()
    except BadRecord:
        quoted = Content()
    is_notice = content.msgtype == "m.notice"
    name = room.members.get(event.sender) or localpart(event.sender)
    return Message(
        source=source,
        chat=room.id,
        id=event.event_id,
        ts=event.ts,
        author=Author(event.sender, name, localpart(event.sender), is_bot=is_notice),
        text=content.text,
        reply_to=content.reply_to,
        reply_to_author=parent.sender if parent else None,
        reply_to_text=quoted.text,
        reply_to_image=_image(room, parent, quoted) if parent else None,
        reply_to_attachments=_attachments(room, parent, quoted) if parent else (),
        mentions=_mentions(content, quoted),
        thread=content.relation.event_id if content.relation and content.relation.rel_type == "m.thread" else None,
        private=len(room.members) == 2 and not is_notice,  # a notice must go unanswered even between two
        image=_image(room, event, content),
        attachments=_attachments(room, event, content),
        links=_links(content),
        chat_title=room.name,
        topic=room.topic,
        forwarded=is_notice,
    )


def localpart(user: str) -> str:
    return user.removeprefix("@").partition(":")[0]


def _mentions(content: Content, parent: Content) -> tuple[str, ...]:
    """Whom the author means. An old client only links to them; a newer one lists them in `m.mentions`.

    Before version 1.16 of the specification, a reply also lists everyone whom its parent lists. Of those, only one
    that the reply itself links to or names by id counts.
    """
    linked = [unquote(user) for user in _PILL.findall(content.own_html)]
    inherited = parent.mentions.user_ids if parent.mentions else []
    listed = content.mentions.user_ids if content.mentions else linked
    meant = (user for user in listed if user not in inherited or user in linked or user in content.text)
    return tuple(user for user in meant if 0 < len(user) <= 128)


def _links(content: Content) -> tuple[str, ...]:
    addresses = dict.fromkeys(html.unescape(address) for _, address in _LINK.findall(content.own_html))
    return tuple(address for address in addresses if address not in content.body)


def _ref(room: Room, event: RoomEvent, content: Content) -> str | None:
    """An encrypted file's key must stay out of the log, so its reference names the message that holds the key."""
    return f"{room.id} {event.event_id}" if content.file else content.url


def _image(room: Room, event: RoomEvent, content: Content) -> str | None:
    return _ref(room, event, content) if content.msgtype == "m.image" else None


def _attachments(room: Room, event: RoomEvent, content: Content) -> tuple[Attachment, ...]:
    if content.msgtype == "m.location":
        return (Attachment("location"),)
    if (kind := _FILES.get(content.msgtype, "image")) == "image":
        return ()
    info = content.info if isinstance(content.info, dict) else {}
    media_type, size = info.get("mimetype"), info.get("size")
    attachment = Attachment(
        kind=kind if content.voice is None else "voice",
        name=(content.filename or content.body)[:255],
        media_type=media_type[:128] if isinstance(media_type, str) else "",
        size=size if type(size) is int and 0 <= size < 2**53 else 0,
        ref=_ref(room, event, content),
    )
    return (attachment,)
