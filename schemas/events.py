"""The input log: everything that can change a decision."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from reticent.schemas.fields import (
    STATE_VERSION,
    ChatRecord,
    FileRef,
    Id,
    ImageRef,
    OptionalId,
    Overrides,
    Record,
    Timestamp,
    Unit,
)
from reticent.schemas.fields import Features as Features
from reticent.schemas.state import ChatState
from reticent.schemas.weights import Weights

# How the bot's speech is counted. Only `reported` ever causes an LLM call or a send.
Speech = Literal["reported", "assumed", "shadow", "what_if"]
ActionKind = Literal["answer", "image", "transcript", "lookup", "reaction", "notice", "reminder"]
Status = Literal["delivered", "unknown", "failed", "expired", "declined", "dry_run", "handed_over"]
ToolStatus = Literal["done", "failed", "unavailable", "unknown", "refused", "dry_run"]
Want = Literal["answer", "reaction", "silent"]
Polarity = Literal["positive", "negative", "neutral"]


class Author(Struct, frozen=True, omit_defaults=True, gc=False):
    id: Id
    name: str = ""
    username: str = ""
    is_bot: bool = False
    is_admin: bool = False  # of this chat, by the platform's own list; needed only on commands


class Attachment(Struct, frozen=True, omit_defaults=True, gc=False):
    """Whatever a message carries besides its text and its `image`."""

    kind: OptionalId = "file"  # file, voice, audio, video, or the platform's word for another: location, contact...
    name: str = ""
    media_type: OptionalId = ""
    size: Annotated[int, Meta(ge=0, le=2**53)] = 0  # in bytes; 0 when it is not known
    ref: FileRef | None = None  # None when there is nothing to fetch, as in an export

    @property
    def is_speech(self) -> bool:
        return self.kind in ("voice", "audio")


class ChatEvent(ChatRecord, kw_only=True, frozen=True):
    ts: Timestamp
    received_ts: Timestamp | None = None  # stamped by live intake; drives the chat's clock
    receipt: OptionalId = ""  # asks for a receipt with this id


class Message(ChatEvent, tag="message", kw_only=True, frozen=True):
    id: Id
    author: Author
    text: str = ""  # a caption, or a sticker's emoji, too
    reply_to: Id | None = None
    reply_to_author: Id | None = None
    reply_to_text: str = ""  # the parent's text and image, for a parent that the chat no longer holds
    reply_to_image: ImageRef | None = None
    reply_to_attachments: tuple[Attachment, ...] = ()
    quote: str = ""  # the words that its author selected, of the parent or of a message in another chat
    mentions: tuple[Id, ...] = ()
    thread: Id | None = None
    private: bool = False
    features: Features | None = None
    image: ImageRef | None = None
    attachments: tuple[Attachment, ...] = ()
    links: tuple[str, ...] = ()  # the addresses that are hidden behind words of the text
    chat_title: str = ""
    topic: str = ""  # the title of its thread, or else the chat's stated subject
    album: Id | None = None
    verbatim: tuple[tuple[int, int], ...] = ()  # code, link and quote spans, in code points: a name there is no call
    forwarded: bool = False  # not the author's own words to this chat: a forward, a channel post, a Matrix notice
    imported: bool = False  # history: its answer is assumed, and nothing is called or sent
    assumed: bool = False  # its sender promises no outcome, so an answer counts as spoken once it is decided
    erased: bool = False  # its words have been taken out of the log


class Edit(ChatEvent, tag="edit", kw_only=True, frozen=True):
    id: Id
    text: str
    assumed: bool = False  # as for a message, in case the edit makes it a call


class Lookup(ChatEvent, tag="lookup", kw_only=True, frozen=True):
    """What the documents hold for a question to the room."""

    id: Id  # the question's
    found: str = ""  # the file and heading of a passage that clearly covers it


class Transcript(ChatEvent, tag="transcript", kw_only=True, frozen=True):
    """What is said in a message's voice note. It is empty if that could not be had."""

    id: Id  # the message's
    text: str


class Delete(ChatEvent, tag="delete", kw_only=True, frozen=True):
    id: Id


class SettingsChange(ChatEvent, tag="settings", kw_only=True, frozen=True):
    """Overrides for one chat. A null value removes the override."""

    set: Overrides


class Tick(ChatEvent, tag="tick", kw_only=True, frozen=True):
    """Time has reached `ts`."""


class End(ChatEvent, tag="end", kw_only=True, frozen=True):
    """An import of this chat is over: time runs on until nothing is pending."""


class ToolUse(Struct, frozen=True, gc=False):
    """How one call of a tool ended. It holds neither the arguments nor the result."""

    name: Id
    status: ToolStatus


