"""Recognises a file's format by its content."""

import re
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO

from reticent.schemas.errors import ReticentError
from reticent.streams.readers import bot_api, discord, events, irc, telegram_desktop
from reticent.streams.readers.base import Reader, numbered_lines, rewind
from reticent.streams.readers.document import BrokenDocument, Place, walk
from reticent.streams.readers.telegram_html import page

_HEAD_BYTES = 256 * 1024
_HEAD_LINES = 500
_DESKTOP_PLACES = {("messages",), ("chats", "list"), ("left_chats",), ("personal_information",)}
_DECISION_PLACES = {("action",), ("layer",), ("reason",), ("pseudo_markers",)}
_EVENT_KEYS = {"type", "chat", "ts"}
_LINK = re.compile(rb"\d+\s+\d+\s+-\s*")
_PAPERWORK = re.compile(r"licen[cs]e|readme", re.IGNORECASE)


class UnknownFormat(ReticentError):
    """The file is no chat log that we can read."""


class NoChat(UnknownFormat):
    """The file is of a kind that travels with chat logs, and holds no chat."""


def recognise(file: IO[bytes], path: Path) -> Reader:
    lines = [line[:200] + line[200:][-200:] for _, line in islice(numbered_lines(file), _HEAD_LINES)]
    if not lines:
        return events.read_lines
    rewind(file)
    head = file.read(_HEAD_BYTES)
    if page.is_chat_page(head):
        return page.read
    places = _first_places(head)
    if places >= _DECISION_PLACES:
        raise UnknownFormat(
            f"{path} holds decisions; a replay needs the events, as `reticent export events` gives them"
        )
    if places & {("guild",), ("channel", "id")}:
        return discord.read
    if places & _DESKTOP_PLACES:
        return telegram_desktop.read
    if places >= {("ok",)} or places >= {("result", "item")}:
        return partial(bot_api.read_document, ("result", "item"))
    if reader := _records_reader([line.strip() for line in lines], places, file):
        return reader
    if any(map(irc.is_log_line, lines)):
        return irc.read
    raise _refusal(lines, path)


def platform_format(reader: Reader) -> str:
    """The name of the platform's export that this reader reads. It is empty for events and IRC logs."""
    names: dict[object, str] = {
        telegram_desktop.read: "telegram_desktop",
        page.read: "telegram_html",
        bot_api.read_lines: "bot_api",
        bot_api.read_document: "bot_api",
        discord.read: "discord",
    }
    return names.get(reader.func if isinstance(reader, partial) else reader, "")


def _records_reader(lines: list[bytes], places: set[Place], file: IO[bytes]) -> Reader | None:
    """Events and updates come one a line, as a list, or as one indented object after another."""
    place = ("item",) if lines[0].startswith(b"[") else ()
    keys = {found[len(place)] for found in places if len(found) == len(place) + 1}
    reader = bot_api.read_document if _is_update(keys) else events.read_document
    has_records = bool(_is_update(keys) or keys & _EVENT_KEYS or re.fullmatch(rb"\[\s*\]", b"".join(lines)))
    is_document = lines[0] == b"{" or bool(place and has_records)
    if not is_document and any(line.startswith(b"{") and line.endswith(b"}") for line in lines):
        return bot_api.read_lines if _lines_are_updates(file) else events.read_lines
    return partial(reader, place) if has_records else None


def _lines_are_updates(file: IO[bytes]) -> bool:
    for _, line in islice(numbered_lines(file), _HEAD_LINES):
        keys = {place[0] for place in _first_places(line[:_HEAD_BYTES]) if place}
        if _is_update(keys) or keys & _EVENT_KEYS:
            return _is_update(keys)
    return False


def _is_update(keys: set[str]) -> bool:
    return "update_id" in keys or bool(keys & {"message", "edited_message"} and not keys & _EVENT_KEYS)


def _first_places(head: bytes) -> set[Place]:
    """The upper levels of the first JSON value, as far as it can be read."""
    places = set()
    with suppress(BrokenDocument):
        for _, place, kind, _ in walk(BytesIO(head)):
            if not place and not kind.startswith("start"):
                break
            places.add(place[:2])
    return places


def _refusal(lines: list[bytes], path: Path) -> UnknownFormat:
    if all(map(_LINK.fullmatch, lines)):
        return NoChat(f"{path} holds reply links between the lines of a log, and no chat")
    if _PAPERWORK.match(path.name):
        return NoChat(f"{path} holds no chat")
    if b"\0" in lines[0]:
        return UnknownFormat(f"{path} is not UTF-8 text: unpack it if it is an archive, or save it as UTF-8")
    if lines[0].lower().startswith((b"<!doctype html", b"<html")):
        return UnknownFormat(
            f"{path} is an HTML page, but no chat of Telegram Desktop's: export the chat again, as JSON"
        )
    if any(line.strip() == b"{" for line in lines[1:5]):
        return UnknownFormat(f"{path} looks like JSON, but starts with something else: remove the lines above its {{")
    if any(re.match(rb"<[^\s>/]+> ", line) for line in lines):
        return UnknownFormat(f"{path} looks like an IRC log, but its lines do not start with a time such as [12:34]")
    return UnknownFormat(
        f"{path} is not a chat log that Reticent reads: its own events, a Telegram Desktop export, "
        "DiscordChatExporter's JSON, Bot API updates, or an IRC log"
    )
