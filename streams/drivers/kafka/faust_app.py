"""A Faust app whose agent gets the records of each fetch as one event. The driver's use of Faust is all here.

Faust makes four tasks for every message and seeks to the group's offsets after a rebalance. Here a message is a whole
fetch, and each fetch starts where the `Listener` asks, so what Faust drops is fetched again.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as transport
from faust.types import TP, ConsumerMessage

from reticent.schemas.deployment import Kafka
from reticent.streams.drivers.kafka.connection import client_options, leave_brokers, stop_client

T = TypeVar("T")

FETCH_BYTES = 256 * 1024  # about 1,500 events, so that one partition's backlog delays the others little
FETCH_WAIT_MS = 200

_faust_logger = logging.getLogger("faust")  # a subclass would log Faust's own chatter as ours


@dataclass
class Batch:
    """The committed records of one partition from `start` up to `end`. There may be none."""

    partition: int
    start: int
    end: int
    records: list[ConsumerRecord]


@dataclass
class _Fetch:
    batches: list[Batch]
    taken: asyncio.Event = field(default_factory=asyncio.Event)


class Listener(Protocol):
    def wanted(self) -> Mapping[int, int | None]:
        """The next offset of each partition, or None for one that can take nothing now."""

    def receive(self, batch: Batch) -> None: ...

    def out_of_range(self, partition: int) -> None:
        """The partition does not hold the offset that was wanted."""

    async def revoked(self) -> None:
        """A rebalance begins, and waits for this."""

    async def assigned(self, partitions: set[int], generation: int) -> None: ...


class _OnlyConsume(BootStrategy):
    enable_web = enable_kafka_producer = enable_sensors = False


class Member(faust.App):
    """One member of the consumer group that reads one topic."""

    BootStrategy, logger = _OnlyConsume, _faust_logger

    def __init__(self, settings: Kafka, group: str, topic: str, listener: Listener) -> None:
        super().__init__(group, web_enabled=False, topic_disable_leader=True, stream_wait_empty=False)
        self.kafka, self.source, self.listener = settings, topic, listener
        self.transport.Consumer = _Consumer  # type: ignore[misc]

        async def feed(fetches: faust.StreamT[Any]) -> None:
            async for fetch in fetches:
                for batch in fetch.batches:
                    listener.receive(batch)
                fetch.taken.set()

        async def revoked(*_: Any, **__: Any) -> None:
            await listener.revoked()

        async def assigned(_: Any, partitions: set[TP], **__: Any) -> None:
            await listener.assigned({tp.partition for tp in partitions}, self.consumer_generation_id)

        self.agent(self.topic(topic, schema=_Fetches(), acks=False), name=group)(feed)
        self.on_partitions_revoked.connect(revoked)
        self.on_partitions_assigned.connect(assigned)  # type: ignore[arg-type]

    async def serve(self) -> None:
        """Until cancelled. If Faust stops by itself, this raises the cause."""
        try:
            await self.start()
            await self.wait_until_stopped()
            raise self.crash_reason or RuntimeError("Faust stopped")
        finally:
            await self.stop()

    def leave_brokers(self, brokers: Collection[int]) -> None:
        if consumer := self._thread._consumer:
            self._thread.thread_loop.call_soon_threadsafe(leave_brokers, consumer._client, brokers)

    async def first_offset(self, partition: int) -> int:
        tp = TopicPartition(self.source, partition)
        return int((await self._thread.call(self._thread.client.beginning_offsets([tp])))[tp])

    async def ends(self, partitions: Iterable[int]) -> dict[int, int]:
        """Where the committed records end. A partition under backpressure is not fetched, so no fetch would tell."""
        ends = self._thread.client.end_offsets([TopicPartition(self.source, number) for number in partitions])
        return {tp.partition: end for tp, end in (await self._thread.call(ends)).items()}

    async def report(self, positions: Mapping[int, int]) -> None:
        """Show positions to outside lag tools."""
        offsets = {TopicPartition(self.source, number): offset for number, offset in positions.items()}
        await self._thread.call(self._thread.client.commit(offsets))

    async def confirm(self, partition: int) -> None:
        """Raise unless the group still gives this member the partition."""
        client = self._thread.client
        offset = await self._thread.call(client.committed(TopicPartition(self.source, partition)))
        await self.report({partition: offset or 0})

    @property
    def _thread(self) -> "_Thread":
        return self.consumer._thread  # type: ignore

    def on_rebalance_return(self) -> None:
        """It only feeds the sensors, and warns that there are none."""

    def on_rebalance_end(self) -> None:
        self.rebalancing = False

    def _create_directories(self) -> None:
        """Nothing is kept on disk."""

    def _on_rebalance_when_stopped(self) -> None:
        """Faust would close the consumer from the wrong thread."""


class _Fetches(faust.Schema):  # type: ignore[type-arg]
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _Thread(transport.AIOKafkaConsumerThread):
    app: Member
    _consumer: AIOKafkaConsumer | None
    logger = _faust_logger

    @property
    def client(self) -> AIOKafkaConsumer:
        return self._ensure_consumer()

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> AIOKafkaConsumer:
        session_ms = int(self.app.kafka.session_seconds * 1000)
        return AIOKafkaConsumer(
            **client_options(self.app.kafka),
            group_id=self.app.conf.id,
            enable_auto_commit=False,
            auto_offset_reset="none",  # a reset would skip records in silence
            isolation_level="read_committed",
            max_partition_fetch_bytes=FETCH_BYTES,
            fetch_max_wait_ms=FETCH_WAIT_MS,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 4),
            rebalance_timeout_ms=30_000,
            metadata_max_age_ms=30_000,
        )

    async def on_thread_stop(self) -> None:
        client, self._consumer = self._consumer, None
        await super().on_thread_stop()
        if client:
            await stop_client(client)

    async def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Run it on the consumer's thread directly. In Faust's queue it would wait behind a long poll."""
        result = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.thread_loop))
        try:
            await asyncio.wait([result])
        finally:
            result.cancel()
        if result.cancelled():  # by aiokafka; passed on as it is, it would end the caller in silence
            raise KafkaError("the request was abandoned")
        return result.result()

    async def fetch(self, wanted: Mapping[int, int], seconds: float) -> list[Batch]:
        client, topic = self.client, self.app.source
        assignment = client._subscription.subscription.assignment
        starts = {tp: wanted[tp.partition] for tp in client.assignment() if tp.partition in wanted}
        for tp, start in starts.items():
            state = assignment.state_value(tp)
            if not state.has_valid_position or state.position != start:
                client.seek(tp, start)
        # A partition that does not exist is named too, since naming none means all.
        records = await client.getmany(TopicPartition(topic, -1), *starts, timeout_ms=int(seconds * 1000))
        if not starts or not assignment.active:
            return []
        ends = {tp: await client.position(tp) for tp in starts}
        return [
            Batch(tp.partition, start, ends[tp], records.get(tp, []))
            for tp, start in starts.items()
            if ends[tp] != start and assignment.active
        ]


