"""Writes the compacted changelog of chats that have been talking for long, without folding all that talk."""

import random
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache, partial

from confluent_kafka import Producer
from kafka.admin import ConfigResource, KafkaAdminClient
from msgspec.structs import replace

from benchmarks.speed import load
from benchmarks.speed.worker import processes
from reticent.schemas.codec import decode_state, encode_state
from reticent.streams.drivers.kafka.changelog import POSITION_ROW
from reticent.streams.drivers.kafka.connection import connect
from reticent.streams.drivers.kafka.topics import HOUR_MS, full_name, partition_of, table_of
from reticent.streams.stages.fold import deltas

ORIGINALS = 100  # chats that are folded. The others are copies of them under other names.
CYCLE = deltas.MAX_DELTAS + 1
SEEDERS = 2


@cache
def _versions():
    """For each original, its encoded state after each of its last turns."""
    engine, earlier = load.new_engine(), load.FULL_TURNS - CYCLE
    load.play(engine, earlier * ORIGINALS, ORIGINALS)
    versions = [[] for _ in range(ORIGINALS)]
    for turn in range(earlier, load.FULL_TURNS):
        load.play(engine, ORIGINALS, ORIGINALS, turn)
        for number, states in enumerate(versions):
            states.append(encode_state(engine.chats[f"c{number}"]))
    return versions


def next_events(chats, messages):
    """What follows in so many seeded chats: these messages, and the outcomes of their answers."""
    last = [decode_state(versions[-1]) for versions in _versions()]
    states = {f"c{number}": replace(last[number % ORIGINALS], chat=f"c{number}") for number in range(chats)}
    return load.play(load.new_engine(states), messages, chats, load.FULL_TURNS)[0]


def seed(kafka, chats):
    """The chats are spread evenly from no deltas to the most. Returns the number of rows, and their bytes."""
    with closing(connect(KafkaAdminClient, kafka)) as admin:  # or the broker would start to compact it once more
        topic = full_name(kafka, table_of("fold"))
        admin.alter_configs([ConfigResource("topic", topic, {"min.compaction.lag.ms": str(HOUR_MS)})])
    with ProcessPoolExecutor(SEEDERS, processes) as pool:
        shares = [range(first, chats, SEEDERS) for first in range(SEEDERS)]
        return tuple(map(sum, zip(*pool.map(partial(_write, kafka, _versions()), shares), strict=True)))


def _write(kafka, versions, numbers):
    producer = Producer({"bootstrap.servers": kafka.brokers[0], "linger.ms": 50})
    topic, count, size = full_name(kafka, table_of("fold")), 0, 0
    for number in random.Random(0).sample(numbers, len(numbers)):
        key, original = f"c{number}", number % ORIGINALS
        names = [encode_state("chat") + encode_state(name) for name in (f"c{original}", key)]
        rows, saved, partition = {}, None, partition_of(key, kafka.partitions)
        for encoded in versions[original][number % CYCLE :]:
            saved = deltas.write(rows, key, saved, encoded.replace(*names, 1))
        for name, value in rows.items():
            producer.produce(topic, value, name, partition)
            count, size = count + 1, size + len(name) + len(value or b"")
        while len(producer) > 50_000:
            producer.poll(0.01)
    for partition in range(kafka.partitions):  # a real changelog ends so, and the checks of the topics look for it
        producer.produce(topic, b"0", POSITION_ROW, partition)
    if producer.flush(120):
        raise SystemExit("the broker did not take the seeded rows")
    return count, size
