"""Keeps one stage running on one partition: claims it, feeds it, and builds it again when it fails."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.kafka.changelog import FORWARDED_ROW
from reticent.streams.drivers.kafka.faust_app import FETCH_BYTES, Batch
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.routing import chat_key_of, key_text
from reticent.streams.drivers.kafka.topics import partition_of
from reticent.streams.log import Entry, Role, Stage, StageFactory, Stored
from reticent.streams.tasks import stop

OWNERSHIP_ROW = "@owned"  # written only to see whether the broker takes it
DRAIN_SECONDS = 5.5
SAVE_POSITION_SECONDS = 10.0
PASSES_BETWEEN_TURNS = 12
SECONDS_BETWEEN_TURNS = 0.003  # fewer passes in a process that is busy with other things
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 10.0

Claim = Callable[[], Awaitable[tuple[KafkaPartition, int]]]  # gives the partition, and the offset to read from

logger = logging.getLogger(__name__)


class Turns:
    """Gives the partitions of a role their batches one at a time, and lets the event loop do its other work between.

    A transaction takes three round trips, and each takes a dozen passes of the loop. If the partitions folded side by
    side, a pass would wait for all their batches.
    """

    def __init__(self) -> None:
        self._waiting = asyncio.Lock()

    async def wait(self) -> None:
        async with self._waiting:
            until = time.monotonic() + SECONDS_BETWEEN_TURNS
            for _ in range(PASSES_BETWEEN_TURNS):
                await asyncio.sleep(0)
                if time.monotonic() > until:
                    break


class Feed:
    """The records between the agent and one build of a stage."""

    def __init__(self, partition: KafkaPartition, start: int, stage: Stage, role: Role) -> None:
        self.partition, self._stage, self._role = partition, stage, role
        self._fetched = start
        self._inbox: list[ConsumerRecord] = []
        self._inbox_bytes = 0
        self._arrived = asyncio.Event()
        self._routing: list[ConsumerRecord] = []
        self._taken: deque[int] = deque()  # offsets that the stage may not have committed yet
        self._is_out_of_range = False
        self._in_doubt = asyncio.Event()

    @property
    def wanted(self) -> int | None:
        return self._fetched if self._inbox_bytes < FETCH_BYTES // 2 else None

    def receive(self, batch: Batch) -> None:
        if batch.start != self._fetched:  # fetched for an earlier build
            return
        self._fetched = batch.end
        if batch.records:
            self._inbox += batch.records
            self._inbox_bytes += sum(record.serialized_value_size for record in batch.records) + 64 * len(batch.records)
            self._arrived.set()

    def out_of_range(self) -> None:
        """End this build. The next claim finds out what became of the records."""
        self._is_out_of_range = True
        self._arrived.set()

    def check_ownership(self) -> None:
        """Commit now. If another worker has had the partition meanwhile, that fails and ends this build."""
        self._in_doubt.set()

    @property
    def position(self) -> int:
        """The first offset that is not done with. Unlike the stage's own position, it passes transaction markers."""
        self._drop_committed()
        waiting = self._routing or self._inbox
        return self._taken[0] if self._taken else waiting[0].offset if waiting else self._fetched

    def lag(self, end: int) -> int:
        self._drop_committed()
        return len(self._taken) + len(self._routing) + len(self._inbox) + max(0, end - self._fetched)

    def _drop_committed(self) -> None:
        committed, taken = self.partition.position, self._taken
        if taken and taken[-1] < committed:
            taken.clear()
        while taken and taken[0] < committed:
            taken.popleft()

    async def run(self, turns: Turns) -> None:
        while await self._arrived.wait():
            await turns.wait()
            if self._is_out_of_range:
                raise OffsetOutOfRangeError(self._fetched)
            self._arrived.clear()
            self._routing, self._inbox, self._inbox_bytes = self._inbox, [], 0
            batch = await self._route(self._routing)
            self._routing = []
            self._drop_committed()
            self._taken.extend([stored.offset for stored in batch])
            if batch:
                await self._stage.take(batch)

    async def keep_saving_position(self) -> None:
        """Past the markers at the end, so that their deletion does not look like a loss of unread records."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(SAVE_POSITION_SECONDS):
                    await self._in_doubt.wait()
            if self._in_doubt.is_set():
                self._in_doubt.clear()
                await self.partition.commit([], {OWNERSHIP_ROW: b""})
            elif self.position > self.partition.position:
                await self.save_position()

    async def save_position(self) -> None:
        """It returns after every commit before it."""
        position = self.position
        # While the stage has records, a commit of its own with a later position may be under way.
        is_due = position > self.partition.position and not self._taken
        await self.partition.commit([], {}, position if is_due else None)

    async def _route(self, records: Sequence[ConsumerRecord]) -> list[Stored]:
        """Forward the events of other partitions' chats to them, once, and return the rest."""
        number, count = self.partition.number, self.partition.count
        if self._role != "fold":
            return [Stored(record.offset, key_text(record.key), record.value or b"", number) for record in records]
        own, misrouted = [], []
        forwarded = int(self.partition.get(FORWARDED_ROW) or -1)
        for record in records:
            value = record.value or b""
            key = chat_key_of(value)
            if not key or partition_of(key, count) == number:
                own.append(Stored(record.offset, key or key_text(record.key), value, number))
            elif record.offset > forwarded:
                misrouted.append(Entry("events", key, value))
        if misrouted:
            await self.partition.forward(misrouted, {FORWARDED_ROW: b"%d" % records[-1].offset})
        return own


