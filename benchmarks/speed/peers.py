"""The same fold in each framework, written as its own documentation has it, with its default guarantees.

Each reads `<prefix>.events` and writes `<prefix>.decisions`, and tells the `Meter` what it has folded.
"""

import asyncio
import tempfile
import time

from benchmarks.speed.load import new_engine
from reticent.schemas.codec import decode_event, decode_state, encode, encode_state
from reticent.streams.drivers.factory import open_driver
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.tasks import stop


class Meter:
    """From the first event until the last output has reached the broker. The count is shared between processes."""

    def __init__(self, context, events, warm_up):
        self._warm_up, self._warmed = warm_up, (0, 0.0)
        self._events, self._folded = events, context.Value("q", 0)
        self.go, self.readings = context.Event(), context.Queue()
        self._launched = self._started = None

    def launch(self):
        self._launched = time.monotonic()

    def start(self):
        self._started = self._started or (time.process_time(), time.monotonic())

    def add(self, events):
        with self._folded.get_lock():
            self._folded.value += events
        if self._warm_up and self._folded.value >= self._warm_up:
            self._warm_up, self._warmed = 0, (self._folded.value, time.process_time() - self._started[0])

    @property
    def done(self):
        return self._folded.value >= self._events

    def finish(self):
        cpu, wall = self._started
        self.readings.put((time.process_time() - cpu, time.monotonic() - wall, wall - self._launched, *self._warmed))


def reticent(deployment, meter):
    models, recovered = load_models(), asyncio.Event()

    class Metered(FoldStage):
        async def take(self, batch):
            await recovered.wait()
            meter.start()
            await super().take(batch)
            meter.add(len(batch))

    async def run():
        driver = await open_driver(deployment)
        meter.launch()
        running = asyncio.create_task(driver.run({"fold": lambda partition: Metered(partition, models)}))
        while not meter.done and not running.done():
            await asyncio.sleep(0.02)
            if driver.ready() and meter.go.is_set():
                recovered.set()
        meter.finish()
        await stop(running)
        await driver.log.close()

    asyncio.run(run())


def idiomatic_faust(deployment, meter):
    import faust

    class States(faust.Codec):
        def _dumps(self, state):
            return encode_state(state)

        def _loads(self, raw):
            return decode_state(raw)

    async def run(folder):
        kafka = deployment.kafka
        options = {"datadir": folder, "web_enabled": False, "topic_partitions": kafka.partitions}
        app = faust.App(f"{kafka.prefix}.faust", broker=f"kafka://{kafka.brokers[0]}", **options)
        events = app.topic(f"{kafka.prefix}.events", key_serializer="raw", value_serializer="raw")
        decisions = app.topic(f"{kafka.prefix}.decisions", key_serializer="raw", value_serializer="raw")
        faust.serializers.codecs.register("states", States())
        table = app.Table("chats")
        table.value_serializer = "states"
        engine = new_engine(table)

        @app.agent(events)
        async def fold(stream):
            async for raw in stream:
                meter.start()
                for output in engine.fold([decode_event(raw)]):
                    await decisions.send(key=output.key, value=encode(output))
                meter.add(1)

        await app.start()
        while not meter.done:
            await asyncio.sleep(0.02)
        await app.producer.flush()
        meter.finish()
        await app.stop()

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(folder))


def quix_streams(deployment, meter):
    from quixstreams import Application

    kafka, engine = deployment.kafka, new_engine()

    def fold(raw, key, _timestamp, _headers, state):
        meter.start()
        engine.chats.clear()
        if stored := state.get_bytes("chat"):
            engine.chats[key.decode()] = decode_state(stored)
        outputs = engine.fold([decode_event(raw)])
        for changed in engine.chats.values():
            state.set_bytes("chat", encode_state(changed))
        meter.add(1)
        if meter.done:
            app.stop()
        return [encode(output) for output in outputs]

    with tempfile.TemporaryDirectory() as folder:
        options = {"auto_offset_reset": "earliest", "state_dir": folder, "loglevel": "ERROR"}
        app = Application(kafka.brokers[0], consumer_group=f"{kafka.prefix}.quix", **options)
        frame = app.dataframe(app.topic(f"{kafka.prefix}.events", value_deserializer="bytes"))
        frame = frame.apply(fold, stateful=True, expand=True, metadata=True)
        frame.to_topic(app.topic(f"{kafka.prefix}.decisions", value_serializer="bytes"))
        app.run()
        meter.finish()


def bare_loop(deployment, meter):
    """Batched, with its state in a dictionary that nothing saves."""
    from confluent_kafka import Consumer, Producer

    kafka, engine = deployment.kafka, new_engine()
    broker, decisions = {"bootstrap.servers": kafka.brokers[0]}, f"{kafka.prefix}.decisions"
    consumer = Consumer(broker | {"group.id": f"{kafka.prefix}.bare", "auto.offset.reset": "earliest"})
    producer = Producer(broker | {"partitioner": "murmur2_random"})
    consumer.subscribe([f"{kafka.prefix}.events"])
    while not meter.done:
        if batch := consumer.consume(2000, 0.1):
            meter.start()
            for output in engine.fold([decode_event(record.value()) for record in batch]):
                producer.produce(decisions, encode(output), output.key)
            producer.poll(0)
            meter.add(len(batch))
    producer.flush()
    meter.finish()
    consumer.close()
