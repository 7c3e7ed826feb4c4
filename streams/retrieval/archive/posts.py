"""What the archive keeps of a message and of a chat, and the terms by which a message is found."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from reticent.schemas.events import Attachment, Polarity
from reticent.schemas.fields import Overrides
from reticent.schemas.state import Line, RecentIds
from reticent.streams.retrieval.search import Word, terms_of, words_of

BY_THE_BOT: Word = ("@",)  # the term of all its messages


class Quoted(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a message repeats of its parent, and so loses when that is erased."""

    author: str = ""
    selection: str = ""
    text: str = ""  # like the attachments, only for a parent that the archive lacks
    attachments: tuple[Attachment, ...] = ()


class Voiced(msgspec.Struct, frozen=True):
    """An opinion that an insight found in a post."""

    entity: str
    words: str
    polarity: Polarity
    insight: str
    named_in: str  # the message that names the entity, which may be this one


class Post(msgspec.Struct, frozen=True, omit_defaults=True):
    """A whole message. A reply of the bot is one post, in however many parts it went out."""

    line: Line
    other_ids: tuple[str, ...] = ()  # of a reply's further parts, and of its action
    previous: str = ""  # the id of the message before it in its thread
    username: str = ""
    attachments: tuple[Attachment, ...] = ()
    links: tuple[str, ...] = ()
    transcript: str | None = None
    quoted: Quoted | None = None
    opinions: tuple[Voiced, ...] = ()

    @property
    def words(self) -> str:
        return " ".join([self.line.text, self.transcript or "", *self.links, *(each.name for each in self.attachments)])

    @property
    def terms(self) -> list[str]:
        line = self.line
        named = [BY_THE_BOT] if line.own else map(as_name, words_of(f"{line.name} {self.username}"))
        judged = [as_entity(word) for opinion in self.opinions for word in words_of(opinion.entity)]
        sources = [source_term(id) for opinion in self.opinions for id in (opinion.insight, opinion.named_in)]
        marks = (author_term(line.author), *named, *judged, *sources)
        return [*terms_of(self.words), *(stem for word in marks for stem in word)]


class Details(msgspec.Struct, frozen=True, omit_defaults=True):
    source: str
    chat: str
    overrides: Overrides = {}
    title: str = ""
    topics: dict[str, str] = {}  # by thread
    receipts: RecentIds = b""  # as the fold keeps them


class Row(NamedTuple):
    place: int
    post: Post


def shown(post: Post) -> Line:
    """A post as a line of the prompt."""
    links = f"(links: {' '.join(post.links)})" if post.links else ""
    text = " ".join(filter(None, [post.line.text, post.transcript, links]))
    attachment = f"{post.line.attachment}, transcribed" if post.transcript else post.line.attachment
    size = len(text) + post.line.size - len(post.line.text)
    return replace(post.line, text=text, size=size, attachment=attachment)


def as_name(word: Word) -> Word:
    """The word as the name of a message's author, and not as a part of its text."""
    return tuple(f"@{stem}" for stem in word)


def as_entity(word: Word) -> Word:
    """The word as a part of the thing that a message judges."""
    return tuple(f"{stem}@" for stem in word)


def source_term(id: str) -> Word:
    """The term of the posts whose opinions rest on this insight or message."""
    return (f"@{id.encode().hex()}@",)


def author_term(author: str) -> Word:
    """The term of a person's messages, and of the bot's replies to them."""
    return (f"@@{author.encode().hex()}",)
