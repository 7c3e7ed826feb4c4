"""What the readers share."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson

from reticent.schemas.codec import dead_letter
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Event
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter

Numbered = tuple[int, Event | DeadLetter]  # with the line on which it starts, from 1
Note = Callable[[str], None]

_LINE_BYTES = MAX_RECORD_BYTES + len(b"\r\n")


@dataclass
class ReadContext:
    """One pass over the files of a log: what each file leaves for the next, and for the person who reads the result."""

    note: Note = lambda _: None
    titles: dict[str, str] = field(default_factory=dict)  # of the chats, by id
    quoted_bots: dict[Author, None] = field(default_factory=dict)  # known only from the replies to them
    aliases: dict[str, str] = field(default_factory=dict)  # a renumbered chat's first id
    lines_before: dict[str, int] = field(default_factory=dict)  # of each IRC channel, in the earlier files


Reader = Callable[[IO[bytes], Path, ReadContext], Iterator[Numbered]]


def rewind(file: IO[bytes]) -> None:
    """Go to the start of the text, which is after a byte-order mark."""
    file.seek(0)
    if file.read(len(BOM_UTF8)) != BOM_UTF8:
        file.seek(0)


def numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. One that is too long is cut, and stays long enough to be refused."""
    rewind(file)
    pieces = iter(partial(file.readline, _LINE_BYTES), b"")
    for number, line in enumerate(pieces, 1):
        if len(line) == _LINE_BYTES and not line.endswith(b"\n"):
            next((rest for rest in pieces if rest.endswith(b"\n")), None)
            yield number, line
        elif not line.isspace():
            yield number, line.rstrip(b"\r\n")


def converted(number: int, record: Any, convert: Callable[[Any], Iterable[Event]]) -> Iterator[Numbered]:
    """The events of one parsed record, or its dead letter."""
    if isinstance(record, DeadLetter):
        yield number, record
        return
    try:
        for event in convert(record):
            yield number, event
    except BadRecord as error:
        yield number, dead_letter(_spelled(record), str(error))


def _spelled(record: Any) -> bytes:
    try:
        return orjson.dumps(record)
    except orjson.JSONEncodeError:  # an integer beyond 64 bits
        return ascii(record).encode()
