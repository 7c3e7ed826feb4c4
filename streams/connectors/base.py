"""What a platform must provide. `reticent.connectors` exports these names, and docs/connectors.md explains them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import AnyChatEvent, Message
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import DeadLetter, Request
from reticent.schemas.settings import Section

MAX_IMAGE_BYTES = 10 * 1024 * 1024
MAX_RETRY_AFTER_SECONDS = 600.0  # a platform that asks for a longer wait is tried again after this one

_IMAGE_TYPES = {b"\x89PNG": "image/png", b"GIF8": "image/gif", b"RIFF": "image/webp"}


class PlatformError(Exception):
    """A call failed. The reason is a short code for logs and outcomes: never a URL, a secret or chat text."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.retry_after = min(retry_after, MAX_RETRY_AFTER_SECONDS) if retry_after and retry_after > 0 else None


class NotSent(PlatformError):
    """The action surely did not happen, and may be tried again."""


class Refused(PlatformError):
    """The platform will never take the action."""


class MaybeSent(PlatformError):
    """The action may or may not have happened."""


class CannotConnect(ReticentError):
    """The bot cannot sign in or listen until its owner changes something. The message says what."""


class Rate(NamedTuple):
    """At most `calls` in any `seconds`."""

    calls: int
    seconds: float


class Limits(NamedTuple):
    """What delivery must know of a platform."""

    text: int  # the longest message, in UTF-16 units
    overall: Rate
    chat: Rate
    group: Rate | None = None  # holds in groups, beside `chat`
    dedup_seconds: float = 0  # for how long a repeated `Part.key` surely posts nothing new
    length: Callable[[str], int] | None = None  # of a part's Markdown as it is posted, if that may be longer


class File(NamedTuple):
    name: str
    media_type: str
    content: bytes


class Part(NamedTuple):
    """One call to the platform: a message in Markdown, a file, or a reaction's emoji."""

    key: str  # 24 characters, the same on every attempt
    text: str = ""
    file: File | None = None


class Finding(NamedTuple):
    """One line of `reticent doctor`."""

    verdict: Literal["ok", "warning", "failed"]
    text: str


class Notes(Protocol):
    """Small durable values of a connector's own. They are in the store, its backups and `reticent move`."""

    async def recall(self, name: str) -> bytes | None: ...

    async def recall_all(self, prefix: str) -> dict[str, bytes]:
        """The notes whose names start so."""

    async def note(self, name: str, value: bytes | None) -> None:
        """Durable on return. None deletes."""


class Intake(Notes, Protocol):
    """The way into the log. Its notes, such as a cursor, belong to the account that has signed in."""

    async def submit(self, records: Sequence[AnyChatEvent | DeadLetter]) -> None:
        """Stamp the events with `received_ts` and store them. Durable on return."""

    def connected(self) -> None:
        """The platform has answered, so its events arrive. Calling it again costs nothing."""

    def disconnected(self, reason: str) -> None:
        """For a connector that reconnects by itself. Any other lets `listen` raise."""


@dataclass(frozen=True)
class Setup:
    """What a connector is built from."""

    settings: Any  # its table, as its `Settings` class
    notes: Notes  # for what it needs before it has signed in, such as a session
    token: str = field(default="", repr=False)  # RETICENT_<NAME>_TOKEN
    password: str = field(default="", repr=False)  # RETICENT_<NAME>_PASSWORD
    read_only: bool = False  # in a dry run and in `doctor`: it must change nothing that the platform stores


class Connector(ABC):
    """A subclass writes `open`, `listen` and `post`. The other methods default to a platform without their feature."""

    Settings: ClassVar[type[Section]] = Section
    address_setting: ClassVar[str] = ""  # named in the advice when the platform cannot be reached
    source: str = ""  # set by `open`: the connector's name and the bot's id, as in `telegram:123456`
    limits: Limits
    dry_run_warning: str = "this connector does not say what its listening changes on the platform"

    def __init__(self, setup: Setup) -> None:
        """It makes no call, and raises `BadSettings` for settings that cannot work."""
        self.setup = setup

    @abstractmethod
    async def open(self) -> Overrides:
        """Sign in, and return who the bot is there: `bot.id`, `bot.username` and `bot.names`.

        It is called again, after a pause, until it raises neither `PlatformError` nor `CannotConnect`.
        """

    @abstractmethod
    async def listen(self, intake: Intake) -> None:
        """Bring events in until cancelled, and confirm each to the platform only once it is durable.

        It is called again, after a pause, whenever it ends or raises.
        """

    @abstractmethod
    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        """Post one message as a reply, and return its id. It must ping no crowd, and never retry what may be out."""

    async def react(self, request: Request, part: Part) -> None:
        """Set the part's emoji on `request.reply_to`. Doing so twice must be harmless."""
        raise Refused("no_reactions")

    async def typing(self, request: Request) -> None:
        """Show that an answer is being written. It never raises."""
        return

    async def is_admin(self, request: Request, user: str) -> bool:
        """Asked before a tool for admins is offered, if the user's message was not marked as an admin's."""
        return False

    async def fetch_file(self, ref: str, max_bytes: int) -> bytes:
        """The content behind `Attachment.ref` or `Message.image`. Past the limit it raises `Refused("too_large")`."""
        raise Refused("no_files")

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        """The media type and bytes, or None when the image is gone or too large."""
        with suppress(PlatformError):
            content = await self.fetch_file(ref, MAX_IMAGE_BYTES)
            return _IMAGE_TYPES.get(content[:4], "image/jpeg"), content
        return None

    async def fetch_root(self, chat: str, thread: str) -> Message | None:
        """The first message of a thread, or None where the platform cannot give it."""
        return None

    async def check(self) -> list[Finding]:
        """For `reticent doctor`, after `open`: whatever would keep the bot from hearing or speaking."""
        return []

    async def close(self) -> None:
        """Release the connections. It is called even if `open` has never succeeded."""
        return
