"""Remembers which deployment settings the bot last started with, to tell which changes wait for a restart."""

from hashlib import blake2b
from pathlib import Path

from reticent.schemas import overrides
from reticent.schemas.codec import decode, encode
from reticent.schemas.deployment import Deployment
from reticent.streams.log import Log

_NOTE = "settings:started"


async def note_start(log: Log, deployment: Deployment) -> None:
    await log.note(_NOTE, encode(_checksums(deployment)))


async def changed_since_start(log: Log, deployment: Deployment) -> list[str] | None:
    """The keys that differ, or None when no start is on record."""
    if not (noted := await log.recall(_NOTE)):
        return None
    started = decode(noted, dict[str, str])
    return [key for key, checksum in _checksums(deployment).items() if started.get(key, checksum) != checksum]


def _checksums(deployment: Deployment) -> dict[str, str]:
    """Addresses and paths are never stored, and these are too short to give one away."""
    values = dict(overrides.items(deployment))
    # A file's relative paths are spelled from wherever the command was run.
    values |= {
        key: str(Path(value).resolve()) for key, value in values.items() if key.endswith(("path", "_file")) and value
    }
    return {key: blake2b(encode(value), digest_size=3).hexdigest() for key, value in values.items()}