class _Consumer(transport.Consumer):
    app: Member
    _thread: _Thread
    logger = _faust_logger

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, ConsumerMessage]]:
        if not self.flow_active:
            await self.wait(self.can_resume_flow)  # type: ignore[arg-type]
        offsets = self.app.listener.wanted()
        wanted = {number: offset for number, offset in offsets.items() if offset is not None}
        try:
            batches = await self._thread.call(self._thread.fetch(wanted, timeout if wanted == offsets else 0.05))
        except OffsetOutOfRangeError as error:
            for missed in error.args[0]:
                self.app.listener.out_of_range(missed.partition)
            return
        if not (batches and self.flow_active):
            return
        tp, generation = TP(self.app.source, batches[0].partition), self.app.consumer_generation_id
        self._read_offset.pop(tp, None)  # or a rebuilt stage could not go back
        fetch: Any = _Fetch(batches)
        yield (
            tp,
            ConsumerMessage(*tp, batches[0].start, 0.0, 0, None, None, fetch, None, 0, 0, tp, generation_id=generation),
        )
        with suppress(TimeoutError):  # until the agent has them, the listener would ask for the same offsets again
            async with asyncio.timeout(timeout):
                await fetch.taken.wait()

    async def perform_seek(self) -> None:
        """`fetch` seeks."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would warn that a partition under backpressure is stuck."""
