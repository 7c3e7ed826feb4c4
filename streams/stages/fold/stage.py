"""Runs the fold over one partition of the events.

A batch's outputs, its chats' new states and the position are one commit, so a crash at any point either loses the
whole batch, which is then folded again to the same result, or none of it.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress

from reticent.processors.engine import Engine, Models
from reticent.schemas.codec import dead_letter, decode, decode_event, decode_state, encode, encode_state, encode_states
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration, Event, SettingsChange, Snapshot, Tick
from reticent.schemas.outputs import DeadLetter, Decision, Output, Prompt, Receipt, Response, Window
from reticent.schemas.state import ChatState
from reticent.streams.log import Entry, Partition, Stored, Topic, entry, snapshot_of
from reticent.streams.monitoring import metrics
from reticent.streams.stages.fold.timers import Timers, Wake

HOT_CHATS = 120_000  # decoded states in one process; the others are read from the table when they speak
IDLE_SECONDS = 600
RECEIPTS = 20_000  # how many posted events a partition can answer a second time

_TOPIC_OF: dict[type, Topic] = {
    Decision: "decisions",
    Prompt: "prompts",
    Response: "responses",
    Window: "windows",
    Receipt: "receipts",
    DeadLetter: "dead",
}
Rows = dict[str, bytes | None]


class FoldStage:
    def __init__(self, partition: Partition, models: Models, now: Callable[[], float] = time.time) -> None:
        self._partition = partition
        self._now = now
        self._chats: dict[str, ChatState] = {}
        self._last_used: OrderedDict[str, float] = OrderedDict()
        self.engine = Engine(models, chats=self._chats)
        if logged := partition.get("configuration"):
            self.engine.fold([decode(logged, Configuration)])
        self._timers = Timers()
        self._timers_changed = asyncio.Event()
        for name, value in partition.scan("wake:"):
            self._timers.set(name.removeprefix("wake:"), decode(value, Wake))
        self._receipts = OrderedDict.fromkeys(name for name, _ in partition.scan("receipt:"))
        self._erasures = {name.removeprefix("erase:"): int(value) for name, value in partition.scan("erase:")}
        self._erasing = asyncio.Lock()

    async def take(self, batch: Sequence[Stored]) -> None:
        await self._erase()
        events, outputs = _decode(batch)
        keys = self._load(events)
        configuration = self.engine.configuration
        outputs += self.engine.fold(events)

        states = {f"chat:{key}": self._chats[key] for key in keys if key in self._chats}
        rows: Rows = dict(zip(states, encode_states(states.values()), strict=True))
        entries = self._entries(outputs, rows)
        self._reschedule(keys, rows)
        if self.engine.configuration is not configuration:
            rows["configuration"] = encode(self.engine.configuration)
            entries += self._nudges()
        erasures = {output.key: batch[-1].offset for output in outputs if type(output) is Snapshot}
        rows |= {f"erase:{key}": b"%d" % offset for key, offset in erasures.items()}
        await self._partition.commit(entries, rows, batch[-1].offset + 1)
        self._partition.cache(dict.fromkeys(states))

        metrics.observe_fold(events, outputs)
        self._erasures |= erasures
        await self._erase()
        self._evict()

    async def run(self) -> None:
        """Turn deadlines into ticks in the log, where replay will find them."""
        await self._erase()
        reported = 0.0
        try:
            while True:
                await self.tick()
                if self._now() - reported >= 1:
                    reported = self._now()
                    self._report_pending()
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

    def _load(self, events: list[Event]) -> list[str]:
        keys = list(dict.fromkeys(event.key for event in events if not isinstance(event, Configuration)))
        now = self._now()
        for key in keys:
            if key not in self._chats and (stored := self._partition.get(f"chat:{key}")):
                self._chats[key] = read_state(key, stored)
            self._last_used[key] = now
            self._last_used.move_to_end(key)
        return keys

    def _evict(self) -> None:
        idle_since, capacity = self._now() - IDLE_SECONDS, HOT_CHATS // self._partition.count
        while self._last_used and (
            len(self._last_used) > capacity or next(iter(self._last_used.values())) < idle_since
        ):
            key, _ = self._last_used.popitem(last=False)
            if state := self._chats.pop(key, None):
                self._partition.cache({f"chat:{key}": encode_state(state)})

    def _entries(self, outputs: list[Output], rows: Rows) -> list[Entry]:
        return [
            Entry(topic, output.key, self._first_receipt(output, rows) if type(output) is Receipt else encode(output))
            for output in outputs
            if (topic := _TOPIC_OF.get(type(output)))
        ]

    def _first_receipt(self, receipt: Receipt, rows: Rows) -> bytes:
        """An event that is posted again is decided no second time, but gets the same answer."""
        name = f"receipt:{receipt.id}"
        if name in self._receipts and (first := rows.get(name) or self._partition.get(name)):
            return first
        value = encode(receipt)
        if receipt.decisions and not receipt.error:
            rows[name], self._receipts[name] = value, None
            if len(self._receipts) > RECEIPTS:
                rows[self._receipts.popitem(last=False)[0]] = None
        return value

    def _reschedule(self, keys: list[str], rows: Rows) -> None:
        for key in keys:
            state = self._chats.get(key)
            wake = None
            if state and state.wake is not None and not state.imported:
                oldest = min((task.since for task in state.tasks), default=None)
                wake = Wake(state.wake, state.source, state.chat, len(state.tasks), oldest)
            if wake != self._timers.wakes.get(key):
                self._timers.set(key, wake)
                rows[f"wake:{key}"] = wake and encode(wake)
                self._timers_changed.set()

    def _nudges(self) -> list[Entry]:
        """New settings may move a deadline. An empty change makes each waiting chat work its own out again."""
        now = self._now()
        waiting = [wake for wake in self._timers.wakes.values() if wake.tasks]
        return [entry("events", SettingsChange(chat=wake.chat, source=wake.source, ts=now, set={})) for wake in waiting]

    async def _erase(self) -> None:
        """Finish the erasures that are committed, before anything more is folded."""
        async with self._erasing:
            for key, through in list(self._erasures.items()):
                state = self._chats.get(key) or read_state(key, self._partition.get(f"chat:{key}") or b"")
                await self._partition.forget(snapshot_of(state), through)
                await self._partition.commit([], {f"erase:{key}": None})
                del self._erasures[key]

    def _report_pending(self) -> None:
        wakes = self._timers.wakes.values()
        oldest = min((wake.oldest_ts for wake in wakes if wake.oldest_ts is not None), default=None)
        metrics.track_pending(self._partition.number, sum(wake.tasks for wake in wakes), oldest)


def read_state(key: str, stored: bytes) -> ChatState:
    try:
        return decode_state(stored)
    except ValueError as error:
        advice = "it is damaged or from a newer Reticent; `reticent rebuild` makes it again from the log"
        raise ReticentError(f"cannot read the state of chat {key!r} ({error}): {advice}") from None


def _decode(batch: Sequence[Stored]) -> tuple[list[Event], list[Output]]:
    events: list[Event] = []
    unreadable: list[Output] = []
    for record in batch:
        try:
            events.append(decode_event(record.value))
        except BadRecord as error:
            where = f"partition {record.partition}, offset {record.offset}"
            unreadable.append(dead_letter(record.value, str(error), key=record.key, where=where))
    return events, unreadable
