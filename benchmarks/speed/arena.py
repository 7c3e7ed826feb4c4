"""Fills a fresh set of topics, and times a contestant on them in a process of its own."""

import asyncio
import logging
import multiprocessing
import time
from collections import defaultdict
from contextlib import closing, suppress
from typing import NamedTuple

from confluent_kafka import Producer
from kafka.admin import KafkaAdminClient
from kafka.errors import KafkaError

from benchmarks.speed import load
from benchmarks.speed.peers import Meter
from reticent.schemas.codec import encode
from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.topics import partition_of
from reticent.streams.service.garbage_collection import collect_seldom
from tests.support.waiting import wait_until

PARTITIONS = 8
_processes = multiprocessing.get_context("spawn")


class Timing(NamedTuple):
    per_cpu_second: float
    per_second: float
    warm_up_per_cpu_second: float
    start_seconds: float  # from the start of the driver until its first event


class Arena:
    def __init__(self, broker):
        self.deployment = Deployment(kafka=broker.settings(partitions=PARTITIONS))
        self.log = asyncio.run(KafkaLog.open(self.deployment))
        self._broker, self._prefix = broker, self.deployment.kafka.prefix
        asyncio.run(self.log.configure(load.CONFIGURATION))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.run(self.log.close())
        with closing(KafkaAdminClient(bootstrap_servers=self._broker.address)) as admin:
            admin.delete_topics([name for name in admin.list_topics() if self._prefix in name])

    def fill(self, events):
        producer = Producer({"bootstrap.servers": self._broker.address, "queue.buffering.max.messages": 0})
        for event in events:
            producer.produce(f"{self._prefix}.events", encode(event), event.key, partition_of(event.key, PARTITIONS))
        producer.flush()

    def time(self, contestant, events, workers=1, meanwhile=None, warm_up=0):
        def settled():
            # A new broker has no coordinator to ask at first.
            with suppress(KafkaError), closing(KafkaAdminClient(bootstrap_servers=self._broker.address)) as admin:
                (group,) = admin.describe_groups([f"{self._prefix}.fold"]).values()
                return len(group["members"]) == workers and group["group_state"] == "Stable"
            return False

        def wait_for_all():
            wait_until(settled)
            time.sleep(2)

        ready = wait_for_all if workers > 1 or meanwhile else None
        return race(contestant, self.deployment, events + PARTITIONS, workers, ready, meanwhile, warm_up)

    def outputs(self):
        written = defaultdict(list)
        for topic in load.TOPIC_OF.values():
            for stored in self.log.read(topic):
                written[topic, stored.key].append(stored.value)
        return written


def race(contestant, deployment, events, workers=1, ready=None, meanwhile=None, warm_up=0):
    meter = Meter(_processes, events, warm_up)
    running = [_processes.Process(target=_enter, args=(contestant, deployment, meter)) for _ in range(workers)]
    try:
        for process in running:
            process.start()
        if ready:
            ready()
        meter.go.set()
        if meanwhile:
            meanwhile()
        for process in running:
            process.join(900)
            if process.exitcode != 0:
                raise SystemExit(f"{contestant.__name__} did not finish")
    finally:
        for process in running:
            process.kill()
    cpu, wall, start, warmed, warm_up_cpu = zip(*(meter.readings.get() for _ in running), strict=True)
    steady = (events - sum(warmed)) / (sum(cpu) - sum(warm_up_cpu))
    return Timing(steady, events / max(wall), sum(warmed) / (sum(warm_up_cpu) or 1), max(start))


def _enter(contestant, deployment, meter):
    logging.disable(logging.ERROR)
    collect_seldom()  # as `reticent run` does, and for the peers alike
    meter.launch()
    contestant(deployment, meter)
