"""The contract between the drivers and the stages.

A driver (SQLite or Kafka) supplies the durable `Log` and hands each `Stage` one `Partition` of its topic. The stages
(fold, llm, delivery, insights) know nothing of the driver, so each is written once.
"""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration, Snapshot
from reticent.schemas.fields import ChatRecord
from reticent.schemas.outputs import DeadLetter, Decision
from reticent.schemas.state import ChatState

T = TypeVar("T")

Topic = Literal["events", "decisions", "prompts", "responses", "windows", "receipts", "dead", "erasures"]
Role = Literal["fold", "llm", "delivery", "insights"]
INPUT_OF: dict[Role, Topic] = {"fold": "events", "llm": "prompts", "delivery": "responses", "insights": "windows"}
Rows = dict[str, bytes | None]  # changes to a table, where None deletes

logger = logging.getLogger(__name__)


class Fenced(ReticentError):
    """Another worker has taken the partition over, so this one may write nothing more."""


class Entry(NamedTuple):
    """A record on its way into a topic."""

    topic: Topic | Literal["statuses"]  # the latter only while the driver has a `status_topic`
    key: str
    value: bytes


class Stored(NamedTuple):
    """A record as it is read back."""

    offset: int
    key: str
    value: bytes
    partition: int = 0


def entry(topic: Topic, record: ChatRecord | Decision | DeadLetter) -> Entry:
    return Entry(topic, record.key, encode(record))


def snapshot_of(state: ChatState) -> Entry:
    return entry("events", Snapshot(chat=state.chat, source=state.source, ts=state.clock, state=state))


def read_row(name: str, value: bytes, kind: type[T]) -> T | None:
    """None for a damaged row, which must not stop its stage: the caller goes on in the way that does least harm."""
    try:
        return decode(value, kind)
    except BadRecord as error:
        logger.warning("The stored row %r is damaged (%s), so it is not used", name, error)
        return None


class Partition(Protocol):
    """One partition, which a single stage owns: its recovered table, and the only way to write."""

    @property
    def number(self) -> int: ...

    @property
    def count(self) -> int:
        """How many partitions share the work, and so any limit that spans chats."""

    @property
    def lease_seconds(self) -> float:
        """For so long from the start of a commit that succeeds, the partition cannot have gone to another worker."""

    def get(self, key: str) -> bytes | None:
        """A committed row."""

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        """The committed rows whose keys start so."""

    def cache(self, rows: Mapping[str, bytes | None]) -> None:
        """Let a table that lives in memory drop its copy of the rows that the stage keeps decoded.

        The stage passes None for such a row, and before it drops its own copy, rows that read the same.
        """

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        """Write entries, rows (None deletes) and the next offset to read: all or nothing, durable on return.

        Entries go to the same partition number of their topics. Concurrent calls are applied in call order.
        After any error, `Fenced` among them, the stage must be dropped and built again from the table.

        The fold gives `snapshots` with its erasures: a chat's state just after the event at that offset. A log that
        can take words out of its records does so in this commit, and reads each snapshot back behind its event.
        """


class Stage(Protocol):
    async def take(self, batch: Sequence[Stored]) -> None:
        """Accept the next records, in order. It waits while the stage is full, so that no more is fetched."""

    async def run(self) -> None:
        """Do the stage's timed and background work until cancelled. It raises if that work fails."""

    async def drain(self) -> None:
        """Start nothing new, and finish or give up what is under way within five seconds."""


StageFactory = Callable[[Partition], Stage]


class Log(Protocol):
    """The topics, as intake and the commands see them. Any process may open it beside a running driver."""

    async def append(self, entries: Sequence[Entry]) -> None:
        """Durable on return. Each entry goes to the partition of its key."""

    async def configure(self, configuration: Configuration) -> None:
        """Append it to every partition of the events."""

    def read(self, topic: Topic, after: Mapping[int, int] | None = None) -> Iterator[Stored]:
        """What the topic holds now, partition by partition, past the given offsets. It blocks."""

    async def ends(self, topic: Topic) -> dict[int, int]:
        """For each partition, an offset past which `read` gives only what is written from now on."""

    async def history_starts(self) -> dict[int, int]:
        """For each partition, the offset before which retention has replaced the events by snapshots."""

    async def lag(self) -> dict[Role, int]:
        """The records that each role, in whichever process, has not finished yet."""

    def partition_of(self, key: str) -> int: ...

    async def recall(self, name: str) -> bytes | None:
        """A small shared value: a connector's cursor, the pause switch, the history of the settings."""

    async def note(self, name: str, value: bytes | None) -> None: ...

    async def notes(self, prefix: str) -> dict[str, bytes]:
        """All the notes whose names start so."""

    async def close(self) -> None: ...


class Driver(Protocol):
    @property
    def log(self) -> Log: ...

    async def run(self, stages: Mapping[Role, StageFactory]) -> None:
        """Feed the stages until cancelled, then drain them."""

    def ready(self) -> bool: ...

    def status_topic(self) -> str:
        """The id of the optional topic of statuses, which the Faust app creates. Empty while there is none."""

    def lag(self) -> Mapping[Role, int]:
        """Records that wait for each stage of this process."""
