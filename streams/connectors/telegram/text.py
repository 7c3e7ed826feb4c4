"""The words of a Telegram message, with the spans that routing must not read as a call."""

from bisect import bisect_left
from typing import Any, NamedTuple

from msgspec import Struct

VERBATIM = frozenset(
    {"code", "pre", "url", "email", "email_address", "blockquote", "expandable_blockquote", "pullquote"}
)
_RICH_CONTENT = ("summary", "text", "alternative_text", "expression", "blocks", "items", "cells", "caption", "credit")
_RICH_LINES = frozenset({"blocks", "items", "cells"})


class User(Struct):
    id: int
    first_name: str = ""
    last_name: str | None = None
    username: str | None = None
    is_bot: bool = False


class Entity(Struct):
    type: str
    offset: int
    length: int
    user: User | None = None


class Words(NamedTuple):
    text: str
    verbatim: tuple[tuple[int, int], ...] = ()
    mentions: tuple[str, ...] = ()


def from_entities(text: str, entities: list[Entity]) -> Words:
    spans = [(entity.offset, entity.offset + entity.length) for entity in entities if entity.type in VERBATIM]
    if spans:
        # Telegram counts UTF-16 units, in which a character beyond the first plane takes two.
        wide = [index for index, character in enumerate(text) if character > "\uffff"]
        units = [index + before for before, index in enumerate(wide)]
        spans = [(start - bisect_left(units, start), end - bisect_left(units, end)) for start, end in spans]
    return Words(text, tuple(spans), tuple(str(entity.user.id) for entity in entities if entity.user))


def from_rich_message(message: dict[str, Any]) -> Words:
    """Any tree of blocks as lines of text. It goes by field names, so that a new kind of block needs no code."""
    pieces: list[str] = []
    verbatim: list[tuple[int, int]] = []
    mentions: list[str] = []
    size = 0

    def walk(node: Any, separator: str = "") -> None:
        nonlocal size
        if isinstance(node, str):
            pieces.append(node)
            size += len(node)
        elif isinstance(node, list):
            for index, child in enumerate(node):
                walk(separator if index else "")
                walk(child, " | " if separator else "")  # a list within lines is a table's row
        elif isinstance(node, dict):
            start = size
            for name in _RICH_CONTENT:
                if node.get(name):
                    walk("\n" if size > start else "")
                    walk(node[name], "\n" if name in _RICH_LINES else "")
            if str(node.get("type")) in VERBATIM:
                verbatim.append((start, size))
            if isinstance(node.get("user"), dict) and isinstance(node["user"].get("id"), int):
                mentions.append(str(node["user"]["id"]))

    walk(message)
    return Words("".join(pieces), tuple(verbatim), tuple(mentions))
