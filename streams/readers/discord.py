"""DiscordChatExporter's JSON: one channel a file."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.streams.readers.base import MAX_TITLE_CHARACTERS, Numbered, ReadContext, converted
from reticent.streams.readers.document import Head, messages

# The exporter gives a number for a type that it has no name for: these are a reply and the answers to commands.
_SPOKEN = ("default", "reply", "19", "20", "23")
_SERVICE = re.compile(
    r"\d+|call|recipient(add|remove)|channel(namechange|iconchange|pinnedmessage)|guildmemberjoin|threadcreated"
    r"|threadstartermessage|pollresult"
)
_PICTURE = re.compile(r"\.(png|jpe?g|webp)$", re.IGNORECASE)
_KINDS = {
    "voice": re.compile(r"^voice-message\.ogg$"),
    "audio": re.compile(r"\.(mp3|ogg|wav|flac|m4a)$", re.IGNORECASE),
    "video": re.compile(r"\.(mp4|mov|webm|mkv|gif)$", re.IGNORECASE),
}


class _User(Struct, rename="camel"):
    id: str | int
    name: str | None = None
    nickname: str | None = None
    is_bot: bool | None = None


class _Reference(Struct, rename="camel"):
    message_id: str | int | None = None
    type: str | None = None


class _Attachment(Struct, rename="camel"):
    file_name: str = ""
    file_size_bytes: int | None = None


class _Message(Struct):
    id: str | int
    timestamp: str
    author: _User
    content: str | None = None
    mentions: list[_User] | None = None
    attachments: list[_Attachment] | None = None
    reference: _Reference | None = None


def read(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    for number, head, record in messages(file, [()], ("channel.id", "channel.type", "channel.name", "channel.topic")):
        yield from converted(number, record, partial(_to_events, head, context))


def _to_events(head: Head, context: ReadContext, record: Any) -> list[Event]:
    kind = str(record.get("type", "default")) if isinstance(record, dict) else "default"
    if kind.lower() not in _SPOKEN:
        if _SERVICE.fullmatch(kind.lower()):
            return []
        context.count_unknown(kind)
    try:
        message = msgspec.convert(record, _Message)
    except msgspec.ValidationError as error:
        raise BadRecord(f"not a DiscordChatExporter message: {error}") from None
    if head.get("channel.name"):
        context.titles[str(head.get("channel.id"))] = str(head["channel.name"])
    user, reference = message.author, message.reference or _Reference()
    forwarded = reference.type == "Forward"
    pictures = [file.file_name[-256:] for file in message.attachments or () if _PICTURE.search(file.file_name)]
    fields = {
        "chat": head.get("channel.id"),
        "id": message.id,
        "ts": message.timestamp,
        "author": {"id": user.id, "name": user.nickname or user.name, "username": user.name, "is_bot": user.is_bot},
        "text": message.content,
        "mentions": [mentioned.id for mentioned in message.mentions or ()],
        "reply_to": None if forwarded else reference.message_id,
        "private": str(head.get("channel.type")).lower() == "directtextchat",
        "image": pictures[0] if pictures else None,
        "attachments": [_described(file) for file in message.attachments or () if not _PICTURE.search(file.file_name)],
        "topic": str(head.get("channel.topic") or "")[:MAX_TITLE_CHARACTERS],
        "forwarded": forwarded,
    }
    return [context.exported_message(fields)]


def _described(file: _Attachment) -> dict[str, Any]:
    kind = next((kind for kind, names in _KINDS.items() if names.search(file.file_name)), "file")
    return {"kind": kind, "name": file.file_name, "size": file.file_size_bytes or 0}
