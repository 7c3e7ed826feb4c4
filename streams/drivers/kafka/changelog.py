"""Reads a stage's table back from its changelog."""

import time

from aiokafka import AIOKafkaConsumer, TopicPartition

from reticent.schemas.deployment import Kafka
from reticent.streams.drivers.kafka.connection import client_options, stop_client
from reticent.streams.drivers.kafka.table import MEMORY_ROWS, Table
from reticent.streams.drivers.kafka.topics import UNCOMPACTED_SECONDS, full_name, table_of
from reticent.streams.log import Role

POSITION_ROW = "@position"
LAST_DECISION_ROW = "@decision"  # tells retention how far the decisions had come at that position
FORWARDED_ROW = "@forwarded"  # the last offset whose misrouted event was passed on to its chat's partition
FETCH_BYTES = 1_000_000


def position_of(table: Table) -> int:
    """The next offset that its stage reads."""
    return int(table.get(POSITION_ROW) or 0)


async def recover(table: Table, settings: Kafka, role: Role, number: int) -> None:
    """Fill the table as of the end of one transaction, even while its owner goes on writing."""
    changelog = TopicPartition(full_name(settings, table_of(role)), number)
    consumer = AIOKafkaConsumer(
        **client_options(settings),
        isolation_level="read_committed",
        auto_offset_reset="earliest",
        max_partition_fetch_bytes=FETCH_BYTES,
        fetch_max_wait_ms=50,
    )
    try:
        await consumer.start()
        consumer.assign([changelog])
        while True:
            started = time.monotonic()
            end = (await consumer.end_offsets([changelog]))[changelog]
            while await consumer.position(changelog) < end:
                records = (await consumer.getmany(timeout_ms=50)).get(changelog, ())
                table.update({record.key.decode(): record.value for record in records if record.offset < end})
                if table.rows_in_memory > MEMORY_ROWS // settings.partitions:
                    await table.spill()
            # During a longer pass, compaction may have dropped a row for a newer copy that lies past the end.
            if time.monotonic() - started < UNCOMPACTED_SECONDS / 2:
                return
            consumer.seek(changelog, end)
    finally:
        await stop_client(consumer)
