"""How each platform is doing, kept in the log's notes so that any process can read it."""

import time

from msgspec import Struct

from reticent.schemas.codec import encode
from reticent.streams.log import Log, read_row

REFRESH_SECONDS = 60  # a running intake writes each status at least this often
_NOTES = "platform:"


class PlatformStatus(Struct, frozen=True):
    name: str  # the connector's, as in `telegram`
    source: str  # empty until it has signed in
    problem: str  # what is wrong and what to do about it; empty while it works
    since: float  # when it last began to work or to fail
    ts: float  # when this was written


async def write_status(log: Log, status: PlatformStatus) -> None:
    await log.note(_NOTES + status.name, encode(status))


async def read_statuses(log: Log) -> list[PlatformStatus]:
    """A platform whose intake stopped over three minutes ago is left out."""
    statuses = (read_row(name, raw, PlatformStatus) for name, raw in sorted((await log.notes(_NOTES)).items()))
    return [status for status in statuses if status and time.time() - status.ts < 3 * REFRESH_SECONDS]
