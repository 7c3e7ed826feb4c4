"""What the fold and the workers put out."""

from hashlib import blake2b

from msgspec import Struct, field

from reticent.schemas.events import ActionKind, Attachment, Correction, Erasure, Features, Snapshot, ToolStatus, ToolUse
from reticent.schemas.fields import (
    ChatRecord,
    Id,
    ImageRef,
    Record,
    Timestamp,
    Version,
    chat_key,
    current_version,
)
from reticent.schemas.material import Document, Material, Scope
from reticent.schemas.reasons import Action, Layer, Reason
from reticent.schemas.reminder import Reminder
from reticent.schemas.settings import Language
from reticent.schemas.state import Line, Markers, Mood


def action_id(key: str, message: str, kind: str, part: int = 0) -> str:
    """The same for the same action in any driver and version. Its 24 characters fit Discord's nonce."""
    return blake2b(f"{key}\n{message}\n{kind}\n{part}".encode(), digest_size=12).hexdigest()


class Decision(Struct, frozen=True, omit_defaults=True, gc=False):
    chat: str
    message: str
    ts: float
    action: Action
    layer: Layer
    reason: Reason
    addressed: bool
    low_value: float
    bot_share: float
    features: Features
    state: Mood
    pseudo_markers: Markers
    source: str = ""
    v: Version = field(default_factory=current_version)
    target: str | None = None  # the question to answer, when it is not this message
    emoji: str | None = None

    @property
    def key(self) -> str:
        return chat_key(self.source, self.chat)

    @property
    def reply_to(self) -> str:
        """The platform's id of the message to answer, or to set the emoji on."""
        return self.target or self.message


class Request(ChatRecord, kw_only=True, frozen=True):
    """A public action on its way to the platform."""

    id: Id
    kind: ActionKind
    message: Id  # the message that was decided on
    reply_to: Id  # the message to attach it to: the same, unless a bare name pointed at another
    thread: Id | None = None
    private: bool = False
    ts: Timestamp
    deadline: Timestamp  # after it, nothing is called or sent
    for_caller: bool = False  # its message came through the Python or HTTP API, whose caller reports the outcome
    erasures: int = 0  # the number of the chat's latest erasure that it takes account of
    erased: bool = False  # a later one has taken its words, so nothing is called or sent


class Abilities(Struct, frozen=True, omit_defaults=True, gc=False):
    """What one reply may do besides speak."""

    tools: tuple[str, ...] = ()  # the chat's `tools.allowed`
    admin_tools: tuple[str, ...] = ()  # and its `tools.admins_only`
    is_admin: bool = False
    reminders: tuple[Reminder, ...] = ()  # the asker's own
    free_reminders: int | None = None  # how many more they may set; None when reminders are off


class Prompt(Request, tag="prompt", kw_only=True, frozen=True):
    """Asks the LLM worker for an answer, for an `image` of `user`, or for a `transcript` of its `voice_notes`."""

    author: Id
    system: str
    user: str
    manner: str = ""  # a request in fixed words that follows the target, when the state calls for another manner
    images: tuple[ImageRef, ...] = ()
    language: Language = "en"
    timezone: str = "UTC"
    may_decline: bool = False
    last_replies: tuple[str, ...] = ()  # so that the reply policy can catch a repeat
    bot_names: tuple[str, ...] = ()  # so that it can take the bot's own label off a reply
    own_words: str = ""  # what the author wrote: a fact about them must rest on it. Empty when memory is off
    material: Material | None = None
    scope: Scope | None = None
    voice_notes: tuple[Attachment, ...] = ()
    abilities: Abilities = Abilities()
    # Why a message is answered after a quick edit added the bot's name. Its own decision was final, so no log has this.
    late_call: Decision | None = None

    @property
    def user_with_manner(self) -> str:
        """All that the model reads besides the system turn."""
        return f"{self.user}\n\n{self.manner}" if self.manner else self.user


