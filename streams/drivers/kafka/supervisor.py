"""Keeps one stage running on one partition: claims it, feeds it, and builds it again when it fails."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.kafka.faust_app import FETCH_BYTES, Batch
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.repartition import key_text, true_key
from reticent.streams.drivers.kafka.topics import partition_of
from reticent.streams.log import Entry, Role, Stage, StageFactory, Stored
from reticent.streams.tasks import stop

FORWARDED_ROW = "@forwarded"
DRAIN_SECONDS = 5.5
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 10.0

logger = logging.getLogger(__name__)


class Feed:
    """The records between the agent and one build of a stage."""

    def __init__(self, partition: KafkaPartition, stage: Stage, role: Role) -> None:
        self._partition, self._stage, self._role = partition, stage, role
        self._fetched = partition.position
        self._inbox: list[ConsumerRecord] = []
        self._inbox_bytes = 0
        self._arrived = asyncio.Event()
        self._sorting: list[ConsumerRecord] = []
        self._taken: deque[int] = deque()  # offsets that the stage may not have committed yet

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

    @property
    def position(self) -> int:
        """The first offset that is not done with. Unlike the committed position, it passes transaction markers."""
        self._drop_committed()
        waiting = self._sorting or self._inbox
        return self._taken[0] if self._taken else waiting[0].offset if waiting else self._fetched

    def lag(self, end: int) -> int:
        self._drop_committed()
        return len(self._taken) + len(self._sorting) + len(self._inbox) + max(0, end - self._fetched)

    def _drop_committed(self) -> None:
        committed, taken = self._partition.position, self._taken
        if taken and taken[-1] < committed:
            taken.clear()
        while taken and taken[0] < committed:
            taken.popleft()

    async def run(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            self._sorting, self._inbox, self._inbox_bytes = self._inbox, [], 0
            batch = await self._own(self._sorting)
            self._sorting = []
            self._drop_committed()
            self._taken.extend([stored.offset for stored in batch])
            if batch:
                await self._stage.take(batch)

    async def _own(self, records: Sequence[ConsumerRecord]) -> list[Stored]:
        """Pass the events of other partitions' chats on to them, once, and return the rest."""
        number, count = self._partition.number, self._partition.count
        if self._role != "fold":
            return [Stored(record.offset, key_text(record.key), record.value or b"", number) for record in records]
        own, strays = [], []
        forwarded = int(self._partition.get(FORWARDED_ROW) or -1)
        for record in records:
            value = record.value or b""
            key = true_key(value)
            if not key or partition_of(key, count) == number:
                own.append(Stored(record.offset, key or key_text(record.key), value, number))
            elif record.offset > forwarded:
                strays.append(Entry("events", key, value))
        if strays:
            await self._partition.forward(strays, {FORWARDED_ROW: b"%d" % records[-1].offset})
        return own


class Holding:
    def __init__(
        self, name: str, role: Role, claim: Callable[[], Awaitable[KafkaPartition]], build: StageFactory
    ) -> None:
        self._name, self._role, self._claim, self._build = name, role, claim, build
        self.feed: Feed | None = None  # None while the stage is being built
        self._claiming = self._draining = False
        self._task = asyncio.create_task(self._keep())

    async def release(self, *, drain: bool) -> None:
        if not self._task.cancelling():
            self._draining = drain
            self._task.cancel()
        while (await asyncio.wait([self._task], timeout=1))[1]:
            if self._claiming:  # aiokafka swallows a cancellation at times
                self._task.cancel()

    async def _keep(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            started = time.monotonic()
            try:
                await self._hold()
            except (ReticentError, KafkaError, TimeoutError) as error:
                logger.warning("Dropped %s after: %r", self._name, error)
            except Exception:  # its words may quote a message
                logger.exception("Dropped %s after an error", self._name)
            if self._task.cancelling():
                return
            lasted = time.monotonic() - started > LAST_RETRY_SECONDS
            pause = FIRST_RETRY_SECONDS if lasted else min(2 * pause, LAST_RETRY_SECONDS)
            await asyncio.sleep(pause)

    async def _hold(self) -> None:
        self._claiming = True
        partition = await self._claim()
        self._claiming = False
        try:
            if self._task.cancelling():
                return
            stage = self._build(partition)
            feed = self.feed = Feed(partition, stage, self._role)
            logger.info("Holding %s from offset %d", self._name, partition.position)
            await self._work(partition, stage, feed)
        finally:
            self.feed = None
            await partition.close()

    async def _work(self, partition: KafkaPartition, stage: Stage, feed: Feed) -> None:
        jobs = feed.run(), stage.run(), partition.write(), partition.spill()
        tasks = feeding, *_ = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        except asyncio.CancelledError:
            if self._draining:
                await stop(feeding)
                async with asyncio.timeout(DRAIN_SECONDS):
                    await stage.drain()
                    await partition.commit([], {})  # returns after every commit before it
            raise
        finally:
            await stop(*tasks)
