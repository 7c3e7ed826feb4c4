"""A log that can be read in batches, as often as needed: files, the embedded store or a Kafka topic."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from msgspec.structs import replace

from reticent.schemas.events import Author, Event, Message
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers.base import Numbered

BATCH_EVENTS = 2000


class Batch(NamedTuple):
    events: Sequence[Event]
    numbers: Sequence[int]  # each event's line or offset
    bad: Sequence[DeadLetter]
    origin: str  # what comes before a number to say where it is
    done: int = 0  # how much of the source's `size` has been read
    partition: int = 0
    format: str = ""  # of a platform's export, as `formats.platform_format` names it

    @classmethod
    def of(cls, taken: Sequence[Numbered], origin: str, done: int = 0, partition: int = 0) -> Self:
        bad = [replace(letter, where=f"{origin} {number}") for number, letter in taken if type(letter) is DeadLetter]
        good = [pair for pair in taken if type(pair[1]) is not DeadLetter] if bad else taken
        numbers, events = zip(*good, strict=True) if good else ((), ())
        return cls(events, numbers, bad, origin, done, partition)


class Source(ABC):
    def __init__(self) -> None:
        self.titles: dict[str, str] = {}  # of the chats read so far, where the format has them
        self.size = 0  # in bytes; 0 when it is not known

    @abstractmethod
    def batches(self, *, quietly: bool = False) -> Iterator[Batch]:
        """One pass from the start. A quiet one makes no remarks, since another pass will."""

    def authors(self) -> Iterator[Author]:
        """Everyone who wrote a message, with repeats."""
        for batch in self.batches(quietly=True):
            yield from {event.author: None for event in batch.events if type(event) is Message}


class Events(Source):
    """A log that is in memory."""

    def __init__(self, events: Sequence[Event]) -> None:
        super().__init__()
        self._events = events

    def batches(self, *, quietly: bool = False) -> Iterator[Batch]:
        for start in range(0, len(self._events), BATCH_EVENTS):
            events = self._events[start : start + BATCH_EVENTS]
            yield Batch(events, range(start, start + len(events)), (), "event")
