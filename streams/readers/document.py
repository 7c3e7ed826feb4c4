"""Streams the records out of a JSON document of any size, each with the line on which it starts."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import partial
from typing import IO, Any

import ijson

from reticent.schemas.codec import dead_letter
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers.base import rewind

Place = tuple[str, ...]  # the keys that lead to a value; a list's member is "item"
Token = tuple[int, str, Any]
Head = dict[str, Any]

MAX_DEPTH = 200
_MAX_TOKEN_BYTES = 16 * MAX_RECORD_BYTES
_PIECE_BYTES = 256 * 1024
_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")


class BrokenDocument(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{cause}; the rest of the file cannot be read")
        self.line = line

    def as_record(self) -> tuple[int, DeadLetter]:
        return self.line, dead_letter(b"", str(self))


def walk(file: IO[bytes], records: Collection[Place] = ()) -> Iterator[tuple[int, Place, str, Any]]:
    """Each token with its line and place. A value at one of the places in `records` comes whole, as a `record`."""
    tokens = _tokens(file)
    keys: list[str] = []
    for line, kind, value in tokens:
        if kind == "map_key":
            keys[-1] = value
        elif kind in _CLOSING:
            keys.pop()
            yield line, tuple(keys), kind, None
        elif (place := tuple(keys)) in records:
            yield line, place, "record", _build(kind, value, tokens)
        else:
            yield line, place, kind, value
            if kind in _OPENING:
                keys.append("item")
            if len(keys) > MAX_DEPTH:
                raise BrokenDocument(line, f"it is nested over {MAX_DEPTH} levels deep")


def records(file: IO[bytes], place: Place) -> Iterator[tuple[int, Any]]:
    """The values at a place. One that cannot be read comes as a dead letter."""
    try:
        yield from ((line, value) for line, _, kind, value in walk(file, [place]) if kind == "record")
    except BrokenDocument as error:
        yield error.as_record()


def messages(file: IO[bytes], chats: Collection[Place], wanted: Collection[str]) -> Iterator[tuple[int, Head, Any]]:
    """Each member of a chat's `messages`, with the `wanted` fields of that chat under their dotted names."""
    complete: list[Head] = []
    heads: list[Head] = []
    for line, message in _fill(heads, file, chats, wanted):
        if not complete and heads and len(heads[-1]) < len(wanted):
            # A tool that sorts keys puts some of them after the messages, so they take a pass of their own.
            position = file.tell()
            for _ in _fill(complete, file, chats, wanted):
                pass
            file.seek(position)
        yield line, (complete or heads)[len(heads) - 1] if heads else {}, message


def _fill(
    heads: list[Head], file: IO[bytes], chats: Collection[Place], wanted: Collection[str]
) -> Iterator[tuple[int, Any]]:
    fields = {(*chat, *name.split(".")): name for chat in chats for name in wanted}
    try:
        for line, place, kind, value in walk(file, {(*chat, "messages", "item") for chat in chats}):
            if kind == "record":
                yield line, value
            elif kind == "start_map" and place in chats:
                heads.append({})
            elif place in fields:
                heads[-1][fields[place]] = value
    except BrokenDocument as error:
        yield error.as_record()


def _build(kind: str, value: Any, tokens: Iterator[Token]) -> Any:
    builder = ijson.ObjectBuilder()
    depth = size = 0
    fault = ""
    while True:
        size += len(value.encode()) + 2 if isinstance(value, str) else 1
        depth += (kind in _OPENING) - (kind in _CLOSING)
        if size > MAX_RECORD_BYTES:
            fault = fault or "the record is over 1 MiB"
        elif depth > MAX_DEPTH:
            fault = fault or f"the record is nested over {MAX_DEPTH} levels deep"
        if not fault:
            builder.event(kind, float(value) if type(value) is Decimal else value)
        if not depth:
            return dead_letter(b"", fault) if fault else builder.value
        _, kind, value = next(tokens)


def _tokens(file: IO[bytes]) -> Iterator[Token]:
    """The parser is fed a line at a time, since it keeps no count of lines itself."""
    rewind(file)
    found = ijson.sendable_list()
    parser = ijson.basic_parse_coro(found, multiple_values=True)
    line, unparsed = 1, 0
    try:
        for piece in iter(partial(file.readline, _PIECE_BYTES), b""):
            parser.send(piece)
            unparsed = 0 if found else unparsed + len(piece)
            if unparsed > _MAX_TOKEN_BYTES:
                raise BrokenDocument(line, "one value is over 16 MiB")
            for kind, value in found:
                yield line, kind, value
            found.clear()
            line += piece.endswith(b"\n")
        parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        yield from ((line, kind, value) for kind, value in found)
        raise BrokenDocument(line, f"not valid JSON: {_first_line(error)}") from None
    yield from ((line, kind, value) for kind, value in found)


def _first_line(error: Exception) -> str:
    raw = next(iter(error.args), "")
    said = raw.decode(errors="replace") if isinstance(raw, bytes) else str(error)
    return said.partition("\n")[0].rstrip(".")
