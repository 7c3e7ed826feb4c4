"""The way from a connector into the log."""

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


class LogIntake:
    """Each source has notes of its own, so a second bot never starts from the first one's cursor."""

    def __init__(self, log: Log, source: str = "", clock: Callable[[], float] = time.time) -> None:
        self._log, self._prefix, self._clock = log, f"{SOURCE_NOTES}{source}:", clock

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

    async def recall(self, name: str) -> bytes | None:
        return await self._log.recall(self._prefix + name)

    async def note(self, name: str, value: bytes | None) -> None:
        await self._log.note(self._prefix + name, value)


def admitted(record: AnyChatEvent | DeadLetter) -> Entry:
    """An event for the events topic, unless it is too large for it."""
    if isinstance(record, DeadLetter):
        return entry("dead", record)
    stored = entry("events", record)
    if len(stored.value) > MAX_RECORD_BYTES:
        return entry("dead", dead_letter(stored.value, "the record is over 1 MiB", key=stored.key))
    return stored
