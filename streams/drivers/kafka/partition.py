"""One stage's sole ownership of one partition. The whole write order is here.

1. Fence: starting the producer of this stage and partition aborts and bars every earlier owner.
2. Recover: only then read the table's changelog, which no one else can add to any more.
3. Commit: outputs, rows and the position share one transaction.
"""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from aiokafka import AIOKafkaProducer
from aiokafka.errors import ProducerFenced, UnknownTopicOrPartitionError

from reticent.schemas.codec import dead_letter
from reticent.schemas.deployment import Kafka
from reticent.streams.drivers.kafka.changelog import LAST_DECISION_ROW, POSITION_ROW, position_of, recover
from reticent.streams.drivers.kafka.connection import (
    client_options,
    leave_brokers,
    retry_coordinator_lookups,
    stop_client,
)
from reticent.streams.drivers.kafka.table import MEMORY_ROWS, Table
from reticent.streams.drivers.kafka.topics import full_name, partition_of, table_of
from reticent.streams.log import Entry, Fenced, Role, Stored, entry
from reticent.streams.monitoring import metrics

BATCH_BYTES = 1_000_000  # within Kafka's default limit, for topics that an operator made
TRANSACTION_SECONDS = 60  # brokers wait 30 s for a frozen one, and a transaction should outlast that
SPILL_SECONDS = 300

Records = dict[tuple[str, int], list[tuple[bytes, bytes | None]]]  # by topic and partition


@dataclass
class Transaction:
    entries: list[Entry] = field(default_factory=list)
    forwarded: list[Entry] = field(default_factory=list)
    rows: dict[str, bytes | None] = field(default_factory=dict)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    committed: bool = False


class KafkaPartition:
    def __init__(self, settings: Kafka, role: Role, number: int, largest_value: int) -> None:
        self.number, self.count = number, settings.partitions
        self.lease_seconds = settings.session_seconds - 1  # the last heartbeat may be a second old
        self._settings, self._role, self._largest_value = settings, role, largest_value
        self._table = Table()
        self._open: Transaction | None = None
        self._wanted = asyncio.Event()
        self._failure: Exception | None = None
        self._producer = AIOKafkaProducer(
            **client_options(settings),
            transactional_id=f"{full_name(settings, role)}.{number}",
            transaction_timeout_ms=TRANSACTION_SECONDS * 1000,
            max_batch_size=BATCH_BYTES,
            max_request_size=largest_value + BATCH_BYTES,
            retry_backoff_ms=50,
        )
        retry_coordinator_lookups(self._producer.client)

    async def claim(self) -> None:
        async with asyncio.timeout(TRANSACTION_SECONDS):
            await self._producer.start()
        await recover(self._table, self._settings, self._role, self.number)

    async def spill(self) -> None:
        """Keep moving the table's rows from memory to its file, until cancelled."""
        while True:
            for _ in range(SPILL_SECONDS):
                await asyncio.sleep(1)
                if self._table.rows_in_memory > MEMORY_ROWS // self.count:
                    break
            await self._table.spill()

    def leave_brokers(self, brokers: Collection[int]) -> None:
        leave_brokers(self._producer.client, brokers)

    @property
    def position(self) -> int:
        """The next offset to read, as committed."""
        return position_of(self._table)

    def get(self, key: str) -> bytes | None:
        return self._table.get(key)

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        return (row for row in self._table.scan(prefix) if not row[0].startswith("@"))

    def cache(self, rows: Mapping[str, bytes | None]) -> None:
        self._table.update(rows)

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        """The snapshots are not needed: Kafka cannot take words out of a topic, so its events replay as they are."""
        transaction = self._join(rows)
        transaction.entries += entries
        if position is not None:
            transaction.rows[POSITION_ROW] = b"%d" % position
        await self._wait_for(transaction)

    async def forward(self, entries: Sequence[Entry], rows: Mapping[str, bytes | None]) -> None:
        """A commit whose entries go to the partitions of their keys."""
        transaction = self._join(rows)
        transaction.forwarded += entries
        await self._wait_for(transaction)

    def _join(self, rows: Mapping[str, bytes | None]) -> Transaction:
        """Commits that arrive while one transaction is under way share the next."""
        if self._failure:
            raise self._failure
        self._open = self._open or Transaction()
        self._open.rows.update(rows)
        self._wanted.set()
        return self._open

    async def _wait_for(self, transaction: Transaction) -> None:
        await transaction.done.wait()
        if not transaction.committed and self._failure:
            raise self._failure

    async def write(self) -> None:
        """Carry the commits out until one fails, or until cancelled. No commit succeeds after that."""
        transaction = None
        try:
            while await self._wanted.wait():
                self._wanted.clear()
                transaction, self._open = self._open, None
                assert transaction
                async with asyncio.timeout(TRANSACTION_SECONDS):
                    await self._transact(self._records(transaction))
                self._table.update(transaction.rows)
                transaction.committed = True
                transaction.done.set()
        except ProducerFenced:
            self._failure = Fenced("another worker has taken the partition over")
            raise self._failure from None
        except Exception as error:
            self._failure = error
            raise
        finally:
            self._failure = self._failure or Fenced("the partition was given up")
            for unfinished in filter(None, (transaction, self._open)):
                unfinished.done.set()

    def _records(self, transaction: Transaction) -> Records:
        records: Records = {}
        for topic, key, value in transaction.entries:
            if len(value) > self._largest_value:  # the broker would refuse it at every retry
                metrics.dead_letters.labels(topic).inc()
                cause = f"the record has {len(value)} bytes, and the topics take {self._largest_value}"
                topic, key, value = entry("dead", dead_letter(value, cause, key=key, topic=topic))
            records.setdefault((topic, self.number), []).append((key.encode(), value))
        for topic, key, value in transaction.forwarded:
            records.setdefault((topic, partition_of(key, self.count)), []).append((key.encode(), value))
        if decisions := records.get(("decisions", self.number)):
            transaction.rows[LAST_DECISION_ROW] = decisions[-1][1]
        records[table_of(self._role), self.number] = [(key.encode(), value) for key, value in transaction.rows.items()]
        return records

    async def _transact(self, records: Records) -> None:
        await self._producer.begin_transaction()
        await self._send(records)  # first, since aiokafka would commit a transaction that lost a batch
        await self._producer.commit_transaction()

    async def _send(self, records: Records) -> None:
        producer, receipts = self._producer, []
        try:
            for (topic, number), pairs in records.items():
                name, batch = full_name(self._settings, topic), producer.create_batch()
                while producer.client.cluster.partitions_for_topic(name) is None:  # `send_batch` would give up soon
                    with suppress(UnknownTopicOrPartitionError):
                        await producer.partitions_for(name)
                for key, value in pairs:
                    while batch.append(timestamp=None, key=key, value=value) is None:
                        receipts.append(await producer.send_batch(batch, name, partition=number))
                        batch = producer.create_batch()
                if pairs:
                    receipts.append(await producer.send_batch(batch, name, partition=number))
            await asyncio.gather(*receipts)
        finally:
            for receipt in receipts:
                receipt.cancel()

    async def close(self) -> None:
        """A transaction left open is aborted by the next owner's fence."""
        self._table.close()
        await stop_client(self._producer)
