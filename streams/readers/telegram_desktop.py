"""Telegram Desktop's `result.json`: one chat, or a whole account."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct, field

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.streams.connectors.telegram.rich_text import from_rich_message
from reticent.streams.connectors.telegram.text import Words, joined
from reticent.streams.readers.base import Numbered, ReadContext, converted
from reticent.streams.readers.document import Head, messages

_CHATS = ((), ("chats", "list", "item"), ("left_chats", "list", "item"))
_PRIVATE = ("personal_chat", "bot_chat", "saved_messages")
_VERBATIM = ("code", "pre", "link", "email", "blockquote")
_CHANNEL_SHIFT = 10**12  # the Bot API's, for supergroups and channels
_OLD_GROUP_SHIFT = 2 << 32  # exports from before 2021 add it to a group's id
# An attachment's kind: by the `media_type` of a file, or else by the field that holds it.
_MEDIA_TYPES = {"sticker": "sticker", "voice_message": "voice", "audio_file": "audio"}
_MEDIA_TYPES |= dict.fromkeys(("animation", "video_file", "video_message"), "video")
_OTHER_KINDS = {"poll": "poll", "todo_list": "checklist", "contact_information": "contact", "game_title": "game"}
_OTHER_KINDS |= {"location_information": "location", "place_name": "location", "invoice_information": "invoice"}
_OTHER_KINDS |= {"giveaway_information": "giveaway", "giveaway_results": "giveaway", "paid_stars_amount": "paid_media"}
_CONTENT = {
    *_OTHER_KINDS,
    "photo",
    "file",
    "media_type",
    "sticker_emoji",
    "rich_message",
    "self_destruct_period_seconds",
}
_ENVELOPE = {"id", "type", "date", "date_unixtime", "edited", "edited_unixtime", "from", "from_id", "author", "via_bot"}
_ENVELOPE |= {"forwarded_from", "forwarded_from_id", "saved_from", "reply_to_message_id", "reply_to_peer_id"}
_ENVELOPE |= {"text", "text_entities", "reactions", "inline_bot_buttons"}


class _Span(Struct):
    type: str = "plain"
    text: str = ""
    user_id: int | str | None = None
    href: str | None = None


_Text = str | list[str | _Span] | None


class _Poll(Struct):
    """Or a checklist."""

    question: _Text = None
    title: _Text = None


class _Message(Struct):
    id: int | str
    date: str | None = None
    date_unixtime: str | int | None = None
    name: str | None = field(name="from", default=None)
    from_id: str | int | None = None
    text: _Text = None
    rich_message: dict[str, Any] | None = None
    sticker_emoji: str | None = None
    poll: _Poll | None = None
    todo_list: _Poll | None = None
    media_type: str | None = None
    photo: str | None = None
    file: str | None = None
    file_name: str | None = None
    file_size: int | None = None
    mime_type: str | None = None
    reply_to_message_id: int | str | None = None
    reply_to_peer_id: str | int | None = None


def read(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    for number, head, record in messages(file, _CHATS, ("id", "type", "name")):
        yield from converted(number, record, partial(_to_events, head, context))


def _to_events(head: Head, context: ReadContext, record: Any) -> list[Event]:
    record_type = str(record.get("type")).lower() if isinstance(record, dict) else ""
    if record_type == "service":
        return []
    if record_type == "unsupported" and not record.get("date"):
        context.unsupported += 1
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
        "chat": chat,
        "id": message.id,
        "ts": message.date_unixtime or message.date,
        "author": {"id": author, "name": message.name, "is_bot": kind == "bot_chat" and author == chat},
        "reply_to": None if message.reply_to_peer_id else message.reply_to_message_id,
        "private": kind in _PRIVATE,
        "image": message.photo and message.photo[:256],
        "attachments": _attachments(message, record),
        "forwarded": "forwarded_from" in record or kind.endswith("_channel"),
    }
    words = _words(message, context)
    for unknown in _unknown_kinds(record, has_text=bool(words.text)):
        context.count_unknown(unknown)
    return [context.exported_message(fields | words._asdict())]


def _words(message: _Message, context: ReadContext) -> Words:
    if message.rich_message and (words := from_rich_message(message.rich_message, context.count_unknown)).text:
        return words
    poll = message.poll or message.todo_list or _Poll()
    text = message.text or message.sticker_emoji or poll.question or poll.title or ""
    return joined(map(_span_words, text)) if isinstance(text, list) else Words(text)


def _span_words(span: str | _Span) -> Words:
    if isinstance(span, str):
        return Words(span)
    verbatim = ((0, len(span.text)),) if span.type in _VERBATIM else ()
    return Words(span.text, verbatim, (str(span.user_id),) if span.user_id else (), (span.href,) if span.href else ())


def _attachments(message: _Message, record: dict[str, Any]) -> list[dict[str, Any]]:
    if message.sticker_emoji:  # it is the text
        return []
    if not (message.file or message.media_type):
        return [{"kind": kind} for name, kind in _OTHER_KINDS.items() if name in record][:1]
    # In place of the path of a file that was left out, the export has a sentence in brackets.
    saved_as = message.file.rpartition("/")[2] if message.file and not message.file.startswith("(") else ""
    kind, media_type = _MEDIA_TYPES.get(message.media_type or "", "file"), (message.mime_type or "")[:128]
    return [
        {"kind": kind, "name": message.file_name or saved_as, "media_type": media_type, "size": message.file_size or 0}
    ]


def _unknown_kinds(record: dict[str, Any], has_text: bool) -> list[str]:
    """The first unknown field of a message that would otherwise be empty. Beside a text, only an object counts."""
    if (media := record.get("media_type")) and media not in _MEDIA_TYPES:
        return [media]
    if str(record.get("type", "message")).lower() != "message":
        return [str(record["type"])]
    if not _CONTENT.isdisjoint(record):
        return []
    return [name for name in record if name not in _ENVELOPE and (not has_text or isinstance(record[name], dict))][:1]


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
