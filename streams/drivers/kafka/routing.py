"""Finds the chat that an event belongs to, whatever key and partition its producer gave it."""

import msgspec

from reticent.schemas.codec import decode_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.fields import MAX_RECORD_BYTES, ChatRecord, chat_key

MAX_KEY_CHARACTERS = 300  # over a source and an id at their longest


class _Address(msgspec.Struct, gc=False):
    chat: str | None = None
    source: str = ""


_peek = msgspec.json.Decoder(_Address).decode


def chat_key_of(event: bytes) -> str:
    """Empty for a configuration or an unreadable record, which stay in the partition where they are."""
    if len(event) > MAX_RECORD_BYTES:
        return ""
    try:
        address = _peek(event)
    except (ValueError, RecursionError):
        return _key_by_full_decoding(event)
    key = chat_key(address.source, address.chat) if address.chat else ""
    return key if len(key) < MAX_KEY_CHARACTERS else ""


def _key_by_full_decoding(event: bytes) -> str:
    """For what the quick look refuses and the codec accepts, such as a number as the chat's id."""
    try:
        decoded = decode_event(event)
    except BadRecord:
        return ""
    return decoded.key if isinstance(decoded, ChatRecord) else ""


def key_text(key: bytes | None) -> str:
    return key[:1200].decode(errors="replace") if key else ""
