"""Tells what somebody said from a service message. The Bot API marks neither: only a message's fields show it."""

import logging
import re
from collections.abc import Callable
from typing import Any

OnUnknown = Callable[[str], None]

_CONTENT = {"text", "rich_message", "caption", "animation", "audio", "checklist", "contact", "dice", "document", "game"}
_CONTENT |= {
    "live_photo",
    "location",
    "paid_media",
    "photo",
    "poll",
    "sticker",
    "story",
    "video",
    "video_note",
    "voice",
}
# What any message may have beside its content.
_ENVELOPE = re.compile(
    r"message_id|date|edit_date|chat|from|via_bot|quote|entities|external_reply|author_signature|direct_messages_topic"
    r"|link_preview_options|suggested_post_info|paid_star_count|receiver_user|venue|show_caption_above_media|(?!migrate).*_id"
    r"|(?:sender|forward|reply|is|has|guest|caption)_.*"
)
# Service messages are mostly named after what has happened, so one that Telegram adds later will likely fit too.
_SERVICE = re.compile(
    r".*_(?:[a-z]+ed|left|set|sent|done|paid|payment|data|gift)|gift|pinned_message|invoice|connected_website"
    r"|(?:new_chat|left_chat|delete_chat|migrate|giveaway|general_forum|video_chat|voice_chat).*"
)

logger = logging.getLogger(__name__)


def is_spoken(fields: dict[str, Any], on_unknown: OnUnknown) -> bool:
    """Content of a kind that is newer than this code counts too, so that its message is still decided."""
    present = [name for name, value in fields.items() if value is not None]
    has_content = not _CONTENT.isdisjoint(present)
    others = [name for name in present if name not in _CONTENT and not _ENVELOPE.fullmatch(name)]
    if any(map(_SERVICE.fullmatch, others)):
        return has_content
    # Beside known content, a new field that is no object is a detail of that content.
    unknown = [name for name in others if not has_content or isinstance(fields[name], dict)]
    if unknown:
        on_unknown(unknown[0])
    return has_content or bool(unknown)


def log_unknown(kind: str) -> None:
    logger.warning("Telegram sent content of the unknown kind %r, so its message is decided without it", kind[:40])
