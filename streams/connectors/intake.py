"""The way from a connector into the log."""

import asyncio
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reticent.schemas.codec import dead_letter
from reticent.schemas.events import AnyChatEvent
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter
from reticent.streams.log import Entry, Log, entry
from reticent.streams.monitoring import metrics

SOURCE_NOTES = "source:"


class LogNotes:
    """The notes of one owner: a connector, or an account, so that a second bot never starts from another's cursor."""

    def __init__(self, log: Log, owner: str, namespace: str = SOURCE_NOTES) -> None:
        self._log, self._prefix = log, f"{namespace}{owner}:"

    async def recall(self, name: str) -> bytes | None:
        return await self._log.recall(self._prefix + name)

    async def recall_all(self, prefix: str) -> dict[str, bytes]:
        notes = await self._log.notes(self._prefix + prefix)
        return {name.removeprefix(self._prefix): value for name, value in notes.items()}

    async def note(self, name: str, value: bytes | None) -> None:
        await self._log.note(self._prefix + name, value)


class LogIntake(LogNotes):
    def __init__(self, log: Log, source: str = "", clock: Callable[[], float] = time.time) -> None:
        super().__init__(log, source)
        self._clock = clock

    async def submit(self, records: Sequence[AnyChatEvent | DeadLetter]) -> None:
        now = self._clock()
        entries = [
            admitted(record if isinstance(record, DeadLetter) else replace(record, received_ts=now))
            for record in records
        ]
        if entries:
            await self._log.append(entries)
        dead = sum(stored.topic == "dead" for stored in entries)
        metrics.events_received.inc(len(entries) - dead)
        metrics.dead_letters.labels("events").inc(dead)


async def copy_notes(live: Log, copy: Log) -> None:
    await asyncio.gather(*(copy.note(name, value) for name, value in (await live.notes(SOURCE_NOTES)).items()))


def admitted(record: AnyChatEvent | DeadLetter) -> Entry:
    """An event for the events topic, unless it is too large for it."""
    if isinstance(record, DeadLetter):
        return entry("dead", record)
    stored = entry("events", record)
    if len(stored.value) > MAX_RECORD_BYTES:
        return entry("dead", dead_letter(stored.value, "the record is over 1 MiB", key=stored.key))
    return stored