class Shown(Struct, frozen=True, omit_defaults=True, gc=False):
    """The messages and people whose words a response may repeat."""

    messages: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()


class ToolCall(Struct, frozen=True, gc=False):
    name: str
    status: ToolStatus
    arguments: str = ""  # as JSON
    result: str = ""  # what the writer was told


class Basis(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a reply was written from, for the console. Any later erasure in its chat takes it away."""

    system: str
    user: str
    sources: tuple[Document, ...] = ()  # each with the start of its text
    tools: tuple[ToolCall, ...] = ()


class Response(Request, tag="response", kw_only=True, frozen=True):
    """Asks delivery to post Markdown text or an image, or to set the emoji in `text` as a reaction."""

    text: str = ""
    image: bytes | None = None
    late_note: str = ""  # added to the text if that goes out over a minute after `ts`
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    tools: tuple[ToolUse, ...] = ()
    shown: Shown = Shown()
    basis: Basis | None = None


class Window(ChatRecord, tag="window", kw_only=True, frozen=True):
    """Asks the insight worker to read a stretch of conversation."""

    id: Id
    ts: Timestamp
    lines: tuple[Line, ...]
    overlap: int = 0  # the first lines are only there to show what later ones refer to


class ChatStatus(Struct, frozen=True, gc=False):
    """Where a chat stands, as of its last event. It holds nothing that anyone wrote."""

    clock: float
    messages: int  # decided so far
    state: Mood | None  # None before the first message
    pseudo_markers: Markers
    bot_share: float
    pending: tuple[str, ...]  # the messages that wait for their second decision
    answering: tuple[str, ...]  # the messages whose answers wait for an outcome
    next_deadline: float | None
    muted_until: float


class WindowLine(Struct, frozen=True, gc=False):
    ts: float
    own: bool  # the bot's


class StatusUpdate(ChatRecord, tag="status", kw_only=True, frozen=True):
    """The fold's values for a chat after its latest event. It holds nothing that anyone wrote."""

    number: int  # higher in each later update of the chat
    ts: float  # the chat's clock
    state: Mood
    pseudo_markers: Markers
    bot_share: float
    window: tuple[WindowLine, ...]  # the lines over which `bot_share` is measured, the oldest first
    window_seconds: float
    window_messages: int


class Receipt(ChatRecord, tag="receipt", kw_only=True, frozen=True):
    """What one posted event led to."""

    id: Id
    ts: Timestamp
    decisions: tuple[Decision, ...] = ()
    error: str = ""
    status: ChatStatus | None = None  # on the receipt of a tick, which is how another process asks about a chat


class DeadLetter(Record, tag="dead", kw_only=True, frozen=True):
    """A record that could not be read or folded."""

    cause: str
    record: str  # clipped when `truncated`
    truncated: bool = False
    key: str = ""
    topic: str = "events"
    where: str = ""  # its line, or its partition and offset


class Check(Struct, frozen=True, gc=False):
    """One rule, put to one message. If it `holds`, the message gets its `reason`."""

    reason: Reason
    holds: bool
    value: float | None = None
    limit: float | None = None
    setting: str = ""


class Judgment(Struct, frozen=True, gc=False):
    """What the addressing model made of a message."""

    probability: float  # that it is for the bot
    weighed: tuple[tuple[str, float], ...]  # the features that moved it most, each with its part of the logit


class Trace(ChatRecord, tag="trace", kw_only=True, frozen=True):
    """The rules that led to the decision that follows it, in order. It is made on request and never stored."""

    message: Id
    checks: tuple[Check, ...]
    judgment: Judgment | None = None  # None if routing needed no model
    ceiling: float = 0.0  # `share.max` as it then was


# A snapshot among the outputs is the state just after an erasure, from which the chat replays exactly.
Output = Decision | Prompt | Response | Window | Receipt | DeadLetter | Trace | Erasure | Correction | Snapshot
