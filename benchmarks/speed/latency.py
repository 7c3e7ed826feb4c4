"""The time from an event to its decision."""

import asyncio
import gc
import time
from collections import defaultdict
from statistics import median, quantiles

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from msgspec import Struct, json

from benchmarks.speed import load, worker
from benchmarks.speed.arena import PARTITIONS, Arena
from benchmarks.speed.report import at_most, figure
from reticent.schemas.codec import decode_event, encode
from reticent.schemas.outputs import Decision, Prompt, Response
from reticent.streams.drivers.kafka.topics import full_name, partition_of

MOST_AT_ONCE = 2000  # events, which fit one batch
LIGHT_LOAD = 200  # events a second
WARM_UP_SECONDS = 2
REBALANCE_SECONDS = 3
TOPIC_OF = {Decision: "decisions", Prompt: "prompts", Response: "responses"}


class _Decided(Struct, gc=False):
    chat: str
    message: str


def bare_transactional_loop(deployment, tally):
    """The floor: the same fold, with outputs and offsets in one transaction for all partitions, and no state saved."""
    from confluent_kafka import Consumer, Producer

    kafka, engine = deployment.kafka, load.new_engine()
    topics = {kind: full_name(kafka, topic) for kind, topic in TOPIC_OF.items()}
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
            producer.begin_transaction()
            for output in engine.fold([decode_event(record.value()) for record in batch]):
                if topic := topics.get(type(output)):
                    producer.produce(topic, encode(output), output.key)
            offsets = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
            producer.commit_transaction()
            tally.add(len(batch))
    tally.finish()
    consumer.close()


def workers_and_latency(size, broker):
    one, two = (_backlog_rate(broker, size.events, workers) for workers in (1, 2))
    yield figure("One worker, events a second", f"{one:,.0f}")
    yield figure("Two workers, events a second", f"{two:,.0f} ({two / one:.2f}×)")
    half, seconds = int(one / 2), size.latency_seconds
    contestants = {"Reticent": worker.reticent, "the bare transactional loop": bare_transactional_loop}
    for name, rate, count, each in (
        ("half load", half, size.rounds, seconds / 2),
        ("a light load", LIGHT_LOAD, 1, seconds / 2),
    ):
        rounds = [[_percentiles(broker, work, rate, each) for work in contestants.values()] for _ in range(count)]
        for who, runs in zip(contestants, zip(*rounds, strict=True), strict=True):
            p50, p99 = (f"{1000 * median(cuts):.0f} ms" for cuts in zip(*runs, strict=True))
            yield figure(f"Event to decision at {name} ({rate:,} a second), {who}", f"p50 {p50}, p99 {p99}")
        if rate == half:
            ratios = [ours / bare for (_, ours), (_, bare) in rounds]
            yield at_most("p99 at half load, against the bare transactional loop", median(ratios), 2)
            yield figure("The same, lowest and highest round", f"{min(ratios):.2f}× and {max(ratios):.2f}×")


def _backlog_rate(broker, events, workers):
    with Arena(broker) as arena:
        arena.fill(load.messages(events))
        settle_seconds = REBALANCE_SECONDS if workers > 1 else 0
        with worker.running(worker.reticent, arena.deployment, events, workers, settle_seconds) as usages:
            pass
    return events / max(usage.between().wall for usage in usages)


def _percentiles(broker, work, rate, seconds):
    cuts = quantiles(_latencies(broker, work, rate, seconds), n=100)
    return cuts[49], cuts[98]


def _latencies(broker, work, rate, seconds):
    """From when an event is due to be sent until a read-committed consumer has its decision, after a warm-up."""
    events = list(load.messages(int(rate * (seconds + WARM_UP_SECONDS))))
    records = [(partition_of(event.key, PARTITIONS), event.key.encode(), encode(event)) for event in events]
    numbers = {(event.chat, event.id): number for number, event in enumerate(events)}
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
                number = numbers[decision.chat, decision.message]
                latencies.setdefault(number, now - number / rate)

    gc.freeze()  # or a collection of the prepared events would count as latency
    with Arena(broker) as arena:
        prefix = arena.deployment.kafka.prefix
        with worker.running(work, arena.deployment, len(records), settle_seconds=0.5):
            asyncio.run(drive())
    return [latency for number, latency in latencies.items() if number >= WARM_UP_SECONDS * rate]
