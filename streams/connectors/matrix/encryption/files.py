"""Attachments of encrypted rooms. Each has a key of its own, which travels inside its message."""

from typing import Any

from nio.crypto import decrypt_attachment, encrypt_attachment
from nio.exceptions import EncryptionError

from reticent.streams.connectors.base import Refused


def encrypt_file(content: bytes) -> tuple[bytes, dict[str, Any]]:
    """What to upload, and the message's `file` but for its URL."""
    ciphertext, keys = encrypt_attachment(content)
    return ciphertext, keys


def decrypt_file(ciphertext: bytes, file: dict[str, Any]) -> bytes:
    try:
        return bytes(decrypt_attachment(ciphertext, file["key"]["k"], file["hashes"]["sha256"], file["iv"]))
    except (EncryptionError, AttributeError, LookupError, TypeError, ValueError):
        raise Refused("cannot_decrypt") from None
