"""What a platform must provide. Each connector maps its own errors to the three failures below, in one place."""

from collections.abc import Sequence
from typing import Protocol

from reticent.schemas.events import AnyChatEvent
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import DeadLetter, Request, Response


class NotSent(Exception):
    """The action surely did not happen, and may be tried again."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Exception):
    """The platform will never take the action."""


class MaybeSent(Exception):
    """The action may or may not have happened."""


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

    async def open(self) -> Overrides:
        """Sign in, and return who the bot is there: `bot.id`, `bot.username` and `bot.names`."""

    async def listen(self, intake: Intake) -> None:
        """Bring events in until cancelled, and confirm each to the platform only once it is durable."""

    async def send(self, response: Response, part: int) -> str | None:
        """Perform one part of an action, and return the id of the message that it posted."""

    async def typing(self, request: Request) -> None:
        """Show that an answer is being written. It never raises."""

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        """The media type and bytes, or None when the image is gone or too large."""

    async def close(self) -> None: ...
