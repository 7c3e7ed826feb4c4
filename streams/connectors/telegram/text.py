"""The words of a Telegram message, with the spans that routing must not read as a call."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

VERBATIM = frozenset(
    {"code", "pre", "url", "email", "email_address", "blockquote", "expandable_blockquote", "pullquote"}
)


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
    url: str | None = None


class Words(NamedTuple):
    text: str
    verbatim: tuple[tuple[int, int], ...] = ()
    mentions: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # the addresses behind its words


def from_entities(text: str, entities: list[Entity]) -> Words:
    spans = [(entity.offset, entity.offset + entity.length) for entity in entities if entity.type in VERBATIM]
    if spans:
        # Telegram counts UTF-16 units, in which a character beyond the first plane takes two.
        wide = [index for index, character in enumerate(text) if character > "\uffff"]
        units = [index + before for before, index in enumerate(wide)]
        spans = [(start - bisect_left(units, start), end - bisect_left(units, end)) for start, end in spans]
    inside = tuple((start, min(end, len(text))) for start, end in spans if 0 <= start < min(end, len(text)))
    mentions = tuple(str(entity.user.id) for entity in entities if entity.user)
    return Words(text, inside, mentions, tuple(entity.url for entity in entities if entity.url))


def joined(parts: Iterable[Words], separator: str = "") -> Words:
    """One text of the parts that have any."""
    texts: list[str] = []
    verbatim: list[tuple[int, int]] = []
    mentions: list[str] = []
    links: list[str] = []
    size = 0
    for part in parts:
        mentions += part.mentions
        links += part.links
        if part.text:
            texts.append(part.text)
            verbatim += [(size + start, size + end) for start, end in part.verbatim]
            size += len(part.text) + len(separator)
    return Words(separator.join(texts), tuple(verbatim), tuple(mentions), tuple(links))
