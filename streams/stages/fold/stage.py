"""Runs the fold over one partition of the events.

A batch's outputs, the changes to its chats' states and the position are one commit, so a crash at any point either
loses the whole batch, which is then folded again to the same result, or none of it.

A chat whose stored state is damaged is *held*: its events stay in the log undecided, and the other chats go on. A row
marks the first of them, so that `reticent rebuild` can restore the state and then decide them.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from reticent.processors.engine import Engine, Models
from reticent.schemas.codec import dead_letter, decode_event, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import (
    AnyChatEvent,
    Configuration,
    Correction,
    Erasure,
    Event,
    SettingsChange,
    Snapshot,
    Tick,
)
from reticent.schemas.outputs import DeadLetter, Decision, Output, Prompt, Receipt, Response, Window
from reticent.schemas.state import ChatState
from reticent.streams.log import Entry, Partition, Rows, Stored, Topic, entry, read_row
from reticent.streams.monitoring import metrics
from reticent.streams.stages.fold.cache import StateCache
from reticent.streams.stages.fold.receipts import FirstReceipts
from reticent.streams.stages.fold.rows import HELD, DamagedState, read_configuration, stored_state, why_held
from reticent.streams.stages.fold.statuses import Statuses
from reticent.streams.stages.fold.timers import Timers, Wake

HOT_CHATS = 120_000  # decoded states in one process; the others are read from the table when they speak
IDLE_SECONDS = 600

_TOPIC_OF: dict[type, Topic] = {
    Decision: "decisions",
    Prompt: "prompts",
    Response: "responses",
    Window: "windows",
    Receipt: "receipts",
    DeadLetter: "dead",
    Erasure: "erasures",
}

logger = logging.getLogger(__name__)


class _Admitted(NamedTuple):
    offsets: list[int]
    events: list[Event]  # to fold
    keys: dict[str, None]  # of their chats, which are loaded
    refusals: list[Output]  # for the other records


class FoldStage:
    def __init__(
        self,
        partition: Partition,
        models: Models,
        now: Callable[[], float] = time.time,
        status_topic: Callable[[], str] = lambda: "",
    ) -> None:
        self._partition = partition
        self._now = now
        self._cache = StateCache(partition)
        self._folding = asyncio.Lock()
        self.engine = Engine(models, chats=self._cache)
        if logged := partition.get("configuration"):
            self.engine.fold([read_configuration(logged)])
        self._receipts = FirstReceipts(partition)
        self._statuses = Statuses(partition, self.engine, status_topic, now)
        self._held = {name.removeprefix(HELD) for name, _ in partition.scan(HELD)}
        for key in self._held:
            logger.error("%s", why_held(key))
        self._timers = Timers()
        self._timers_changed = asyncio.Event()
        for name, value in partition.scan("wake:"):
            key = name.removeprefix("wake:")
            self._timers.set(key, read_row(name, value, Wake) or self._recover_wake(key))

    async def take(self, batch: Sequence[Stored]) -> None:
        async with self._folding:
            await self._fold(batch)
            self._evict()

    async def _fold(self, batch: Sequence[Stored]) -> None:
        rows: Rows = {}
        offsets, events, keys, outputs = self._admit(batch, rows)
        configuration = self.engine.configuration
        produced = self.engine.fold_each(events)
        outputs += chain.from_iterable(produced)

        states = self._cache.take_rows()
        rows |= states
        entries = self._entries(outputs, rows)
        self._reschedule(keys, rows)
        if self.engine.configuration is not configuration:
            rows["configuration"] = encode(self.engine.configuration)
            entries += self._reschedule_requests()
        entries += self._statuses.updates(keys, rows)
        # Work under way looks in the small topic of erasures. What is built from the log finds them among the events.
        entries += [entry("events", output) for output in outputs if type(output) in (Erasure, Correction)]
        snapshots = _latest_snapshots(offsets, produced) if Snapshot in map(type, outputs) else []
        await self._partition.commit(entries, rows, batch[-1].offset + 1, snapshots)
        self._partition.cache(dict.fromkeys(states))
        metrics.observe_fold(events, outputs)

    async def run(self) -> None:
        """Turn deadlines into ticks in the log, where replay will find them."""
        reported = 0.0
        try:
            while True:
                await self.tick()
                await self._statuses.catch_up(self._folding)
                if self._now() - reported >= 1:
                    reported = self._now()
                    self._report_pending()
                    # A state that was evicted during its commit would be in neither the cache nor the table.
                    if not self._folding.locked():
                        self._evict()
                self._timers_changed.clear()
                wake = self._timers.next_ts()
                with suppress(TimeoutError):
                    async with asyncio.timeout(1 if wake is None else min(1, wake - self._now())):
                        await self._timers_changed.wait()
        finally:
            metrics.track_pending(self._partition.number, 0, None)

    async def tick(self) -> None:
        if due := self._timers.fire(self._now()):
            ticks = [entry("events", Tick(chat=wake.chat, source=wake.source, ts=wake.ts)) for wake in due]
            await self._partition.commit(ticks, {})

    async def drain(self) -> None:
        """Nothing outlives a batch."""

    def _admit(self, batch: Sequence[Stored], rows: Rows) -> _Admitted:
        offsets, events, keys, refusals = admitted = _Admitted([], [], {}, [])
        now = self._now()
        for record in batch:
            try:
                event = decode_event(record.value)
            except BadRecord as error:
                where = f"partition {record.partition}, offset {record.offset}"
                refusals.append(dead_letter(record.value, str(error), key=record.key, where=where))
                continue
            if not isinstance(event, Configuration) and (key := event.key) not in keys:
                if key in self._held or not self._load(key, record.offset, now, rows):
                    if event.receipt:
                        refusals.append(_refusal(event, event.receipt))
                    continue
                keys[key] = None
            offsets.append(record.offset)
            events.append(event)
        return admitted

    def _load(self, key: str, offset: int, now: float, rows: Rows) -> bool:
        """Bring the chat into the cache. If its state cannot be read, hold it from this offset on."""
        try:
            self._cache.load(key, now)
        except DamagedState as error:
            logger.error("%s; its events wait until then, and the other chats go on", error)
            self._held.add(key)
            rows[HELD + key] = b"%d" % offset
            return False
        return True

    def _evict(self) -> None:
        self._cache.evict(HOT_CHATS // self._partition.count, self._now() - IDLE_SECONDS)

    def _entries(self, outputs: list[Output], rows: Rows) -> list[Entry]:
        return [
            Entry(topic, output.key, self._receipts.first(output, rows) if type(output) is Receipt else encode(output))
            for output in outputs
            if (topic := _TOPIC_OF.get(type(output)))
        ]

    def _reschedule(self, keys: Iterable[str], rows: Rows) -> None:
        for key in keys:
            wake = _wake_of(state) if (state := self._cache.get(key)) else None
            if wake != self._timers.wakes.get(key):
                self._timers.set(key, wake)
                rows[f"wake:{key}"] = wake and encode(wake)
                self._timers_changed.set()

    def _recover_wake(self, key: str) -> Wake | None:
        logger.warning("The timer of chat %r is taken from its state, until `reticent rebuild` mends it", key)
        try:
            return _wake_of(state) if (state := stored_state(self._partition, key)) else None
        except DamagedState as error:
            logger.error("%s", error)
            return None

    def _reschedule_requests(self) -> list[Entry]:
        """New settings may move a deadline. An empty change makes each waiting chat work its own out again."""
        now = self._now()
        waiting = [wake for wake in self._timers.wakes.values() if wake.tasks]
        return [entry("events", SettingsChange(chat=wake.chat, source=wake.source, ts=now, set={})) for wake in waiting]

    def _report_pending(self) -> None:
        wakes = self._timers.wakes.values()
        oldest = min((wake.oldest_ts for wake in wakes if wake.oldest_ts is not None), default=None)
        metrics.track_pending(self._partition.number, sum(wake.tasks for wake in wakes), oldest)


def _refusal(event: AnyChatEvent, receipt: str) -> Receipt:
    return Receipt(chat=event.chat, source=event.source, id=receipt, ts=event.ts, error=why_held(event.key))


def _latest_snapshots(offsets: list[int], produced: list[list[Output]]) -> list[Stored]:
    latest = {
        output.key: (offset, output)
        for offset, outputs in zip(offsets, produced, strict=True)
        for output in outputs
        if type(output) is Snapshot
    }
    return [Stored(offset, key, encode(snapshot)) for key, (offset, snapshot) in latest.items()]


def _wake_of(state: ChatState) -> Wake | None:
    if state.pacing.wake is None or state.timekeeping.imported:
        return None
    oldest = min((task.since for task in state.pacing.tasks), default=None)
    return Wake(state.pacing.wake, state.source, state.chat, len(state.pacing.tasks), oldest)
