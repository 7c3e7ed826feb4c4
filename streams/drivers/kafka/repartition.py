"""Finds the chat that an event really belongs to, whatever key and partition its producer gave it."""

import msgspec

from reticent.schemas.codec import decode_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.fields import MAX_RECORD_BYTES, ChatRecord, chat_key


class _Address(msgspec.Struct, gc=False):
    chat: str | None = None
    source: str = ""


_peek = msgspec.json.Decoder(_Address).decode


def true_key(event: bytes) -> str:
    """Empty for a configuration or an unreadable record, which stay in the partition where they are."""
    if len(event) > MAX_RECORD_BYTES:
        return ""
    try:
        address = _peek(event)
    except (ValueError, RecursionError):
        return _key_of_other_spelling(event)
    key = chat_key(address.source, address.chat) if address.chat else ""
    return key if len(key) < 300 else ""


def _key_of_other_spelling(event: bytes) -> str:
    try:
        decoded = decode_event(event)
    except BadRecord:
        return ""
    return decoded.key if isinstance(decoded, ChatRecord) else ""


def key_text(key: bytes | None) -> str:
    return key[:1200].decode(errors="replace") if key else ""
