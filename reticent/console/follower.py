"""Keeps a `History` in step with a deployment's log, or fills one from files."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby, islice
from operator import attrgetter

from reticent.console.history import History
from reticent.console.index import Index
from reticent.console.records import PAGE, Records
from reticent.lab.inputs.log import Bench, Setup
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import End
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.erasure.index import event_of
from reticent.streams.log import Entry, Log, Stored, Topic

POLL_SECONDS = 0.25
COPY_POLL_SECONDS = 0.5  # on Kafka, each poll asks the brokers
RETRY_SECONDS = 2
OWN_WRITE_SECONDS = 5
_COPIED: tuple[Topic, ...] = ("dead", "events", "decisions", "responses")

logger = logging.getLogger(__name__)


class Follower:
    def __init__(self, log: Log, setup: Setup) -> None:
        self._log, self._setup = log, setup
        self._starts: dict[int, int] | None = None
        self._begin()

    async def run(self) -> None:
        """Until cancelled. While the log cannot be read, the console shows what it has."""
        while True:
            try:
                await self._catch_up()
                await asyncio.sleep(POLL_SECONDS if isinstance(self._log, EmbeddedLog) else COPY_POLL_SECONDS)
            except (ReticentError, OSError, sqlite3.Error) as error:
                logger.warning("The console cannot read the log for now: %s", error)
                await asyncio.sleep(RETRY_SECONDS)

    async def until(self, has_come: Callable[[Index], bool]) -> None:
        """Give what this process has just logged a few seconds to come back, so that the next request sees it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(OWN_WRITE_SECONDS):
                while not has_come(self.history.index):
                    await asyncio.sleep(0.05)

    @property
    def may_hold_erased(self) -> bool:
        """A copy that is still being made has not come to all the erasures yet."""
        return self.is_indexing and not isinstance(self._log, EmbeddedLog)

    def letter_id(self, offset: int) -> str:
        """The id in the log of the dead letter that the records have at this offset."""
        return self._letters[offset - 1] if self._letters else f"0-{offset}"

    async def _catch_up(self) -> None:
        if (starts := await self._log.history_starts()) != self._starts:
            if self._starts is not None:  # what retention has dropped must leave the console too
                self._begin()
            self._starts = starts
        if not isinstance(self._log, EmbeddedLog):
            await self._copy()
        while await asyncio.to_thread(self.history.advance):
            pass
        self.is_indexing = False

    def _begin(self) -> None:
        log = self._log
        records = Records(log.store.connect()) if isinstance(log, EmbeddedLog) else Records.temporary()
        self.history, self.is_indexing = History(records, self._setup, log.partition_of), True
        self._after: dict[Topic, dict[int, int]] = {topic: {} for topic in _COPIED}
        self._ends: dict[Topic, dict[int, int]] = {}
        self._letters: list[str] = []

    async def _copy(self) -> None:
        """Ends are taken in reverse: no decision may come before its event, nor an erasure before a dead letter."""
        ends = {topic: await self._log.ends(topic) for topic in reversed(_COPIED)}
        for topic in _COPIED:
            if ends[topic] != self._ends.get(topic):
                records = _up_to(ends[topic], self._log.read(topic, dict(self._after[topic])))
                while await asyncio.to_thread(self._copy_page, topic, records):
                    pass
                self._ends[topic] = ends[topic]

    def _copy_page(self, topic: Topic, records: Iterator[Stored]) -> bool:
        page = list(islice(records, PAGE))
        if topic == "events":
            for partition, run in groupby(page, attrgetter("partition")):
                self.history.copy(filter(None, (event_of(stored.value) for stored in run)), partition)
        else:
            if topic == "dead":
                self._letters += [f"{stored.partition}-{stored.offset}" for stored in page]
            kept = [stored for stored in page if topic != "responses" or b'"basis"' in stored.value]
            self.history.records.add([Entry(topic, stored.key, stored.value) for stored in kept])
        self._after[topic] |= {stored.partition: stored.offset for stored in page}
        self.history.advance()
        return bool(page)


def _up_to(ends: Mapping[int, int], records: Iterator[Stored]) -> Iterator[Stored]:
    return (stored for stored in records if stored.offset <= ends[stored.partition])


def history_of_files(bench: Bench, setup: Setup) -> History:
    """Decided as `reticent replay` decides them."""
    history, replay = History(Records.temporary(), setup), bench.replay(setup)
    for batch in bench.batches(streams=False):
        bench.watch(folded := replay.fold(batch), replay)
        history.add(folded.events, folded.decisions)
    waiting = [state for state in replay.engine.chats.values() if state.pacing.tasks]
    ends = [End(chat=state.chat, source=state.source, ts=state.clock) for state in waiting]
    last = replay.finish()
    history.add(ends if last.decisions else (), last.decisions)
    for chat in history.index.chats.values():
        chat.title = chat.title or bench.source.titles.get(chat.chat, "")
    return history
