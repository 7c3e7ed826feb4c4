"""What a prompt's text is written from. The fold gives what the chat's state holds, and gathering adds the rest."""

from msgspec import Struct

from reticent.schemas.events import Polarity
from reticent.schemas.state import Fact, Line, Referent


class Document(Struct, frozen=True, omit_defaults=True, gc=False):
    """Text from outside the chat. Without `text`, it only tells the model what cannot be read."""

    kind: str  # `link`, `passage`, or an attachment's kind
    name: str = ""
    text: str = ""
    note: str = ""  # in fixed words: what was left unread or, without `text`, why
    covers: bool = False  # a passage that clearly holds what was asked


class Remark(Struct, frozen=True, gc=False):
    """What someone said of a thing, as an insight read it."""

    line: Line  # its text is only the words of the opinion
    entity: str
    polarity: Polarity
    naming: Line  # the message that names the entity, without its text


class Material(Struct, frozen=True, omit_defaults=True, gc=False):
    """A prompt carries it, so that its text can be written again without what has been erased since."""

    asked: tuple[Line, ...]
    parent: Line | None = None
    background: tuple[Line, ...] = ()
    facts: tuple[Fact, ...] = ()
    referents: tuple[Referent, ...] = ()
    gaps: tuple[str, ...] = ()  # the ids of the background lines before which messages are left out
    root: Line | None = None  # the first message of the thread
    quote: str = ""
    title: str = ""
    topic: str = ""
    documents: tuple[Document, ...] = ()  # the files and pages that the target is about
    passages: tuple[Document, ...] = ()
    remarks: tuple[Remark, ...] = ()  # on the things that the target names

    @property
    def lines(self) -> tuple[Line, ...]:
        return (*self.asked, *filter(None, [self.parent, self.root]), *self.background)


class Scope(Struct, frozen=True, omit_defaults=True, gc=False):
    """How far gathering may go, by the chat's settings."""

    tokens: int
    max_age_seconds: float
    searches: bool = False  # otherwise the archive only completes the lines that the fold chose
    opens_links: bool = False
