"""Drops a partition's old history behind snapshots, as the embedded store does, while the workers run.

A checkpoint is a copy of the fold's table in the snapshots topic, with the point that each topic had reached. Deleting
the events before it is the one step that puts it in force: `KafkaLog.read` begins with the snapshots that were taken at
the first offset that is left. So a crash, or a second pruner, can leave a spare copy and never a gap.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from msgspec import Struct

from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.streams.drivers.kafka.changelog import LAST_DECISION_ROW, position_of, recover
from reticent.streams.drivers.kafka.connection import explained
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.table import Table
from reticent.streams.drivers.kafka.topics import SNAPSHOTS, snapshot_key
from reticent.streams.log import INPUT_OF, Entry, Partition, snapshot_of
from reticent.streams.stages.fold.rows import HELD, stored_states, why_held

CHECKPOINT_NOTES = "checkpoint:"
SNAPSHOTS_AT_ONCE = 200  # so that the event loop is never blocked for long


class Checkpoint(Struct):
    ts: float
    ends: dict[str, int]  # by topic, the first offset that is not history
    v: Version = FORMAT_VERSION


async def advance_if_due(log: KafkaLog, number: int, now: float, keep_seconds: float) -> None:
    if noted := await log.recall(f"{CHECKPOINT_NOTES}{number}"):
        checkpoint = decode(noted, Checkpoint)
        if checkpoint.ts > now - keep_seconds:
            return
        await log.cluster.verify(["fold"])
        await _drop_history_before(log, number, checkpoint)
    await _take_checkpoint(log, number, now)


async def prune(log: KafkaLog) -> None:
    """Drop all history at once."""
    await log.cluster.verify()  # snapshots of a lost table would replace the events from which it can be repaired
    for number in range(log.settings.partitions):
        await _drop_history_before(log, number, await _take_checkpoint(log, number, time.time()))


async def _take_checkpoint(log: KafkaLog, number: int, now: float) -> Checkpoint:
    # These ends come before the tables, so that nothing below them is newer than the snapshots.
    ends = {topic: (await log.ends(topic))[number] + 1 for topic in (SNAPSHOTS, "decisions", "dead")}
    for role, topic in INPUT_OF.items():
        with closing(Table()) as table, explained(log.settings):
            await recover(table, log.settings, role, number)
            ends[topic] = position_of(table)
            if role == "fold":
                for name, _ in table.scan(HELD):
                    raise ReticentError(why_held(name.removeprefix(HELD)))
                await write_snapshots(log, number, position_of(table), table)
                if last := table.get(LAST_DECISION_ROW):
                    ends["decisions"] = await asyncio.to_thread(
                        log.offset_after, "decisions", number, ends["decisions"], last
                    )
    checkpoint = Checkpoint(now, ends)
    await log.note(f"{CHECKPOINT_NOTES}{number}", encode(checkpoint))
    return checkpoint


async def write_snapshots(log: KafkaLog, number: int, position: int, table: Table | Partition) -> None:
    """They stand in for the events before `position`, once that is the first offset of the partition."""
    events = _as_events(table)
    while chunk := list(islice(events, SNAPSHOTS_AT_ONCE)):
        await log.write([(SNAPSHOTS, number, snapshot_key(position, key), value) for _, key, value in chunk])


def _as_events(table: Table | Partition) -> Iterator[Entry]:
    if configuration := table.get("configuration"):
        yield Entry("events", "", configuration)
    for _, state in stored_states(table):
        yield snapshot_of(state)


async def _drop_history_before(log: KafkaLog, number: int, checkpoint: Checkpoint) -> None:
    # The events go first, since until then the older snapshots are in force.
    await log.delete_before(number, {"events": checkpoint.ends["events"]})
    await log.delete_before(number, checkpoint.ends)
