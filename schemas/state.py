"""One chat's state.

Every collection in it is immutable, so a shallow copy is a whole copy: the fold works on one and leaves its input as
it was. Records are stored as arrays, so a new field goes last and has a default.
"""

from functools import lru_cache

from msgspec import Struct

from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.schemas.reasons import Reason
from reticent.schemas.talk import Talk

RECENT_LINES = 24


@lru_cache(2**16)
def shared(text: str) -> str:
    """One copy of an author's id or name for all their lines. Unlike `sys.intern`, it lets go of old ones."""
    return text


class Mood(Struct, frozen=True, gc=False):
    """S of the state equations."""

    valence: float
    activation: float
    confidence: float
    tension: float
    empathy: float
    initiative: float


class Markers(Struct, frozen=True, gc=False):
    """N of the state equations."""

    pseudo_dopamine: float = 0.0
    pseudo_serotonin: float = 0.0
    pseudo_adrenaline: float = 0.0
    pseudo_cortisol: float = 0.0
    pseudo_endorphin: float = 0.0


class Line(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A remembered message. An answer of the bot has its line from the moment that it is decided."""

    id: str
    ts: float
    author: str  # on the bot's own line: whom it answered
    name: str
    text: str
    size: int  # the length before clipping
    reply_to: str | None = None
    thread: str | None = None
    image: str | None = None
    album: str | None = None
    question: bool = False
    own: bool = False
    gist: int = 0  # a checksum of its words if it was for the bot, which tells a repeat


class Task(Struct, frozen=True, array_like=True, kw_only=True, gc=False):
    """One turn that the bot owes an answer: a message, its fragments, or an album."""

    parts: tuple[Line, ...]
    route: Reason  # why it is for the bot
    since: float
    ready: float  # the time before which more of it may still come
    target: Line | None = None  # the earlier question that a bare name points at
    parent: Line | None = None  # the message that it replies to
    private: bool = False
    distress: bool = False
    wants_image: bool = False
    from_bot: bool = False
    imported: bool = False
    over_share: bool = False  # it waits for the bot's share to fall
    low_value: float = 0.0
    features: tuple[float, ...] = ()
    assumed: bool = False

    @property
    def first(self) -> Line:
        return self.parts[0]


class Flight(Struct, frozen=True, array_like=True, gc=False):
    """An answer whose outcome has not come."""

    id: str
    message: str
    author: str
    thread: str | None
    expires: float
    direct: bool  # explicitly asked for, so a failure deserves a sign


class Fact(Struct, frozen=True, array_like=True, gc=False):
    user: str
    text: str
    message: str
    ts: float


class Referent(Struct, frozen=True, array_like=True, gc=False):
    """What a word such as "it" lately stood for."""

    mention: str
    entity: str
    ts: float


class Spending(Struct, frozen=True, array_like=True, gc=False):
    """One person's use of the LLM in the current hour."""

    user: str
    calls: int
    tokens: int


class Jump(Struct, frozen=True, array_like=True, gc=False):
    """Where a chat stood before a leap in time that no second message has confirmed."""

    clock: float
    talk: Talk


class ChatState(Struct, array_like=True, gc=False):
    v: Version = FORMAT_VERSION
    source: str = ""
    chat: str = ""
    overrides: str = ""  # this chat's settings, as JSON

    clock: float = 0.0
    jump: Jump | None = None
    behind: bool = False  # the last message was dated long before the clock
    wake: float | None = None  # the next deadline
    imported: bool = False  # the clock runs on history, so the wall clock must not tick it

    mood: Mood | None = None  # None until the first message, when the baseline is known
    markers: Markers = Markers()
    mood_ts: float = 0.0

    count: int = 0  # messages decided
    seen: str = ""  # their ids, each with its latest reason
    highest: str = ""  # of those ids, in sorting order: a higher one is new, with no search
    sent: str = ""  # the ids of the bot's own messages
    recent: tuple[Line, ...] = ()  # in order of time
    voices: int = 0  # a bit for each of those, the latest lowest, set for the bot's own: so the share is a count
    talk: Talk = Talk()

    tasks: tuple[Task, ...] = ()
    flights: tuple[Flight, ...] = ()
    spoke_ts: float | None = None
    answers: tuple[float, ...] = ()  # the times of the latest ones, however many messages came between
    chain_partner: str = ""
    chain_length: int = 0
    bot_turns: int = 0  # turns granted to other bots since a human wrote
    summons: tuple[str, str | None, float] | None = None  # who last sent a bare name, in which thread, and when
    muted_until: float = 0.0

    reactions: tuple[float, ...] = ()  # the times of the latest ones, as for notices and images
    notices: tuple[float, ...] = ()
    apologies: tuple[float, ...] = ()
    images: tuple[float, ...] = ()
    spending: tuple[Spending, ...] = ()
    spending_since: float = 0.0

    facts: tuple[Fact, ...] = ()
    referents: tuple[Referent, ...] = ()
    erased_ts: float | None = None
    unread: int = 0  # lines since the last window was sent for insights
    last_insight: str = ""
    posted: str = ""  # the receipt ids of the latest events, messages aside, that a caller may post again
