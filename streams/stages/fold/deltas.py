"""How a chat's state is stored: a whole state now and then, and a delta for each commit in between.

    chat:KEY        a header, and the encoded state
    delta:KEY:N     the next encoded state, as LZ4 compresses it with the one before as its dictionary, and its CRC

A delta is between bytes. It knows nothing of the state's fields or of the fold, so any later engine gets back exactly
what was stored. It holds words of earlier states, so an erasure must write the whole state.
"""

from collections.abc import Callable
from zlib import crc32

import lz4.block
from msgspec import Struct

from reticent.streams.log import Rows

CHAT, DELTA = "chat:", "delta:"
MAX_DELTAS = 20  # more would save few bytes, and make a recovery longer
# No MessagePack starts with C1, so a release that knows no deltas refuses the row. The second byte is a version.
_MARK = b"\xc1\x01"
_CRC_BYTES = 4


class Saved(Struct, frozen=True, gc=False):
    """What a chat's rows add up to."""

    encoded: bytes
    deltas: int = 0  # since the last whole state


def read(get: Callable[[str], bytes | None], key: str) -> Saved | None:
    """Raises ValueError if the rows are damaged."""
    row = get(CHAT + key)
    whole = Saved(b"") if row is None else of_whole(row)
    deltas: list[bytes] = []
    while (delta := get(_name(key, whole.deltas + len(deltas) + 1))) is not None:
        deltas.append(delta)
    if get(CHAT + key) != row:  # another thread or process has replaced the deltas by a whole state
        return read(get, key)
    if row is None:
        if deltas:
            raise ValueError("it has deltas and no whole state")
        return None
    return Saved(_apply(deltas, whole.encoded), whole.deltas + len(deltas)) if deltas else whole


def write(rows: Rows, key: str, before: Saved | None, encoded: bytes, *, whole: bool = False) -> Saved:
    """Add to `rows` what turns the saved state into this one."""
    if before and not whole:
        if encoded == before.encoded:
            return before
        if before.deltas < MAX_DELTAS:
            delta = _crc(encoded) + lz4.block.compress(encoded, dict=before.encoded)
            if len(delta) < len(encoded) / 2:
                rows[_name(key, before.deltas + 1)] = delta
                return Saved(encoded, before.deltas + 1)
    saved = Saved(encoded)
    rows[CHAT + key] = as_whole(saved)
    for number in range(before.deltas if before else 0):
        rows[_name(key, number + 1)] = None
    return saved


def as_whole(saved: Saved) -> bytes:
    """One row that stands for all the chat's rows. Its header says how many deltas it includes, so the next fits it."""
    return _MARK + bytes([saved.deltas]) + saved.encoded


def of_whole(row: bytes) -> Saved:
    if row.startswith(_MARK) and len(row) > len(_MARK):
        return Saved(row[len(_MARK) + 1 :], row[len(_MARK)])
    return Saved(row, MAX_DELTAS)  # an older release wrote it, so no delta belongs to it and none may follow it


def names_of(key: str) -> list[str]:
    """Of all the rows that the chat may have."""
    return [CHAT + key, *(_name(key, number) for number in range(1, MAX_DELTAS + 1))]


def chat_of(name: str) -> str:
    """The key of the chat that has a row of this name."""
    return name.removeprefix(CHAT) if name.startswith(CHAT) else name.removeprefix(DELTA).rpartition(":")[0]


def _name(key: str, number: int) -> str:
    return f"{DELTA}{key}:{number}"


def _crc(encoded: bytes) -> bytes:
    return crc32(encoded).to_bytes(_CRC_BYTES)


def _apply(deltas: list[bytes], encoded: bytes) -> bytes:
    try:
        for delta in deltas:
            encoded = lz4.block.decompress(delta[_CRC_BYTES:], dict=encoded)
    except lz4.block.LZ4BlockError:
        raise ValueError("a delta is unreadable") from None
    if not deltas[-1].startswith(_crc(encoded)):
        raise ValueError("its deltas do not add up")
    return encoded