class Supervisor:
    def __init__(self, name: str, role: Role, claim: Claim, build: StageFactory, turns: Turns) -> None:
        self._name, self._role, self._claim, self._build, self._turns = name, role, claim, build, turns
        self.feed: Feed | None = None  # None while the stage is being built
        self._claiming = self._draining = False
        self._task = asyncio.create_task(self._restart_on_failure())

    async def release(self, *, drain: bool) -> None:
        if not self._task.cancelling():
            self._draining = drain
            self._task.cancel()
        while (await asyncio.wait([self._task], timeout=1))[1]:
            if self._claiming:  # aiokafka swallows a cancellation at times
                self._task.cancel()

    async def _restart_on_failure(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            started = time.monotonic()
            try:
                await self._claim_and_work()
            except (ReticentError, KafkaError, TimeoutError) as error:
                logger.warning("Dropped %s after: %r", self._name, error)
            except Exception:  # its text may quote a message, and the log's formatter leaves that out of a traceback
                logger.exception("Dropped %s after an error", self._name)
            if self._task.cancelling():
                return
            lasted = time.monotonic() - started > LAST_RETRY_SECONDS
            pause = FIRST_RETRY_SECONDS if lasted else min(2 * pause, LAST_RETRY_SECONDS)
            await asyncio.sleep(pause)

    async def _claim_and_work(self) -> None:
        self._claiming = True
        partition, start = await self._claim()
        self._claiming = False
        try:
            if self._task.cancelling():
                return
            stage = self._build(partition)
            feed = self.feed = Feed(partition, start, stage, self._role)
            logger.info("Holding %s from offset %d", self._name, start)
            await self._work(partition, stage, feed)
        finally:
            self.feed = None
            await partition.close()

    async def _work(self, partition: KafkaPartition, stage: Stage, feed: Feed) -> None:
        jobs = feed.run(self._turns), feed.keep_saving_position(), stage.run(), partition.write(), partition.spill()
        tasks = feeding, *_ = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        except asyncio.CancelledError:
            if self._draining:
                await stop(feeding)
                async with asyncio.timeout(DRAIN_SECONDS):
                    await stage.drain()
                    await feed.save_position()
            raise
        finally:
            await stop(*tasks)
