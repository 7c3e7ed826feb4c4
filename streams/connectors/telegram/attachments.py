"""What a Telegram message carries besides its text and its picture."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reticent.schemas.events import Attachment
from reticent.schemas.fields import FileRef

IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp")
# Each field that holds a file, with its kind. An animation also comes as a document, so the first one counts.
_FILES = {"animation": "video", "video": "video", "video_note": "voice", "voice": "voice", "audio": "audio"}
_FILES |= {"document": "file"}
_OTHERS = ("location", "contact", "poll", "checklist", "game", "story", "paid_media")


class _File(Struct):
    file_id: FileRef | None = None
    file_name: str | None = None
    mime_type: str | None = None
    file_size: Annotated[int, Meta(ge=0, le=2**53)] | None = None


def attachments_of(message: dict[str, Any]) -> tuple[Attachment, ...]:
    """It raises `ValidationError` for a malformed file."""
    for name, kind in _FILES.items():
        if message.get(name) is not None:
            file = msgspec.convert(message[name], _File)
            if kind == "file" and file.mime_type in IMAGE_TYPES:  # it is the message's `image`
                return ()
            media_type = (file.mime_type or "")[:128]
            return (Attachment(kind, file.file_name or "", media_type, file.file_size or 0, file.file_id),)
    return tuple(Attachment(name) for name in _OTHERS if message.get(name) is not None)
