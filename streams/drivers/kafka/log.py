"""The `Log` on Kafka, through kafka-python."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

from kafka import KafkaProducer, TopicPartition
from kafka.errors import KafkaTimeoutError

from reticent.schemas.codec import encode
from reticent.schemas.deployment import Deployment, Kafka
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.streams.drivers.kafka.cluster import Cluster
from reticent.streams.drivers.kafka.connection import connect, explained
from reticent.streams.drivers.kafka.layout import COUNT_NOTE, LAYOUT_NOTE, Layout
from reticent.streams.drivers.kafka.reader import Reader
from reticent.streams.drivers.kafka.routing import chat_key_of, key_text
from reticent.streams.drivers.kafka.topics import (
    FRAMING_BYTES,
    NOTES,
    SNAPSHOTS,
    full_name,
    partition_of,
    snapshot_key,
    table_of,
)
from reticent.streams.log import INPUT_OF, Entry, Role, Stored, Topic

BLOCK_MS = 1000  # no write blocks its thread for longer, so that a stop is prompt while the brokers are away
READ_TIMEOUT_MS = 60_000
IDLE_READERS = 4
COUNTED_OFFSETS = 100
DELIVERY_MS = 24 * 3_600_000

Outgoing = tuple[str, int, str, bytes | None]  # topic, partition, key, value


class KafkaLog:
    """Its coroutines wait for as long as the brokers are away. Only opening, reading and deleting give up."""

    def __init__(self, settings: Kafka, *, create: bool = True) -> None:
        """With `create`, it makes the topics, and refuses damaged ones. Without, it reads what there is."""
        with ExitStack() as clients, explained(settings):
            self.cluster = Cluster(settings, create=create)
            clients.callback(self.cluster.close)
            self.settings, self.largest_value = self.cluster.settings, self.cluster.largest_value
            self._producer = connect(
                KafkaProducer,
                settings,
                allow_auto_create_topics=False,
                metrics_enabled=False,
                batch_size=256 * 1024,
                linger_ms=1,
                max_request_size=self.largest_value + FRAMING_BYTES,
                max_block_ms=BLOCK_MS,
                delivery_timeout_ms=DELIVERY_MS,
            )
            clients.pop_all()
        self._idle_readers: list[Reader] = []

    @classmethod
    async def open(cls, deployment: Deployment, *, create: bool = True) -> Self:
        log = await asyncio.to_thread(cls, deployment.kafka, create=create)
        try:
            if create:
                await log.record(await log.cluster.current_layout(log.cluster.recorded))
        except BaseException:
            await log.close()
            raise
        return log

    async def record(self, layout: Layout) -> None:
        """Make it the layout that the topics are compared with from now on."""
        if layout != self.cluster.recorded:
            await self.note(LAYOUT_NOTE, encode(layout))
            await self.note(COUNT_NOTE, encode({"v": 1, "partitions": self.settings.partitions}))
            self.cluster.recorded = layout

    async def append(self, entries: Sequence[Entry]) -> None:
        partitions = self.settings.partitions
        await self.write([(topic, partition_of(key, partitions), key, value) for topic, key, value in entries])

    async def configure(self, configuration: Configuration) -> None:
        value = encode(configuration)
        await self.write([("events", number, "", value) for number in range(self.settings.partitions)])

    async def note(self, name: str, value: bytes | None) -> None:
        await self.write([(NOTES, 0, name, value)])

    async def write(self, records: list[Outgoing]) -> None:
        self.cluster.require({topic for topic, *_ in records})
        records.reverse()
        receipts: list[Any] = []
        with explained(self.settings):
            while records or receipts:
                await asyncio.to_thread(self._send, records, receipts)

    def _send(self, records: list[Outgoing], receipts: list[Any]) -> None:
        """Send the records and await their receipts, for a short time. What is left in the lists is still to do."""
        try:
            while records:
                topic, number, key, value = records[-1]
                receipts.append(self._producer.send(full_name(self.settings, topic), value, key.encode(), None, number))
                records.pop()
            while receipts:
                receipts[-1].get(BLOCK_MS / 1000)
                receipts.pop()
        except KafkaTimeoutError:
            if receipts and receipts[-1].failed():
                raise

    async def recall(self, name: str) -> bytes | None:
        return (await self.cluster.notes()).get(name)

    async def notes(self, prefix: str) -> dict[str, bytes]:
        return {name: value for name, value in (await self.cluster.notes()).copy().items() if name.startswith(prefix)}

    async def ends(self, topic: str) -> dict[int, int]:
        return {number: end - 1 for number, end in enumerate(await self.cluster.ends(topic))}

    async def history_starts(self) -> dict[int, int]:
        return dict(enumerate(await self.cluster.starts("events")))

    async def lag(self) -> dict[Role, int]:
        return {role: await asyncio.to_thread(self._lag, role) for role in INPUT_OF}

    def _lag(self, role: Role) -> int:
        """Transaction markers take offsets too, so a short gap is counted by its records."""
        topic, table, count = INPUT_OF[role], table_of(role), self.settings.partitions
        with self._reader([topic, table]) as reader:
            positions = zip(reader.progress(table, count), reader.spans(topic, count), strict=True)
            gaps = {n: range(max(done.position, span.start), span.stop) for n, (done, span) in enumerate(positions)}
            short = {number: gap for number, gap in gaps.items() if len(gap) <= COUNTED_OFFSETS}
            long = (len(gap) for number, gap in gaps.items() if number not in short)
            return sum(long) + sum(1 for _ in reader.records(topic, short))

    def partition_of(self, key: str) -> int:
        return partition_of(key, self.settings.partitions)

    def read(self, topic: Topic, after: Mapping[int, int] | None = None) -> Iterator[Stored]:
        """If `events` has grown, each partition ends with its chats' events from the partitions that were added."""
        after = after or {}
        with self._reader([topic]) as reader:
            is_grown = topic == "events" and self.cluster.found[topic].partitions > self.settings.partitions
            late = self._late_events(reader) if is_grown else {}
            for number, end in enumerate(reader.ends(topic, self.settings.partitions)):
                if topic == "events" and number not in after:
                    yield from self._history(reader, number)
                else:
                    yield from self._own(reader, topic, number, range(after.get(number, -1) + 1, end))
                yield from (stored._replace(offset=end + n) for n, stored in enumerate(late.get(number, ())))

    def read_partition(self, topic: Topic, number: int) -> Iterator[Stored]:
        """As `read`, of one partition and without late events."""
        with self._reader([topic]) as reader:
            if topic == "events":
                yield from self._history(reader, number)
            else:
                yield from self._own(reader, topic, number, reader.span(topic, number))

    def _history(self, reader: Reader, number: int) -> Iterator[Stored]:
        """The events that are left, after the snapshots that stand in for the others."""
        self.cluster.require([SNAPSHOTS])
        events, copies = (reader.span(topic, number) for topic in ("events", SNAPSHOTS))
        in_force, seen = snapshot_key(events.start, ""), set()
        for record in reader.records(SNAPSHOTS, {number: copies}):
            if (key := key_text(record.key)).startswith(in_force) and key not in seen:
                seen.add(key)
                yield Stored(events.start - 1, key.removeprefix(in_force), record.value, number)
        yield from self._own(reader, "events", number, events)
        if [reader.span(topic, number).start for topic in ("events", SNAPSHOTS)] != [events.start, copies.start]:
            raise ReticentError("the history was pruned while it was being read; try again")

    def _own(self, reader: Reader, topic: str, number: int, span: range) -> Iterator[Stored]:
        """A misrouted event is left out here. It counts in the partition to which the fold has forwarded it."""
        return (stored for stored in self._routed(reader, topic, number, span) if stored.partition == number)

    def _routed(self, reader: Reader, topic: str, number: int, span: range) -> Iterator[Stored]:
        """Each record, with the partition to which it belongs."""
        partitions = self.settings.partitions
        for record in reader.records(topic, {number: span}):
            value = record.value or b""
            key = chat_key_of(value) if topic == "events" else ""
            home = partition_of(key, partitions) if key else number % partitions
            yield Stored(record.offset, key or key_text(record.key), value, home)

    def _late_events(self, reader: Reader) -> dict[int, list[Stored]]:
        """By their chats' partitions, the events that no fold has forwarded there since partitions were added."""
        self.cluster.require([table_of("fold")])
        progress = reader.progress(table_of("fold"), self.settings.partitions)
        unread = {number: max(done.position, done.forwarded + 1) for number, done in enumerate(progress)}
        late = defaultdict(list)
        for number, span in enumerate(reader.spans("events", self.cluster.found["events"].partitions)):
            for stored in self._routed(reader, "events", number, range(unread.get(number, span.start), span.stop)):
                if stored.partition != number:
                    late[stored.partition].append(stored)
        return late

    def misrouted(self, number: int, start: int) -> list[Stored]:
        """The events from this offset on that belong to other partitions. It blocks."""
        with self._reader(["events"]) as reader:
            routed = self._routed(reader, "events", number, range(start, reader.span("events", number).stop))
            return [stored for stored in routed if stored.partition != number]

    def span(self, topic: str, number: int) -> range:
        """The offsets that the partition holds. It blocks."""
        with self._reader([topic]) as reader:
            return reader.span(topic, number)

    def offset_after(self, topic: Topic, number: int, start: int, value: bytes) -> int:
        """The offset after the record with this value, or `start` if it lies before that. It blocks."""
        with self._reader([topic]) as reader:
            records = self._own(reader, topic, number, range(start, reader.span(topic, number).stop))
            found = [stored.offset + 1 for stored in records if stored.value == value]
        return min(found, default=start)

    async def delete_before(self, number: int, offsets: Mapping[str, int]) -> None:
        before = {TopicPartition(full_name(self.settings, topic), number): offset for topic, offset in offsets.items()}
        with explained(self.settings):
            await asyncio.to_thread(self.cluster.admin.delete_records, before, READ_TIMEOUT_MS)

    @contextmanager
    def _reader(self, topics: Collection[str]) -> Iterator[Reader]:
        """One that has read to the end is used again: the HTTP API reads often, and connecting costs the most."""
        self.cluster.require(topics)
        with ExitStack() as unless_kept, explained(self.settings):
            try:
                reader = self._idle_readers.pop()
            except IndexError:
                reader = Reader(self.settings, READ_TIMEOUT_MS)
            unless_kept.callback(reader.close)
            yield reader
            if len(self._idle_readers) < IDLE_READERS:
                self._idle_readers.append(reader)
                unless_kept.pop_all()

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with suppress(KafkaTimeoutError):  # whatever was awaited is durable, and nothing else was promised
            self._producer.close(timeout=0)
        while self._idle_readers:
            self._idle_readers.pop().close()
        self.cluster.close()
