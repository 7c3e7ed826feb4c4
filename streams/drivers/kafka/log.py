"""The `Log` on Kafka, through kafka-python."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Self, TypeVar

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import KafkaAdminClient
from kafka.errors import KafkaError, KafkaTimeoutError, LeaderNotAvailableError

from reticent.schemas.codec import decode, encode
from reticent.schemas.deployment import Deployment, Kafka
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.streams.drivers.kafka.connection import client_options, explained
from reticent.streams.drivers.kafka.repartition import key_text, true_key
from reticent.streams.drivers.kafka.topics import (
    NOTES,
    SNAPSHOTS,
    TOPIC_BYTES,
    WrongTopics,
    ensure_topics,
    full_name,
    partition_of,
    snapshot_key,
)
from reticent.streams.log import Entry, Stored, Topic

T = TypeVar("T")

LAYOUT_NOTE = "layout"
PATIENCE_MS = 1000  # no thread blocks for longer, so that a stop is prompt while the brokers are away
READ_PATIENCE_MS = 60_000
IDLE_READERS = 4
DELIVERY_MS = 24 * 3_600_000

Outgoing = tuple[str, int, str, bytes | None]  # topic, partition, key, value


class KafkaLog:
    """Its coroutines wait for as long as the brokers are away. Only opening, reading and deleting give up."""

    def __init__(self, settings: Kafka, *, create: bool = True) -> None:
        self.settings = settings
        self.largest_value = ensure_topics(settings, create=create)
        self._options = client_options(settings) | {
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "reconnect_backoff_max_ms": 1000,
        }
        with explained(settings):
            self._producer = KafkaProducer(
                **self._options,
                batch_size=256 * 1024,
                linger_ms=1,
                max_request_size=TOPIC_BYTES,
                max_block_ms=PATIENCE_MS,
                delivery_timeout_ms=DELIVERY_MS,
            )
            self._follower = self._consumer(fetch_max_wait_ms=10)
        self._notes: dict[str, bytes | None] = {}
        self._notes_end = 0
        self._idle_readers: list[KafkaConsumer] = []
        self._following = threading.Lock()

    @classmethod
    async def open(cls, deployment: Deployment, *, create: bool = True) -> Self:
        log = await asyncio.to_thread(cls, deployment.kafka, create=create)
        try:
            await log._check_layout()
        except BaseException:
            await log.close()
            raise
        return log

    async def _check_layout(self) -> None:
        """The topics alone cannot tell that someone has added partitions to all of them."""
        count = self.settings.partitions
        if (layout := await self.recall(LAYOUT_NOTE)) is None:
            await self.note(LAYOUT_NOTE, encode({"v": 1, "partitions": count}))
        elif (first := decode(layout, dict[str, int])["partitions"]) != count:
            raise WrongTopics.repartitioned(full_name(self.settings, "events"), count, first)

    async def append(self, entries: Sequence[Entry]) -> None:
        count = self.settings.partitions
        await self.write([(topic, partition_of(key, count), key, value) for topic, key, value in entries])

    async def configure(self, configuration: Configuration) -> None:
        value = encode(configuration)
        await self.write([("events", number, "", value) for number in range(self.settings.partitions)])

    async def note(self, name: str, value: bytes | None) -> None:
        await self.write([(NOTES, 0, name, value)])

    async def write(self, records: list[Outgoing]) -> None:
        records.reverse()
        receipts: list[Any] = []
        with explained(self.settings):
            while records or receipts:
                with suppress(_NotYet):
                    await asyncio.to_thread(self._send, records, receipts)

    def _send(self, records: list[Outgoing], receipts: list[Any]) -> None:
        """Work both lists off. What is left in them after `_NotYet` is still to do."""
        try:
            while records:
                topic, number, key, value = records[-1]
                receipts.append(self._producer.send(full_name(self.settings, topic), value, key.encode(), None, number))
                records.pop()
            while receipts:
                receipts[-1].get(PATIENCE_MS / 1000)
                receipts.pop()
        except KafkaTimeoutError:
            if receipts and receipts[-1].failed():
                raise
            raise _NotYet from None

    async def recall(self, name: str) -> bytes | None:
        await self._patiently(self._catch_up)
        return self._notes.get(name)

    async def notes(self, prefix: str) -> dict[str, bytes]:
        await self._patiently(self._catch_up)
        notes = self._notes.copy().items()
        return {name: value for name, value in notes if name.startswith(prefix) and value is not None}

    async def _patiently(self, ask: Callable[[], T]) -> T:
        """Ask through the follower, on a thread, until the brokers answer."""

        def once() -> T:
            with self._following:
                return ask()

        with explained(self.settings):
            while True:
                try:
                    return await asyncio.to_thread(once)
                except KafkaError as error:
                    if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                        raise
                await asyncio.sleep(0.2)

    def _catch_up(self) -> None:
        notes = TopicPartition(full_name(self.settings, NOTES), 0)
        end = self._follower.end_offsets([notes], timeout_ms=PATIENCE_MS)[notes]
        for record in _records(self._follower, notes, self._notes_end, end, PATIENCE_MS):
            self._notes[key_text(record.key)] = record.value
            self._notes_end = record.offset + 1
        self._notes_end = end

    def read(self, topic: Topic, after: Mapping[int, int] | None = None) -> Iterator[Stored]:
        partitions, after = self._partitions(topic), after or {}
        with explained(self.settings), self._reader() as consumer:
            ends = _ends(consumer, partitions, READ_PATIENCE_MS)
            for number, partition in enumerate(partitions):
                if topic == "events" and number not in after:
                    yield from self._history(consumer, partition)
                else:
                    yield from self._own(consumer, partition, after.get(number, -1) + 1, ends[partition])

    def _history(self, consumer: KafkaConsumer, events: TopicPartition) -> Iterator[Stored]:
        """The events that are left, after the snapshots that stand in for the others."""
        snapshots = self._partitions(SNAPSHOTS)[events.partition]
        (start, end), copies = _span(consumer, events), _span(consumer, snapshots)
        in_force, seen = snapshot_key(start, ""), set()
        for record in _records(consumer, snapshots, *copies, READ_PATIENCE_MS):
            if (key := key_text(record.key)).startswith(in_force) and key not in seen:
                seen.add(key)
                yield Stored(start - 1, key.removeprefix(in_force), record.value, events.partition)
        yield from self._own(consumer, events, start, end)
        if (_span(consumer, events)[0], _span(consumer, snapshots)[0]) != (start, copies[0]):
            raise ReticentError("the history was pruned while it was being read; try again")

    def _own(self, consumer: KafkaConsumer, partition: TopicPartition, start: int, end: int) -> Iterator[Stored]:
        number, may_stray = partition.partition, partition.topic == full_name(self.settings, "events")
        for record in _records(consumer, partition, start, end, READ_PATIENCE_MS):
            value = record.value or b""
            key = true_key(value) if may_stray else ""
            # A stray counts where the fold has passed it on to, and not here too.
            if not key or partition_of(key, self.settings.partitions) == number:
                yield Stored(record.offset, key or key_text(record.key), value, number)

    def past(self, topic: Topic, number: int, start: int, value: bytes) -> int:
        """The offset after this record, or `start` if it lies before that. It blocks."""
        partition = self._partitions(topic)[number]
        with explained(self.settings), self._reader() as consumer:
            records = self._own(consumer, partition, start, _span(consumer, partition)[1])
            found = [stored.offset + 1 for stored in records if stored.value == value]
        return min(found, default=start)

    async def delete_before(self, number: int, offsets: Mapping[str, int]) -> None:
        def delete() -> None:
            with explained(self.settings), closing(KafkaAdminClient(**client_options(self.settings))) as admin:
                admin.delete_records({self._partitions(topic)[number]: offset for topic, offset in offsets.items()})

        await asyncio.to_thread(delete)

    def _partitions(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(full_name(self.settings, topic), number) for number in range(self.settings.partitions)]

    async def ends(self, topic: str) -> dict[int, int]:
        partitions = self._partitions(topic)
        ends = await self._patiently(lambda: _ends(self._follower, partitions, PATIENCE_MS))
        return {partition.partition: end - 1 for partition, end in ends.items()}

    @contextmanager
    def _reader(self) -> Iterator[KafkaConsumer]:
        """One that has read to the end is used again: the HTTP API reads often, and connecting costs the most."""
        try:
            consumer = self._idle_readers.pop()
        except IndexError:
            consumer = self._consumer(fetch_max_wait_ms=10)
        with ExitStack() as unless_kept:
            unless_kept.callback(consumer.close)
            yield consumer
            if len(self._idle_readers) < IDLE_READERS:
                self._idle_readers.append(consumer)
                unless_kept.pop_all()

    def _consumer(self, **options: Any) -> KafkaConsumer:
        return KafkaConsumer(
            **self._options,
            **options,
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_poll_records=5000,
        )

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with suppress(KafkaTimeoutError):  # whatever was awaited is durable, and nothing else was promised
            self._producer.close(timeout=0)
        while self._idle_readers:
            self._idle_readers.pop().close(timeout_ms=PATIENCE_MS)
        with self._following:
            self._follower.close(timeout_ms=PATIENCE_MS)


class _NotYet(Exception):
    """The brokers have not answered so far."""


def _span(consumer: KafkaConsumer, partition: TopicPartition) -> tuple[int, int]:
    start = consumer.beginning_offsets([partition], timeout_ms=READ_PATIENCE_MS)[partition]
    return start, _ends(consumer, [partition], READ_PATIENCE_MS)[partition]


def _ends(consumer: KafkaConsumer, partitions: list[TopicPartition], wait_ms: int) -> dict[TopicPartition, int]:
    try:
        return dict(consumer.end_offsets(partitions, timeout_ms=wait_ms))
    except KeyError as error:  # kafka-python's way to say that one of several partitions has no leader
        raise LeaderNotAvailableError(str(error)) from None


def _records(consumer: KafkaConsumer, partition: TopicPartition, start: int, end: int, wait_ms: int) -> Iterator[Any]:
    if start >= end:
        return
    consumer.assign([partition])
    consumer.seek(partition, start)
    reached, since = start, time.monotonic()
    while reached < end:
        polled = consumer.poll(50).get(partition, [])
        yield from (record for record in polled if record.offset < end)
        # The position also passes transaction markers and aborted records, which no poll returns.
        if (position := consumer.position(partition, timeout_ms=wait_ms) or 0) > reached:
            reached, since = position, time.monotonic()
        elif time.monotonic() - since > wait_ms / 1000:
            raise KafkaTimeoutError(f"{partition.topic} gives no more records")
    consumer.unsubscribe()
