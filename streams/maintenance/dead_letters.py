"""Lists dead letters, and sends their records again."""

from typing import NamedTuple

from reticent.schemas.codec import dead_letter, decode, decode_event, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import DeadLetter, Prompt, Response, Window
from reticent.streams.log import Entry, Log, Topic, read_row

RETRIED_NOTES = "retried:"
_WORK: dict[Topic, type[Prompt | Response | Window]] = {"prompts": Prompt, "responses": Response, "windows": Window}


class Letter(NamedTuple):
    id: str  # its partition and offset
    content: DeadLetter


def letter_of(id: str, value: bytes) -> Letter:
    return Letter(id, read_row(id, value, DeadLetter) or dead_letter(value, "this letter is damaged"))


async def open_letters(log: Log) -> list[Letter]:
    """Those that have not been sent again."""
    retried = await log.notes(RETRIED_NOTES)
    return [
        letter_of(id, stored.value)
        for stored in log.read("dead")
        if RETRIED_NOTES + (id := f"{stored.partition}-{stored.offset}") not in retried
    ]


async def send_again(log: Log, letter: Letter, corrected: bytes | None = None) -> None:
    """Raises `BadRecord` for a record that would only die again. One that is sent twice is recognised by its id."""
    if corrected is None and letter.content.truncated:
        raise BadRecord("only the start of the record was kept")
    await log.append([_entry(letter.content.topic, letter.content.record.encode() if corrected is None else corrected)])
    await log.note(RETRIED_NOTES + letter.id, b"1")


def _entry(origin: str, raw: bytes) -> Entry:
    for topic, kind in _WORK.items():
        if topic == origin:
            return Entry(topic, decode(raw, kind).key, raw)
    event = decode_event(raw)
    if isinstance(event, Configuration):
        raise BadRecord("a configuration goes in through `reticent settings apply`")
    return Entry("events", event.key, encode(event))
