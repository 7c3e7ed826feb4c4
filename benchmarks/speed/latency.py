"""The time from an event to its decision."""

import asyncio
import gc
import time
from collections import defaultdict
from statistics import quantiles

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from msgspec import Struct, json

from benchmarks.speed import load, peers
from benchmarks.speed.arena import PARTITIONS, Arena
from benchmarks.speed.report import at_most, figure
from reticent.schemas.codec import encode
from reticent.streams.drivers.kafka.topics import partition_of

MOST_AT_ONCE = 2000  # events, which fit one batch


class _Decided(Struct, gc=False):
    chat: str
    message: str


def _backlog_rate(broker, events, workers):
    with Arena(broker) as arena:
        arena.fill(load.messages(events))
        return arena.time(peers.reticent, events, workers).per_second


def workers_and_latency(size, broker):
    one, two = (_backlog_rate(broker, size.events, workers) for workers in (1, 2))
    yield figure("One worker, events a second", f"{one:,.0f}")
    yield figure("Two workers, events a second", f"{two:,.0f} ({two / one:.2f}×)")
    for name, rate in (("half load", int(one / 2)), ("a light load", 200)):
        cuts = quantiles(_latencies(broker, rate, size.latency_seconds), n=100)
        yield figure(f"Event to decision at {name} ({rate:,} a second), p50", f"{1000 * cuts[49]:.0f} ms")
        yield at_most(f"Event to decision at {name}, p99", 1000 * cuts[98], 100, unit=" ms")


def _latencies(broker, rate, seconds):
    """From when an event is due to be sent until a read-committed consumer has its decision, after two seconds."""
    events = list(load.messages(rate * (seconds + 2)))
    records = [(partition_of(event.key, PARTITIONS), event.key.encode(), encode(event)) for event in events]
    latencies, read = {}, json.Decoder(_Decided).decode

    async def drive():
        # One request for all partitions, as intake sends them. librdkafka sends one for each, and swamps the broker.
        producer = AIOKafkaProducer(bootstrap_servers=broker.address, max_batch_size=1_000_000)
        options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(f"{prefix}.decisions", bootstrap_servers=broker.address, **options)
        async with producer, consumer, asyncio.timeout(10 * seconds + 60):
            await producer.partitions_for(f"{prefix}.events")
            started = time.monotonic()
            await asyncio.gather(send(producer, started), receive(consumer, started))

    async def send(producer, started):
        sent = 0
        while sent < len(records):
            due = min(len(records), sent + MOST_AT_ONCE, int((time.monotonic() - started) * rate))
            batches = defaultdict(producer.create_batch)  # a coroutine for each event would take the worker's CPU
            for partition, key, value in records[sent:due]:
                assert batches[partition].append(timestamp=None, key=key, value=value)
            for partition, batch in batches.items():
                await producer.send_batch(batch, f"{prefix}.events", partition=partition)
            sent = due
            await asyncio.sleep(0.01)

    async def receive(consumer, started):
        while len(latencies) < len(records):
            batches = await consumer.getmany(timeout_ms=1000)
            now = time.monotonic() - started
            for decision in (read(record.value) for batch in batches.values() for record in batch):
                number = int(decision.message) * load.CHATS + int(decision.chat[1:])
                latencies.setdefault(number, now - number / rate)

    gc.freeze()  # or a collection of the prepared events would count as latency
    with Arena(broker) as arena:
        prefix = arena.deployment.kafka.prefix
        arena.time(peers.reticent, len(records), meanwhile=lambda: asyncio.run(drive()))
    return [latency for number, latency in latencies.items() if number >= 2 * rate]
