"""One message's element as an event."""

import re
from typing import NamedTuple

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.streams.readers.base import ReadContext
from reticent.streams.readers.telegram_html.elements import Element, classes, find, words_of

_ID = re.compile(r"message(-?\d{1,20})")
_PARENT = re.compile(r"go_to_message(-?\d{1,20})")
_TIME = re.compile(r"\s*(\d\d?)\.(\d\d?)\.(\d{4})\s+(\d\d?)(:\d\d(?::\d\d)?)(?:\s*UTC([+-]\d\d:?\d\d)?)?\s*")
_VIA_BOT = re.compile(r" via @\w+$")
# The kind of an attachment, by its element's class.
_MEDIA = {
    **{"photo_wrap": "image", "media_photo": "image", "sticker_wrap": "sticker", "media_file": "file"},
    **{"video_file_wrap": "video", "animated_wrap": "video", "media_video": "video"},
    **{"media_voice_message": "voice", "media_audio_file": "audio", "media_todo_list": "checklist"},
    **dict.fromkeys(("media_location", "media_live_location", "media_venue"), "location"),
    **{f"media_{kind}": kind for kind in ("poll", "contact", "game", "invoice", "call", "giveaway")},
}
_SIZE = re.compile(r"(?<![\d.])(\d{1,6}(?:\.\d{1,3})?) ([KM]?B)$")
_UNITS = {"B": 1, "KB": 1024, "MB": 1024**2}
_PARTS = {"date", "from_name", "forwarded", "reply_to", "media_wrap", "text"}
_DECORATION = {"userpic_wrap", "signature", "reactions", "bot_buttons_table"}
_LAYOUT = {"media", "clearfix", "pull_left", "pull_right", "block_link", "details"}


class _Media(NamedTuple):
    kind: str
    path: str = ""
    name: str = ""
    size: int = 0
    label: str = ""  # stands for the text of a message that has none


def to_message(element: Element, chat: str, context: ReadContext) -> Event:
    parts = _parts(find(element, "body"), context)
    if "from_name" in parts:  # a message that is joined to the one above names no author
        context.last_authors[chat] = _author(parts["from_name"])
    if is_forward := "forwarded" in parts:
        parts = _parts(parts["forwarded"], context) | parts
    if not (number := _ID.fullmatch(element.get("id", ""))):
        raise BadRecord("the message has no id")
    author = context.last_authors.get(chat, chat)
    words = words_of(parts.get("text"))
    wraps = [wrap for wrap in element.iter("div") if "media_wrap" in classes(wrap)]
    media = [one for wrap in wraps if (one := _media(wrap, context))]
    fields = {
        "chat": chat,
        "id": number[1],
        "ts": _time(parts.get("date")),
        "author": {"id": author, "name": author},
        "text": words.text or next((one.label for one in media), ""),
        "verbatim": words.verbatim,
        "links": words.links,
        "reply_to": _parent(parts.get("reply_to")),
        "image": next((one.path[:256] or "photo" for one in media if one.kind == "image"), None),
        "attachments": [
            {"kind": one.kind, "name": one.name, "size": one.size}
            for one in media
            if one.kind not in ("image", "emoji")
        ],
        "forwarded": is_forward,
    }
    return context.exported_message(fields)


def _parts(body: Element | None, context: ReadContext) -> dict[str, Element]:
    """The children of a message's body, by what they hold."""
    parts: dict[str, Element] = {}
    for child in () if body is None else body:
        names = classes(child)
        if _DECORATION.isdisjoint(names):
            if part := next((name for name in names if name in _PARTS), None):
                parts.setdefault(part, child)
            else:
                context.count_unknown(_kind_name(child))
    return parts


def _author(element: Element) -> str:
    """The export has no user ids, so the name is the id."""
    return _VIA_BOT.sub("", " ".join((element.text or words_of(element).text).split()))[:128] or "Deleted Account"


def _time(element: Element | None) -> str:
    """In ISO 8601. Old exports give the exporter's local time with no zone."""
    title = "" if element is None else element.get("title", "")
    if not (found := _TIME.fullmatch(title)):
        raise BadRecord(f"the message's time is {title[:40]!r}, and not like '31.12.2025 23:59:00 UTC+03:00'")
    day, month, year, hour, rest, zone = found.groups("")
    return f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{zone}"


def _parent(element: Element | None) -> str | None:
    """A reply to a message of another chat has no link."""
    links = () if element is None else element.iter("a")
    return next((found[1] for link in links if (found := _PARENT.search(link.get("href", "")))), None)


def _media(wrap: Element, context: ReadContext) -> _Media | None:
    element = next(iter(wrap), wrap)
    kind = next((_MEDIA[name] for name in classes(element) if name in _MEDIA), None)
    if kind is None:
        context.count_unknown(_kind_name(element))
        return None
    title, status, question = (words_of(find(element, name)).text for name in ("title", "status", "question"))
    if kind == "image" and title == "Sticker":  # one with no picture shows its emoji, and then its size
        emoji = status.partition(",")[0]
        return _Media("sticker") if emoji.isascii() else _Media("emoji", label=emoji)
    path, size = element.get("href", ""), _SIZE.search(status)
    name = title if kind == "file" else path.rpartition("/")[2] if kind in ("voice", "audio", "video") else ""
    return _Media(kind, path, name, round(float(size[1]) * _UNITS[size[2]]) if size else 0, question)


def _kind_name(element: Element) -> str:
    return next((name for name in classes(element) if name not in _LAYOUT), str(element.tag))
