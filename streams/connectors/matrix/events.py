"""Room events to our events. Anyone in a room can write any content, so its shape is checked here."""

import re
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct, field

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Message
from reticent.schemas.fields import YEAR_10000, Id, ImageRef

_QUOTED_PARENT = re.compile(r"\A> (?:\* )?<@[^\n]*\n(?:>[^\n]*\n)*\n?")  # older clients repeat the parent in a reply
_PILL = re.compile(r"""href=["']https://matrix\.to/#/((?:@|%40)[^"'?/]{1,120})""")
_FILES = frozenset({"m.image", "m.file", "m.audio", "m.video"})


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
    def image(self) -> str | None:
        return self.url if self.msgtype == "m.image" else None

    @property
    def reply_to(self) -> str | None:
        """Every message in a thread names the one before it, for clients without threads. That is no reply."""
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


def to_message(
    event: RoomEvent, content: Content, parent: RoomEvent | None, *, source: str, room: str, members: dict[str, str]
) -> Message:
    try:
        quoted = content_of(parent) if parent else Content()
    except BadRecord:
        quoted = Content()
    is_notice = content.msgtype == "m.notice"
    name = members.get(event.sender) or localpart(event.sender)
    return Message(
        source=source,
        chat=room,
        id=event.event_id,
        ts=event.ts,
        author=Author(event.sender, name, localpart(event.sender), is_bot=is_notice),
        text=content.text,
        reply_to=content.reply_to,
        reply_to_author=parent.sender if parent else None,
        reply_to_text=quoted.text,
        reply_to_image=quoted.image,
        mentions=_mentions(content),
        thread=content.relation.event_id if content.relation and content.relation.rel_type == "m.thread" else None,
        private=len(members) == 2 and not is_notice,  # a notice must go unanswered even between two
        image=content.image,
        forwarded=is_notice,
    )


def localpart(user: str) -> str:
    return user.removeprefix("@").partition(":")[0]


def _mentions(content: Content) -> tuple[str, ...]:
    """A client that knows `m.mentions` lists everyone whom it means; an older one only links to them."""
    own_words = (content.formatted_body or "").rpartition("</mx-reply>")[2]
    users = content.mentions.user_ids if content.mentions else map(unquote, _PILL.findall(own_words))
    return tuple(user for user in users if 0 < len(user) <= 128)
