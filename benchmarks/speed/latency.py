"""The time from an event to its decision."""

import asyncio
import gc
import time
from collections import defaultdict
from statistics import median, quantiles
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from msgspec import Struct, json

from benchmarks.speed import load, worker
from benchmarks.speed.arena import PARTITIONS, Arena
from benchmarks.speed.report import at_most, figure
from reticent.schemas.codec import decode_event, encode
from reticent.schemas.events import Message
from reticent.streams.drivers.kafka.topics import full_name, partition_of

MOST_AT_ONCE = 2000  # events, which fit one batch
LIGHT_LOAD = 200  # events a second
WARM_UP_SECONDS = 2
REBALANCE_SECONDS = 3
ROUNDS = 2  # at most


class _Decided(Struct, gc=False):
    chat: str
    message: str


class _Percentiles(NamedTuple):
    p50: float
    p99: float


def bare_transactional_loop(deployment, tally):
    """The floor: the same fold, with outputs and offsets in one transaction for all partitions, and no state saved."""
    from confluent_kafka import Consumer, Producer

    kafka, engine = deployment.kafka, load.new_engine()
    topics = {kind: full_name(kafka, topic) for kind, topic in load.TOPIC_OF.items()}
    broker, name = {"bootstrap.servers": kafka.brokers[0], "socket.nagle.disable": True}, full_name(kafka, "bare")
    consumer = Consumer(broker | {"group.id": name, "auto.offset.reset": "earliest", "enable.auto.commit": False})
    producer = Producer(broker | {"transactional.id": name, "partitioner": "murmur2_random"})
    tally.launch()
    producer.init_transactions()
    for topic in topics.values():
        producer.list_topics(topic)
    consumer.subscribe([full_name(kafka, "events")])
    while not tally.done:
        if first := consumer.poll(0.1):
            tally.note_recovery()
            batch = [first, *consumer.consume(MOST_AT_ONCE, 0)]
            with tally.batch(len(batch)):
                producer.begin_transaction()
                for output in engine.fold([decode_event(record.value()) for record in batch]):
                    producer.produce(topics[type(output)], encode(output), output.key)
                offsets = consumer.position(consumer.assignment())
                producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
                producer.commit_transaction()
    tally.finish()
    consumer.close()


def workers_and_latency(size, broker):
    events, _ = load.live_run(size.events // 2)
    one, two = (_backlog_rate(broker, events, workers) for workers in (1, 2))
    yield figure("One worker, events a second", f"{one:,.0f}")
    yield figure("Two workers, events a second", f"{two:,.0f} ({two / one:.2f}×)")
    half, seconds = int(one / 2), size.latency_seconds / 2
    rounds = [_compare(broker, events, half, seconds) for _ in range(min(ROUNDS, size.rounds))]
    yield from _rows(f"half load ({half:,} a second)", rounds)
    ratios = [ours.p99 / bare.p99 for ours, bare in rounds]
    yield at_most("p99 at half load, against the bare transactional loop", median(ratios), 2)
    yield figure("The same, lowest and highest round", f"{min(ratios):.2f}× and {max(ratios):.2f}×")
    yield from _rows(f"a light load ({LIGHT_LOAD} a second)", [_compare(broker, events, LIGHT_LOAD, seconds)])


def _rows(name, rounds):
    for who, runs in zip(("Reticent", "the bare transactional loop"), zip(*rounds, strict=True), strict=True):
        p50, p99 = (f"{1000 * median(cuts):.0f} ms" for cuts in zip(*runs, strict=True))
        yield figure(f"Event to decision at {name}, {who}", f"p50 {p50}, p99 {p99}")


def _backlog_rate(broker, events, workers):
    with Arena(broker) as arena:
        arena.fill(events)
        settle_seconds = REBALANCE_SECONDS if workers > 1 else 0
        with worker.running(worker.reticent, arena.deployment, len(events), workers, settle_seconds) as usages:
            pass
    return len(events) / max(usage.between().wall for usage in usages)


def _compare(broker, events, rate, seconds):
    sent = events[: int(rate * (seconds + WARM_UP_SECONDS))]
    runs = (
        quantiles(_latencies(broker, work, sent, rate), n=100) for work in (worker.reticent, bare_transactional_loop)
    )
    return [_Percentiles(cuts[49], cuts[98]) for cuts in runs]


def _latencies(broker, work, events, rate):
    """From when an event is due to be sent until a read-committed consumer has its decision, after a warm-up."""
    records = [(partition_of(event.key, PARTITIONS), event.key.encode(), encode(event)) for event in events]
    numbers = {(event.chat, event.id): number for number, event in enumerate(events) if type(event) is Message}
    latencies, read = {}, json.Decoder(_Decided).decode

    async def drive():
        # One request for all partitions, as intake sends them. librdkafka sends one for each, and swamps the broker.
        producer = AIOKafkaProducer(bootstrap_servers=broker.address, max_batch_size=1_000_000)
        options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(f"{prefix}.decisions", bootstrap_servers=broker.address, **options)
        async with producer, consumer, asyncio.timeout(10 * len(events) / rate + 60):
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
        while len(latencies) < len(numbers):
            batches = await consumer.getmany(timeout_ms=1000)
            now = time.monotonic() - started
            for decision in (read(record.value) for batch in batches.values() for record in batch):
                number = numbers[decision.chat, decision.message]
                latencies.setdefault(number, now - number / rate)

    gc.freeze()  # or a collection of the prepared events would count as latency
    with Arena(broker) as arena:
        prefix = arena.deployment.kafka.prefix
        with worker.running(work, arena.deployment, len(records), settle_seconds=0.5):
            asyncio.run(drive())
    return [latency for number, latency in latencies.items() if number >= WARM_UP_SECONDS * rate]