class Outcome(ChatEvent, tag="outcome", kw_only=True, frozen=True):
    """How an action ended. A reply in several parts has one outcome."""

    id: Id  # the action's
    message: Id  # the message that it was for
    kind: ActionKind = "answer"
    status: Status
    stage: Literal["llm", "delivery"] = "delivery"  # where it ended: the asker gets a sign only when the LLM failed
    reason: str = ""  # a short code, never a secret or chat text
    sent: tuple[Id, ...] = ()  # the platform's ids of the messages that were posted
    text: str = ""
    as_of: Timestamp | None = None  # when the chat was read for `text`; an erasure since then takes it too
    erasures: Annotated[int, Meta(ge=0)] | None = None  # the same, exactly: the `erasures` of its prompt
    calls: Annotated[int, Meta(ge=0, le=1000)] = 0
    input_tokens: Annotated[int, Meta(ge=0, le=10**9)] = 0
    output_tokens: Annotated[int, Meta(ge=0, le=10**9)] = 0
    cost: Annotated[float, Meta(ge=0, le=10**12)] = 0.0  # in the currency of `llm.prices`
    tools: Annotated[tuple[ToolUse, ...], Meta(max_length=100)] = ()


class FactLearned(ChatEvent, tag="fact", kw_only=True, frozen=True):
    """Something that a participant said about themselves."""

    user: Id
    text: str
    message: Id
    as_of: Timestamp | None = None  # when the chat was read for it; an erasure since then voids it


class ReminderSet(ChatEvent, tag="reminder", kw_only=True, frozen=True):
    """A model has set a reminder for the person who asked. The command /remind needs no event beside its message."""

    id: Id
    user: Id
    message: Id
    thread: Id | None = None
    private: bool = False
    due: Timestamp
    text: str = ""
    as_of: Timestamp | None = None  # when the chat was read for it; an erasure since then voids it


class ReminderCancelled(ChatEvent, tag="reminder_cancelled", kw_only=True, frozen=True):
    id: Id
    user: Id


class Opinion(Struct, frozen=True, omit_defaults=True, gc=False):
    speaker: Id
    entity: str
    opinion: str
    polarity: Polarity
    mention: str | None = None
    messages: tuple[Id, ...] = ()


class Insight(ChatEvent, tag="insight", kw_only=True, frozen=True):
    """Who thinks what about which thing, in one window of the conversation."""

    id: Id  # the window's
    as_of: Timestamp
    opinions: tuple[Opinion, ...]
    reward: Unit
    path: Literal["accepted", "reflected", "merged"]


class Erasure(ChatEvent, tag="erasure", kw_only=True, frozen=True):
    """The fold's order to drop the words of these messages, and all that `user` wrote before `command`."""

    number: Annotated[int, Meta(ge=0)]  # of deletions and `/forget`s in this chat so far
    messages: tuple[Id, ...] = ()  # or the ids of the bot's actions, and of insights
    user: Id | None = None
    command: Id | None = None  # their `/forget`
    bot: OptionalId = ""  # the bot's id in this chat, by which its own messages are known


class Correction(ChatEvent, tag="correction", kw_only=True, frozen=True):
    """What the bot should have done about a message. It holds no words, and changes nothing until a retraining."""

    message: Id
    want: Want | None = None  # None withdraws an earlier correction
    command: Id | None = None  # the `/wrong` or `/missed` that made it


class Snapshot(ChatEvent, tag="snapshot", kw_only=True, frozen=True):
    """A chat's whole state, which stands in for all its earlier events."""

    v: Annotated[int, Meta(ge=1, le=STATE_VERSION)] = field(default_factory=partial(int, STATE_VERSION))
    state: ChatState


class Configuration(Record, tag="configuration", kw_only=True, frozen=True):
    """The behaviour settings of all chats. It is written once to each partition."""

    ts: Timestamp = 0.0
    engine: str = ""  # the version of the code and weights that fold what follows
    speech: Speech = "assumed"
    archived: bool = False  # the archive begins here; people who wrote earlier did not know of one
    settings: Overrides = {}
    sources: dict[str, Overrides] = {}  # who the bot is on each platform
    chats: dict[str, Overrides] = {}
    weights: Weights = Weights()  # learned from corrections


AnyChatEvent = (
    Message
    | Edit
    | Transcript
    | Lookup
    | Delete
    | SettingsChange
    | Tick
    | End
    | Outcome
    | FactLearned
    | Insight
    | Erasure
    | Correction
    | Snapshot
    | ReminderSet
    | ReminderCancelled
)
Event = AnyChatEvent | Configuration
