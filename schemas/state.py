"""One chat's state, in parts. Each part belongs to one layer of the fold, and only that layer replaces it.

The parts are immutable, so a shallow copy of the state is a whole copy. Fields are stored by name, so a new one only
needs a default. `Line` is stored as an array, because a chat has many: a new field of it goes last.
"""

from functools import lru_cache, partial
from typing import Annotated

from msgspec import Meta, Struct, field

from reticent.schemas.fields import STATE_VERSION, Features, Overrides
from reticent.schemas.reasons import Reason
from reticent.schemas.reminder import Reminder
from reticent.schemas.routing import RoutingState

RECENT_LINES = 24
UNKNOWN_TIME = 0.0  # of a line that is known only from a quote
RecentIds = Annotated[bytes, Meta(description="A list of id checksums, six bytes each, the oldest first.")]


@lru_cache(2**16)
def shared(text: str) -> str:
    """One copy of an author's id or name for all their lines. Unlike `sys.intern`, it lets go of old ones."""
    return text


class Part(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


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
    name: str = ""
    text: str = ""
    size: int = 0  # the length of the text before it was clipped
    reply_to: str | None = None
    thread: str | None = None
    image: str | None = None
    album: str | None = None
    question: bool = False
    own: bool = False
    wording: int = 0  # a checksum of its words if it was for the bot, by which a repeat is recognised
    from_bot: bool = False  # another bot wrote it
    edited: bool = False
    attachment: str = ""  # the kinds and names of what it carries besides an image
    features: Features | None = None  # kept if it was for the bot and strong, for the manner of replies to its author


class Task(Part, frozen=True, kw_only=True):
    """What one decision is about: a message, its fragments, or an album."""

    parts: tuple[Line, ...]
    route: Reason  # routing's verdict on it
    since: float
    ready: float  # until then, more of it may still come
    target: Line | None = None  # the earlier question that a bare name points at
    parent: Line | None = None  # the message that it replies to
    private: bool = False
    distress: bool = False
    wants_image: bool = False
    from_bot: bool = False
    from_admin: bool = False  # of a group, as far as the event says
    imported: bool = False
    assumed: bool = False  # nobody will report its outcome
    for_caller: bool = False  # it came through the Python or HTTP API
    over_share: bool = False  # it waits for the bot's share to fall
    has_source: bool = False  # a document covers this question to the room
    low_share: bool = False  # it came while the bot's share was low, and was no part of a flood
    signed: bool = False  # its author has had a sign that it waits, or is to get none
    low_value: float = 0.0
    features: Features = Features()
    by_edit: bool = False  # an edit made it a call, after its first message had had its final decision

    @property
    def first(self) -> Line:
        return self.parts[0]

    @property
    def is_unasked(self) -> bool:
        """Nobody has called the bot, as far as is known."""
        return self.route in (Reason.OPEN_QUESTION, Reason.TRANSCRIBING)

    @property
    def is_explicit(self) -> bool:
        """Its author called the bot, so the bot is not guessing."""
        return self.route not in (Reason.FOLLOW_UP, Reason.OPEN_QUESTION, Reason.TRANSCRIBING)


class Leap(Part, frozen=True):
    """Where a chat stood before a leap in time that no second message has confirmed."""

    clock: float
    routing: RoutingState


class Timekeeping(Part, frozen=True):
    leap: Leap | None = None
    behind: bool = False  # the last message was dated long before the clock
    imported: bool = False  # the chat has had only imported messages, so the wall clock must not tick it
    live: bool = False  # it has had another message, so an import must not move its clock
    received: float = 0.0  # the latest `received_ts`


class History(Part, frozen=True):
    recent: tuple[Line, ...] = ()  # in order of time
    count: int = 0  # of all the messages ever decided
    decided: RecentIds = b""
    reasons: dict[bytes, Reason] = {}  # by id checksum; a decided message that is not here was `not_addressed`
    waits: dict[bytes, Reason] = {}  # likewise, why the latest tasks that have left the queue waited
    own: RecentIds = b""  # the bot's messages
    receipts: RecentIds = b""  # the events other than messages that a caller may post again


class AffectState(Part, frozen=True):
    mood: Mood | None = None  # None until the first message, when the baseline is known
    markers: Markers = Markers()
    ts: float = 0.0


class BareCall(Part, frozen=True):
    """The bot's name with no task, which makes its author's next message a call."""

    author: str
    thread: str | None
    ts: float


class PacingState(Part, frozen=True):
    tasks: tuple[Task, ...] = ()  # in the order in which they will be served
    wake: float | None = None  # the next deadline
    bare_call: BareCall | None = None


class InFlight(Part, frozen=True):
    """An answer whose outcome has not come."""

    id: str
    message: str
    author: str
    thread: str | None
    expires: float
    explicit: bool  # its asker called the bot, and so is told of a failure


class SpeechState(Part, frozen=True):
    in_flight: tuple[InFlight, ...] = ()
    spoke_ts: float | None = None
    answers: tuple[float, ...] = ()  # the times of the latest ones, however many messages came between
    chain_partner: str = ""  # who got the latest answers in a row
    chain_length: int = 0


class Spending(Part, frozen=True):
    """One person's use of the LLM in the current hour."""

    user: str
    calls: int = 0
    tokens: int = 0


class SuppressState(Part, frozen=True):
    muted_until: float = 0.0
    bot_turns: int = 0  # granted to other bots since a human wrote
    spending: tuple[Spending, ...] = ()
    spending_since: float = 0.0
    cost: float = 0.0  # of all its replies so far, by `llm.prices`
    images: tuple[float, ...] = ()  # the times of the latest pictures
    asked_for_quiet: dict[str, float] = {}  # when, by user id


class ReactionState(Part, frozen=True):
    times: tuple[float, ...] = ()
    signs: dict[str, float] = {}  # by user id, when they were last shown that no answer is coming soon


class ServiceState(Part, frozen=True):
    notices: tuple[float, ...] = ()  # the times of the latest replies to commands
    apologies: tuple[float, ...] = ()
    reminders: tuple[Reminder, ...] = ()  # the soonest first


class Fact(Part, frozen=True):
    user: str
    text: str
    message: str
    ts: float


class Referent(Part, frozen=True):
    """What a word such as "it" lately stood for."""

    mention: str
    entity: str
    ts: float


class MemoryState(Part, frozen=True):
    facts: tuple[Fact, ...] = ()
    referents: tuple[Referent, ...] = ()
    erased_ts: float | None = None
    unread: int = 0  # lines since the last window was sent for insights
    last_insight: str = ""
    unread_ids: RecentIds = b""  # of the unread lines


class ErasedState(Part, frozen=True):
    count: int = 0  # of deletions and `/forget`s
    messages: RecentIds = b""
    users: dict[str, float] = {}  # when each last wrote `/forget`
    replies_in_doubt: bool = False  # messages of the bot that have left the recent lines may repeat erased words
    unlisted: bool = False  # more has been erased than is listed here


class ChatState(Struct, kw_only=True, omit_defaults=True, gc=False):
    v: Annotated[int, Meta(ge=STATE_VERSION, le=STATE_VERSION)] = field(default_factory=partial(int, STATE_VERSION))
    source: str = ""
    chat: str = ""
    overrides: Overrides = {}  # this chat's own settings
    clock: float = 0.0
    timekeeping: Timekeeping = Timekeeping()
    history: History = field(default_factory=History)
    affect: AffectState = AffectState()
    routing: RoutingState = RoutingState()
    suppress: SuppressState = field(default_factory=SuppressState)
    reaction: ReactionState = field(default_factory=ReactionState)
    pacing: PacingState = PacingState()
    speech: SpeechState = SpeechState()
    memory: MemoryState = MemoryState()
    service: ServiceState = ServiceState()
    erased: ErasedState = field(default_factory=ErasedState)
