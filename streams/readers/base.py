"""What the readers share."""

from codecs import BOM_UTF8
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import orjson
from msgspec.structs import replace

from reticent.schemas.codec import dead_letter, to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Event, Message
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter

Numbered = tuple[int, Event | DeadLetter]  # with the line on which it starts, from 1
Note = Callable[[str], None]

MAX_TITLE_CHARACTERS = 1024  # of a chat or its topic, which each of its messages repeats
_PARENTS = 10_000  # how far back a reply finds the author of its parent
_KINDS = 20  # named in a remark
_LINE_BYTES = MAX_RECORD_BYTES + len(b"\r\n")


@dataclass
class ReadContext:
    """One pass over the files of a log: what each file leaves for the next, and for the person who reads the result."""

    note: Note = lambda _: None
    titles: dict[str, str] = field(default_factory=dict)  # of the chats, by id
    quoted_bots: dict[Author, None] = field(default_factory=dict)  # known only from the replies to them
    aliases: dict[str, str] = field(default_factory=dict)  # a renumbered chat's first id
    lines_before: dict[str, int] = field(default_factory=dict)  # of each IRC channel, in the earlier files
    last_authors: dict[str, str] = field(default_factory=dict)  # of each chat of an HTML export
    first_folders: dict[tuple[Path, str], Path] = field(default_factory=dict)  # of each title in an account's export
    authors: OrderedDict[tuple[str, str], str] = field(default_factory=OrderedDict)  # by chat and message
    unknown_kinds: Counter[str] = field(default_factory=Counter)
    unsupported: int = 0  # messages that Telegram Desktop could not export

    def exported_message(self, fields: dict[str, Any]) -> Message:
        """An export links a reply to its parent's id alone. This adds the parent's author, as live intake does."""
        title = self.titles.get(str(fields["chat"]), "")[:MAX_TITLE_CHARACTERS]
        message = cast(Message, to_event({"type": "message", "chat_title": title, **fields}))
        self.authors[message.chat, message.id] = message.author.id
        if len(self.authors) > _PARENTS:
            self.authors.popitem(last=False)
        author = message.reply_to and self.authors.get((message.chat, message.reply_to))
        return replace(message, reply_to_author=author) if author else message

    def count_unknown(self, kind: str) -> None:
        """Count content that no reader knows. Its message is decided by whatever else it has."""
        kind = kind[:40]
        self.unknown_kinds[kind if kind in self.unknown_kinds or len(self.unknown_kinds) < _KINDS else "others"] += 1

    def finish(self) -> None:
        """Say in one line what could not be read."""
        kinds = ", ".join(f"{kind} ×{count:,}" for kind, count in self.unknown_kinds.most_common())
        remarks = [f"content of unknown kinds, whose messages are decided without it: {kinds}"] if kinds else []
        if self.unsupported:
            remarks.append(f"skipped, since the export gives them no author or time: unsupported ×{self.unsupported:,}")
        if remarks:
            self.note("; ".join(remarks))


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
