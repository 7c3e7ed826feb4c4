"""Our own events: JSON Lines, or the same records as a JSON document."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from reticent.schemas.codec import dead_letter, decode_event, to_event
from reticent.schemas.errors import BadRecord
from reticent.streams.readers.base import Numbered, Reading, converted, numbered_lines
from reticent.streams.readers.document import Place, records


def read_lines(file: IO[bytes], path: Path, reading: Reading) -> Iterator[Numbered]:
    for number, line in numbered_lines(file):
        try:
            yield number, decode_event(line)
        except BadRecord as error:
            yield number, dead_letter(line, str(error))


def read_document(place: Place, file: IO[bytes], path: Path, reading: Reading) -> Iterator[Numbered]:
    for number, record in records(file, place):
        yield from converted(number, record, lambda fields: [to_event(fields)])
