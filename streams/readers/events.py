"""Our own events: JSON Lines, or the same records as a JSON document."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from reticent.schemas.codec import dead_letter, decode_event, to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers.base import Numbered, ReadContext, converted, numbered_lines
from reticent.streams.readers.document import Place, records


def event_or_letter(raw: bytes) -> Event | DeadLetter:
    try:
        return decode_event(raw)
    except BadRecord as error:
        return dead_letter(raw, str(error))


def read_lines(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    return ((number, event_or_letter(line)) for number, line in numbered_lines(file))


def read_document(place: Place, file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    for number, record in records(file, place):
        yield from converted(number, record, lambda fields: [to_event(fields)])
