"""The same fold in a bare loop, and in other frameworks, each in the fastest form that its documentation offers.

Each reads `<prefix>.events`, writes the decisions, prompts and responses. The frameworks keep states in Kafka.
"""

import asyncio
import tempfile

import faust
import uvloop
from confluent_kafka import Consumer, Producer
from quixstreams import Application
from quixstreams.models import Serializer, TopicConfig
from quixstreams.sinks import BatchingSink

from benchmarks.speed.load import TOPIC_OF, new_engine
from reticent.schemas.codec import decode_event, decode_state, encode, encode_state
from reticent.schemas.events import Configuration

BATCH = 10_000  # about ten events of each chat, as in Reticent's batches


def _changed(engine, events):
    return {event.key: engine.chats[event.key] for event in events if type(event) is not Configuration}


def faust_streaming(deployment, tally):
    """Raw bytes, `take`, a table of decoded states that is written once a batch, a lingering producer and uvloop."""

    class States(faust.Codec):
        def _dumps(self, state):
            return encode_state(state)

        def _loads(self, raw):
            return decode_state(raw)

    async def run(folder):
        kafka = deployment.kafka
        app = faust.App(
            f"{kafka.prefix}.faust",
            broker=f"kafka://{kafka.brokers[0]}",
            datadir=folder,
            web_enabled=False,
            topic_partitions=kafka.partitions,
            key_serializer="raw",
            value_serializer="raw",
            stream_buffer_maxsize=2 * BATCH,
            producer_linger=0.05,
            producer_max_batch_size=1_000_000,
        )
        topics = {kind: app.topic(f"{kafka.prefix}.{name}") for kind, name in TOPIC_OF.items()}
        faust.serializers.codecs.register("states", States())
        table, engine = app.Table("chats", use_partitioner=True), new_engine()
        table.value_serializer = "states"

        @app.agent(app.topic(f"{kafka.prefix}.events"))
        async def fold(stream):
            stream.add_processor(lambda raw: tally.begin() or raw)
            async for batch in stream.take(BATCH, within=1):
                events = [decode_event(raw) for raw in batch]
                for output in engine.fold(events):
                    await topics[type(output)].send(key=output.key, value=encode(output))
                table.update(_changed(engine, events))
                tally.add(len(batch))

        await app.start()
        while not tally.done:
            await asyncio.sleep(0.02)
        await app.producer.flush()
        tally.finish()
        await app.stop()

    with tempfile.TemporaryDirectory() as folder:
        uvloop.run(run(folder))


class Records(Serializer):
    def __call__(self, output, ctx):
        return encode(output)


def _quix(kafka, folder, **options):
    options |= {"auto_offset_reset": "earliest", "state_dir": folder, "loglevel": "ERROR"}
    app = Application(kafka.brokers[0], consumer_group=f"{kafka.prefix}.quix", **options)
    return app, app.dataframe(app.topic(f"{kafka.prefix}.events", value_deserializer="bytes"))


def quix_streams(deployment, tally):
    """Exactly once, with its own state store. That takes one event at a time, so decoded states are kept beside it."""
    kafka, engine = deployment.kafka, new_engine()

    def fold(raw, state):
        tally.begin()
        event = decode_event(raw)
        outputs = engine.fold([event])
        for changed in _changed(engine, [event]).values():
            state.set_bytes("chat", encode_state(changed))
        tally.add(1)
        if tally.done:
            app.stop()
        return outputs

    with tempfile.TemporaryDirectory() as folder:
        app, frame = _quix(kafka, folder, processing_guarantee="exactly-once")
        topics = {k: app.topic(f"{kafka.prefix}.{name}", value_serializer=Records()) for k, name in TOPIC_OF.items()}
        frame.apply(fold, stateful=True, expand=True).to_topic(lambda output, *_: topics[type(output)])
        app.run()
        tally.finish()


def quix_streams_with_a_sink(deployment, tally):
    """Its one way to a batch. A sink has no transaction and no state store, so this one writes the states itself."""
    kafka, engine = deployment.kafka, new_engine()

    class Fold(BatchingSink):
        def write(self, batch):
            events = [decode_event(item.value) for item in batch]
            for output in engine.fold(events):
                topic = f"{kafka.prefix}.{TOPIC_OF[type(output)]}"
                producer.produce(topic, encode(output), output.key, partition=batch.partition)
            for key, state in _changed(engine, events).items():
                producer.produce(states.name, encode_state(state), key, partition=batch.partition)
            producer.flush()
            tally.add(len(events))
            if tally.done:
                app.stop()

    with tempfile.TemporaryDirectory() as folder:
        app, frame = _quix(kafka, folder, commit_every=BATCH, commit_interval=1)
        states = app.topic(f"{kafka.prefix}.states", config=TopicConfig(kafka.partitions, 1))
        frame.update(lambda _: tally.begin()).sink(Fold())
        with app.get_producer() as producer:
            app.run()
        tally.finish()


def bare_loop(deployment, tally):
    """Batched, with its state in a dictionary that nothing saves."""
    kafka, engine = deployment.kafka, new_engine()
    broker = {"bootstrap.servers": kafka.brokers[0]}
    topics = {kind: f"{kafka.prefix}.{name}" for kind, name in TOPIC_OF.items()}
    consumer = Consumer(broker | {"group.id": f"{kafka.prefix}.bare", "auto.offset.reset": "earliest"})
    producer = Producer(broker | {"partitioner": "murmur2_random"})
    consumer.subscribe([f"{kafka.prefix}.events"])
    while not tally.done:
        if batch := consumer.consume(BATCH, 0.1):
            tally.begin()
            for output in engine.fold([decode_event(record.value()) for record in batch]):
                producer.produce(topics[type(output)], encode(output), output.key)
            producer.poll(0)
            tally.add(len(batch))
    producer.flush()
    tally.finish()
    consumer.close()
