"""One partition's archive, in one SQLite file."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from reticent.processors.chat.configuration import NO_OVERLAY, Overlay
from reticent.processors.routing import AddressingModel
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Event, Message
from reticent.schemas.outputs import Prompt
from reticent.streams.drivers.embedded.erasure.scrub import rewrite_wait_seconds
from reticent.streams.retrieval.archive.posts import Post
from reticent.streams.retrieval.archive.projection import Projection
from reticent.streams.retrieval.archive.recall import Recalled, recall
from reticent.streams.retrieval.archive.tables import Tables

T = TypeVar("T")

FORMAT = 2
ERASED_IDS_SECONDS = 366 * 86_400  # the longest that a message can be kept
_REMOVED_AT_ONCE = 2000
_FILL_AFTER_TRIMMING = 0.9
DAMAGE = (sqlite3.DatabaseError, msgspec.DecodeError)

logger = logging.getLogger(__name__)


class ArchiveReader(Protocol):
    async def read(self, key: str, reader: Callable[["Archive"], T]) -> T | None:
        """What `reader` finds in the archive that holds this chat, or None if that cannot be used now."""

    async def hold(self, numbers: Iterable[int]) -> None:
        """Keep the archives of these partitions ready. It may go on until cancelled."""


class Archive:
    """Without a `path` it is a temporary file, which the system removes even after a crash.

    A file that is damaged, or was built another way, is started afresh.
    """

    def __init__(
        self,
        addressing: AddressingModel,
        path: Path | None = None,
        *,
        overlay: Overlay = NO_OVERLAY,
        backfill: bool = True,
    ) -> None:
        self._addressing, self._path, self._overlay, self._backfill = addressing, path, overlay, backfill
        self._build = f"{FORMAT} {version('pystemmer')} {version('simplemma')} {backfill}"
        with suppress(*DAMAGE, ReticentError):
            if self._open():
                return
        self.clear()

    def _open(self) -> bool:
        """Whether the file can be gone on with."""
        if self._path:
            self._path.touch(mode=0o600)  # it holds what people wrote
        self._db = sqlite3.connect(self._path or "", check_same_thread=False)
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._tables = Tables(self._db)
        self._projection = Projection(self._tables, self._addressing, self._overlay, backfill=self._backfill)
        return self._tables.recall("build") == self._build

    def clear(self) -> None:
        with suppress(AttributeError):
            self._db.close()
        if self._path:
            self._path.unlink(missing_ok=True)
        self._open()
        with self._db:
            self._tables.note("build", self._build)

    def close(self) -> None:
        self._db.close()

    @property
    def position(self) -> int | None:
        """The offset of the last event that it has seen."""
        offset = self._tables.recall("position")
        return offset if isinstance(offset, int) else None

    def add(self, events: Iterable[tuple[int, Event]], position: int | None = None, now: float | None = None) -> None:
        """Events with their offsets, in one transaction. Without `now`, nothing is refused for its age."""
        with self._db:
            for offset, event in events:
                try:
                    self._projection.apply(event, offset, now)
                except DAMAGE:
                    raise
                except Exception as error:  # it would fail again at every rebuild
                    logger.error("The archive leaves out the event at offset %d: %s", offset, type(error).__name__)
            self._tables.flush()
            if position is not None:
                self._tables.note("position", position)
            if self._projection.has_removed_words:
                self._tables.note("unscrubbed", 1)
                self._projection.has_removed_words = False

    async def read(self, key: str, reader: Callable[["Archive"], T]) -> T:
        """A program that adds the events itself uses the archive as its own `ArchiveReader`."""
        return reader(self)

    async def hold(self, numbers: Iterable[int]) -> None:
        """It is always ready."""

    def recall(self, prompt: Prompt, transcripts: Mapping[str, str] = {}) -> Recalled | None:
        """`transcripts` are of voice notes, by message, and not yet in the log."""
        with self._db:
            self._db.execute("BEGIN")  # or each of its dozens of queries would lock and check the file
            chat = self._tables.chat(prompt.key)
            return recall(chat, prompt, transcripts) if chat else None

    def latest(self, key: str, limit: int) -> list[Post]:
        """A chat's last messages, oldest first."""
        chat = self._tables.chat(key)
        return [row.post for row in reversed(chat.latest(limit))] if chat else []

    def may_show(self, key: str, message: Message) -> bool:
        """Whether a message that a platform still holds has not been erased here."""
        chat = self._tables.chat(key)
        return not (chat and (chat.is_erased(message.id) or message.ts < chat.forgot_at(message.author.id)))

    def expire(self, now: float, max_bytes: int) -> None:
        """Remove what is too old and then, if the file is too large, what would expire soonest."""
        self._remove("expires <= ?", now)
        if (used := self._used_bytes()) > max_bytes:
            (count,) = self._db.execute("SELECT count(*) FROM messages").fetchone()
            kept = int(count * _FILL_AFTER_TRIMMING * max_bytes / used)
            query = "SELECT coalesce(max(expires), 0) FROM (SELECT expires FROM messages ORDER BY expires LIMIT ?)"
            self._remove("expires <= ?", self._db.execute(query, [count - kept]).fetchone()[0])
            with self._db:
                self._tables.index.merge()

    def drop_before(self, offset: int) -> None:
        """Remove what the log no longer holds."""
        if offset > int(self._tables.recall("start") or 0):
            self._remove("log_offset < ?", offset)
            with self._db:
                self._tables.note("start", offset)

    @property
    def needs_scrubbing(self) -> bool:
        return bool(self._tables.recall("unscrubbed"))

    @property
    def scrub_wait_seconds(self) -> float:
        """The least time between two rewrites, as for the store."""
        return rewrite_wait_seconds(self._db)

    def scrub(self, now: float, give_up: Callable[[], bool] = lambda: False) -> None:
        """Rewrite the index and the file, so that no byte of removed words is left in either."""
        self._db.set_progress_handler(give_up, 10_000)
        try:
            with self._db:
                self._db.execute("DELETE FROM erased WHERE ts < ?", [now - ERASED_IDS_SECONDS])
                self._tables.index.merge()
            self._db.execute("VACUUM")
        finally:
            self._db.set_progress_handler(None, 0)
        with self._db:
            self._tables.note("unscrubbed", 0)

    def _remove(self, condition: str, value: float) -> None:
        while rows := self._tables.select(f"{condition} LIMIT {_REMOVED_AT_ONCE}", value):
            with self._db:
                self._tables.remove(rows)
                self._tables.note("unscrubbed", 1)

    def _used_bytes(self) -> int:
        query = "SELECT (page_count - freelist_count) * page_size"
        return int(
            self._db.execute(f"{query} FROM pragma_page_count, pragma_freelist_count, pragma_page_size").fetchone()[0]
        )
