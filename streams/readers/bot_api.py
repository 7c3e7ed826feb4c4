"""Telegram Bot API updates: one, a list, `getUpdates` replies, or JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from reticent.schemas.codec import dead_letter, decode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Edit, Message
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.connectors.telegram.updates import to_events
from reticent.streams.readers.base import Numbered, ReadContext, converted, numbered_lines
from reticent.streams.readers.document import Place, records


def read_lines(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    return _read(((number, _parse(line)) for number, line in numbered_lines(file)), context)


def read_document(place: Place, file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    return _read(records(file, place), context)


def _read(updates: Iterable[tuple[int, Any]], context: ReadContext) -> Iterator[Numbered]:
    posts: dict[str, list[int]] = {}

    def convert(update: Any) -> list[Message | Edit]:
        if isinstance(update, dict) and ("type" in update or "message_id" in update):
            raise BadRecord("not a Telegram update, as the file's first record is")
        events = to_events(update, aliases=context.aliases, on_unknown=context.count_unknown, posts=posts)
        if events and isinstance(events[0], Message):
            _take_names(update["message"], events[0], context)
        return events

    for number, update in updates:
        yield from converted(number, update, convert)


def _take_names(fields: dict[str, Any], message: Message, context: ReadContext) -> None:
    """A bot never receives its own messages, so it shows in its updates only as the parent of a reply."""
    if message.chat_title:
        context.titles[message.chat] = message.chat_title
    parent = (fields.get("reply_to_message") or {}).get("from") or {}
    if parent.get("is_bot") and str(parent["id"]) == message.reply_to_author:
        bot = Author(str(parent["id"]), parent.get("first_name", ""), parent.get("username") or "", is_bot=True)
        context.quoted_bots[bot] = None


def _parse(line: bytes) -> Any:
    if len(line) > MAX_RECORD_BYTES:
        return dead_letter(line, "the record is over 1 MiB")
    try:
        return decode(line, dict)
    except BadRecord as error:
        return dead_letter(line, f"not a JSON object: {error}")
