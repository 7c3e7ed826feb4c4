"""Bounded lists of ids that are only ever asked whether they hold one.

They keep checksums, side by side in bytes: as strings, a chat's 256 message ids would outweigh all its other state.
"""

from hashlib import blake2b

from reticent.schemas.state import RecentIds

CHECKSUM_BYTES = 6


def checksum(id: str) -> bytes:
    return blake2b(id.encode(), digest_size=CHECKSUM_BYTES).digest()


def appended(ids: RecentIds, new: bytes, limit: int) -> RecentIds:
    return (ids + new)[-limit * CHECKSUM_BYTES :]


def oldest(ids: RecentIds) -> bytes:
    return ids[:CHECKSUM_BYTES]


def each_of(ids: RecentIds) -> list[bytes]:
    return [ids[start : start + CHECKSUM_BYTES] for start in range(0, len(ids), CHECKSUM_BYTES)]
