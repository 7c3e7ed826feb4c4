"""Brings back the deployments that the first release left in tests/release/fixtures/v1."""

import json
import shutil
import time
from base64 import b64decode
from contextlib import closing
from itertools import count, pairwise
from pathlib import Path

from kafka import KafkaProducer, TopicPartition
from kafka.admin import KafkaAdminClient

from tests.support.deployed import Deployed
from tests.support.waiting import wait_until

FIXTURES = Path(__file__).parents[1] / "release" / "fixtures" / "v1"
DOWNTIME_SECONDS = 120  # within every deadline


def fixture(name):
    return json.loads((FIXTURES / name).read_text())


class Upgraded(Deployed):
    """On a broker, or else embedded. Its processes believe that the release was killed two minutes ago."""

    def __init__(self, folder, telegram, llm, monkeypatch, broker=None):
        self.origin = FIXTURES / ("kafka" if broker else "embedded")
        story = fixture(self.origin / "story.json")
        self.messages, self._telegram = story["messages"], telegram
        super().__init__(folder, telegram, llm, story["settings"] | {"cooldown.seconds": 1})
        if broker:
            prefix = broker.settings().prefix
            restore_topics(broker, prefix)
            self.configure({"kafka.brokers": [broker.address], "kafka.prefix": prefix, "kafka.partitions": 2})
        else:
            shutil.copytree(self.origin / "store", self.store)
        telegram.update_ids = count(story["next_update_id"])
        for message in self.messages.values():  # the platform still has them, and the bot's replies
            telegram.message(message["text"], chat=message["chat"]["id"], user=message["from"])
        for name in ("delivered", "mute", "in_doubt"):
            telegram.message("a reply", chat=self.messages[name]["chat"]["id"])
        self._shift = story["written_ts"] + DOWNTIME_SECONDS - time.time()
        clock = f"import time\ntime.time = lambda now=time.time: now() + {self._shift}\n"
        (folder / "sitecustomize.py").write_text(clock)
        monkeypatch.setenv("PYTHONPATH", str(folder))

    def say(self, text, **fields):
        return self._telegram.say(text, date=int(time.time() + self._shift), **fields)


def restore_topics(broker, prefix):
    """Every record gets the offset that it had, since the tables hold positions."""
    topics = {f"{prefix}.{name}": topic for name, topic in fixture("kafka/topics.json").items()}
    stamped = {"message.timestamp.type": "LogAppendTime"}  # or retention would act on the shifted clock
    plans = {
        name: {"num_partitions": len(topic["partitions"]), "configs": topic["configs"] | stamped}
        for name, topic in topics.items()
    }
    with (
        closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin,
        closing(KafkaProducer(bootstrap_servers=broker.address)) as plain,
        closing(KafkaProducer(bootstrap_servers=broker.address, transactional_id=prefix, retry_backoff_ms=5)) as marked,
    ):
        admin.create_topics(plans, wait_for_metadata=True)
        marked.init_transactions()
        for name, topic in topics.items():
            for number, dumped in enumerate(topic["partitions"]):
                _fill(admin, plain, marked, TopicPartition(name, number), dumped)


def _fill(admin, plain, marked, partition, dumped):
    for record, following in pairwise([*dumped["records"], {"offset": dumped["end"]}]):
        has_marker = following["offset"] > record["offset"] + 1
        value = record["base64"] and b64decode(record["base64"])
        if has_marker:
            marked.begin_transaction()
        sent = (marked if has_marker else plain).send(
            partition.topic, value, record["key"].encode(), None, partition[1]
        )
        assert sent.get(60).offset == record["offset"]
        if has_marker:
            marked.commit_transaction()
            end = following["offset"]
            wait_until(lambda end=end: admin.list_partition_offsets({partition: -1})[partition].offset == end)
