"""What a platform must provide. Each connector maps its own errors to the three failures below, in one place."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from reticent.schemas.events import AnyChatEvent
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import DeadLetter, Request

MAX_IMAGE_BYTES = 10 * 1024 * 1024
MAX_RETRY_AFTER_SECONDS = 600.0  # a platform that asks for a longer wait is tried again after this one
# A dry run's note, for a platform that forgets what is confirmed: how many of the latest updates to leave unconfirmed.
UNCONFIRMED_NOTE = "unconfirmed"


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


class Intake(Protocol):
    """The way into the log, for one connector."""

    async def submit(self, records: Sequence[AnyChatEvent | DeadLetter]) -> None:
        """Stamp the events with `received_ts` and store them. Durable on return."""

    async def recall(self, name: str) -> bytes | None:
        """A durable value of the connector's own, such as its cursor."""

    async def note(self, name: str, value: bytes | None) -> None: ...


class Connector(Protocol):
    @property
    def source(self) -> str:
        """The platform and the bot, as in `telegram:123456`. It is known once `open` has returned."""

    @property
    def limits(self) -> Limits: ...

    async def open(self) -> Overrides:
        """Sign in, and return who the bot is there: `bot.id`, `bot.username` and `bot.names`."""

    async def listen(self, intake: Intake) -> None:
        """Bring events in until cancelled, and confirm each to the platform only once it is durable."""

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        """Post one message as a reply, and return its id. It must ping no crowd, and never retry what may be out."""

    async def react(self, request: Request, part: Part) -> None:
        """Set the part's emoji on `request.reply_to`. Doing so twice must be harmless."""

    async def typing(self, request: Request) -> None:
        """Show that an answer is being written. It never raises."""

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        """The media type and bytes, or None when the image is gone or too large."""

    async def close(self) -> None: ...
