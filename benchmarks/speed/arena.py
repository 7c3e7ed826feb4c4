"""A fresh set of topics for one run."""

import asyncio
from collections import defaultdict
from contextlib import closing

from confluent_kafka import Producer
from kafka.admin import KafkaAdminClient

from benchmarks.speed import load
from reticent.schemas.codec import encode
from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.topics import partition_of

PARTITIONS = 8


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

    def fill(self, records, topic="events"):
        producer = Producer({"bootstrap.servers": self._broker.address, "queue.buffering.max.messages": 0})
        for each in records:
            producer.produce(f"{self._prefix}.{topic}", encode(each), each.key, partition_of(each.key, PARTITIONS))
        producer.flush()

    def outputs(self):
        written = defaultdict(list)
        for topic in load.TOPIC_OF.values():
            for stored in self.log.read(topic):
                written[topic, stored.key].append(stored.value)
        return written
