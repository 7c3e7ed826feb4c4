"""Blocking reads of committed records, through one kafka-python consumer."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError, LeaderNotAvailableError

from reticent.schemas.deployment import Kafka
from reticent.streams.drivers.kafka.changelog import FORWARDED_ROW, POSITION_ROW
from reticent.streams.drivers.kafka.connection import connect
from reticent.streams.drivers.kafka.topics import full_name

METADATA_MS = 5000  # kafka-python asks a former leader for offsets again and again, until its metadata expires
TAIL_OFFSETS = 16  # a table's position is usually among so many of its last records


class Progress(NamedTuple):
    """How far a stage has come on one partition, as its table says."""

    position: int = 0
    ts: float = 0.0  # when the position was written
    forwarded: int = -1


class Reader:
    def __init__(self, settings: Kafka, timeout_ms: int) -> None:
        """A read raises `KafkaTimeoutError` when it makes no headway for `timeout_ms`."""
        self._settings, self._timeout_ms = settings, timeout_ms
        self._consumer = connect(
            KafkaConsumer,
            settings,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            metadata_max_age_ms=METADATA_MS,
            fetch_max_wait_ms=10,
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_poll_records=5000,
        )

    def starts(self, topic: str, count: int) -> list[int]:
        return self._offsets(self._consumer.beginning_offsets, topic, range(count))

    def ends(self, topic: str, count: int) -> list[int]:
        return self._offsets(self._consumer.end_offsets, topic, range(count))

    def spans(self, topic: str, count: int) -> list[range]:
        """The offsets that each of the first `count` partitions holds."""
        return list(map(range, self.starts(topic, count), self.ends(topic, count)))

    def span(self, topic: str, number: int) -> range:
        asks = self._consumer.beginning_offsets, self._consumer.end_offsets
        return range(*(self._offsets(ask, topic, [number])[0] for ask in asks))

    def _offsets(self, ask: Any, topic: str, numbers: Iterable[int]) -> list[int]:
        partitions = [TopicPartition(full_name(self._settings, topic), number) for number in numbers]
        try:
            offsets = ask(partitions, timeout_ms=self._timeout_ms)
            return [offsets[partition] for partition in partitions]
        except KeyError as error:  # kafka-python's way to say that one of several partitions has no leader
            raise LeaderNotAvailableError(str(error)) from None

    def records(self, topic: str, spans: Mapping[int, range]) -> Iterator[Any]:
        """The records at these offsets of these partitions, in order within each."""
        consumer, name = self._consumer, full_name(self._settings, topic)
        reached = {TopicPartition(name, number): span.start for number, span in spans.items() if span}
        if not reached:
            return
        consumer.assign(list(reached))
        for partition, start in reached.items():
            consumer.seek(partition, start)
        since = time.monotonic()
        while any(offset < spans[partition.partition].stop for partition, offset in reached.items()):
            for partition, polled in consumer.poll(50).items():
                yield from (record for record in polled if record.offset < spans[partition.partition].stop)
            # A position also passes transaction markers and aborted records, which no poll returns.
            positions = {each: consumer.position(each, timeout_ms=self._timeout_ms) or 0 for each in reached}
            if positions != reached:
                reached, since = positions, time.monotonic()
            elif time.monotonic() - since > self._timeout_ms / 1000:
                raise KafkaTimeoutError(f"{name} gives no more records")
        consumer.unsubscribe()

    def progress(self, table: str, count: int) -> list[Progress]:
        """From the end of the table's changelog, which is far less to read than all of it."""
        unread, tail = dict(enumerate(self.spans(table, count))), TAIL_OFFSETS
        found = [Progress()] * count
        while unread:
            for row in self.records(table, {number: span[-tail:] for number, span in unread.items()}):
                known = found[row.partition]
                if row.key == POSITION_ROW.encode():
                    found[row.partition] = known._replace(position=int(row.value), ts=row.timestamp / 1000)
                elif row.key == FORWARDED_ROW.encode():
                    found[row.partition] = known._replace(forwarded=int(row.value or -1))
            unread = {number: span for number, span in unread.items() if not found[number].ts and len(span) > tail}
            tail *= TAIL_OFFSETS
        return found

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)
