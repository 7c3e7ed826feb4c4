"""Reticent, and the bare loop that is its floor. Each tells the `Meter` what it has folded."""

import asyncio
import time

from benchmarks.speed.load import TOPIC_OF, new_engine
from reticent.schemas.codec import decode_event, encode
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


def bare_loop(deployment, meter):
    """Batched, with its state in a dictionary that nothing saves."""
    from confluent_kafka import Consumer, Producer

    kafka, engine = deployment.kafka, new_engine()
    broker = {"bootstrap.servers": kafka.brokers[0]}
    topics = {kind: f"{kafka.prefix}.{name}" for kind, name in TOPIC_OF.items()}
    consumer = Consumer(broker | {"group.id": f"{kafka.prefix}.bare", "auto.offset.reset": "earliest"})
    producer = Producer(broker | {"partitioner": "murmur2_random"})
    consumer.subscribe([f"{kafka.prefix}.events"])
    while not meter.done:
        if batch := consumer.consume(2000, 0.1):
            meter.start()
            for output in engine.fold([decode_event(record.value()) for record in batch]):
                producer.produce(topics[type(output)], encode(output), output.key)
            producer.poll(0)
            meter.add(len(batch))
    producer.flush()
    meter.finish()
    consumer.close()
