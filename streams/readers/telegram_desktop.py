"""Telegram Desktop's `result.json`: one chat, or a whole account."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct, field

from reticent.schemas.codec import to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.streams.readers.base import Numbered, ReadContext, converted
from reticent.streams.readers.document import Head, messages

_CHATS = ((), ("chats", "list", "item"), ("left_chats", "list", "item"))
_PRIVATE = ("personal_chat", "bot_chat", "saved_messages")
_VERBATIM = ("code", "pre", "link", "email", "blockquote")
_CHANNEL_SHIFT = 10**12  # the Bot API's, for supergroups and channels
_OLD_GROUP_SHIFT = 2 << 32  # exports from before 2021 add it to a group's id


class _Span(Struct):
    type: str = "plain"
    text: str = ""
    user_id: int | str | None = None


class _Poll(Struct):
    question: str = ""


class _Message(Struct):
    id: int | str
    date: str | None = None
    date_unixtime: str | int | None = None
    name: str | None = field(name="from", default=None)
    from_id: str | int | None = None
    text: str | list[str | _Span] | None = None
    sticker_emoji: str | None = None
    poll: _Poll | None = None
    photo: str | None = None
    reply_to_message_id: int | str | None = None
    reply_to_peer_id: str | int | None = None


def read(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    for number, head, record in messages(file, _CHATS, ("id", "type", "name")):
        yield from converted(number, record, partial(_to_events, head, context))


def _to_events(head: Head, context: ReadContext, record: Any) -> list[Event]:
    if isinstance(record, dict) and str(record.get("type")).lower() in ("service", "unsupported"):
        return []
    try:
        message = msgspec.convert(record, _Message)
    except msgspec.ValidationError as error:
        raise BadRecord(f"not a Telegram Desktop message: {error}") from None
    kind = str(head.get("type")).lower()
    chat = _chat_id(head.get("id"), kind)
    if head.get("name"):
        context.titles[chat] = str(head["name"])
    author = _peer_id(message.from_id) if message.from_id else message.name or chat
    fields = {
        "type": "message",
        "chat": chat,
        "id": message.id,
        "ts": message.date_unixtime or message.date,
        "author": {"id": author, "name": message.name, "is_bot": kind == "bot_chat" and author == chat},
        "reply_to": None if message.reply_to_peer_id else message.reply_to_message_id,
        "private": kind in _PRIVATE,
        "image": message.photo and message.photo[:256],
        "forwarded": "forwarded_from" in record or kind.endswith("_channel"),
    }
    return [to_event(fields | _words(message))]


def _words(message: _Message) -> dict[str, Any]:
    text, verbatim, mentions = "", [], []
    for part in message.text if isinstance(message.text, list) else [message.text or ""]:
        span = _Span(text=part) if isinstance(part, str) else part
        if span.type in _VERBATIM:
            verbatim.append((len(text), len(text) + len(span.text)))
        if span.user_id:
            mentions.append(span.user_id)
        text += span.text
    label = message.sticker_emoji or (message.poll.question if message.poll else "")
    return {"text": text or label, "verbatim": verbatim, "mentions": mentions}


def _chat_id(bare: Any, kind: str) -> str:
    """The Bot API's id of the chat, so that its settings apply."""
    if not str(bare).removeprefix("-").isdecimal() or len(str(bare)) > 20:
        raise BadRecord("its chat has no numeric id")
    number = int(bare)
    if number < 0 or not kind.endswith(("group", "channel")):
        return str(number)
    number -= _OLD_GROUP_SHIFT if number >> 32 == _OLD_GROUP_SHIFT >> 32 else 0
    return str(-number if kind == "private_group" else -number - _CHANNEL_SHIFT)


def _peer_id(peer: str | int) -> str:
    number = str(peer).lstrip("abcdefghijklmnopqrstuvwxyz")
    kind = {"channel": "channel", "chat": "private_group"}.get(str(peer).removesuffix(number), "user")
    return _chat_id(number, kind) if number.isdecimal() else str(peer)
