"""The `Log` on Kafka, through kafka-python."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self, TypeVar

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError

from reticent.schemas.codec import decode, encode
from reticent.schemas.deployment import Deployment, Kafka
from reticent.schemas.events import Configuration
from reticent.streams.kafka.connection import client_options, explained
from reticent.streams.kafka.strays import key_text, true_key
from reticent.streams.kafka.topics import NOTES, TOPIC_BYTES, WrongTopics, ensure_topics, full_name, partition_of
from reticent.streams.log import Entry, Stored, Topic

T = TypeVar("T")

LAYOUT_NOTE = "layout"
PATIENCE_MS = 1000  # no thread blocks for longer, so that a stop is prompt while the brokers are away
READ_PATIENCE_MS = 60_000
IDLE_READERS = 4
DELIVERY_MS = 24 * 3_600_000

Outgoing = tuple[str, int, str, bytes | None]  # topic, partition, key, value


class KafkaLog:
    """Its coroutines wait for as long as the brokers are away. Only `open` and `read` give up."""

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
        await self._write([(topic, partition_of(key, count), key, value) for topic, key, value in entries])

    async def configure(self, configuration: Configuration) -> None:
        value = encode(configuration)
        await self._write([("events", number, "", value) for number in range(self.settings.partitions)])

    async def note(self, name: str, value: bytes | None) -> None:
        await self._write([(NOTES, 0, name, value)])

    async def _write(self, records: list[Outgoing]) -> None:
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
        count = self.settings.partitions
        partitions = [TopicPartition(full_name(self.settings, topic), number) for number in range(count)]
        with explained(self.settings), self._reader() as consumer:
            ends = consumer.end_offsets(partitions, timeout_ms=READ_PATIENCE_MS)
            for number, partition in enumerate(partitions):
                start = (after or {}).get(number, -1) + 1
                for record in _records(consumer, partition, start, ends[partition], READ_PATIENCE_MS):
                    value = record.value or b""
                    key = true_key(value) if topic == "events" else ""
                    # A stray counts where the fold has passed it on to, and not here too.
                    if not key or partition_of(key, count) == number:
                        yield Stored(record.offset, key or key_text(record.key), value, number)

    async def ends(self, topic: Topic) -> dict[int, int]:
        partitions = [TopicPartition(full_name(self.settings, topic), n) for n in range(self.settings.partitions)]
        ends = await self._patiently(lambda: self._follower.end_offsets(partitions, timeout_ms=PATIENCE_MS))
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
