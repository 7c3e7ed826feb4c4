"""The topics: their names, their creation, and the partition that a chat belongs to."""

from contextlib import closing, suppress
from functools import lru_cache
from typing import Any, get_args

from kafka.admin import ConfigResource, KafkaAdminClient
from kafka.errors import TopicAlreadyExistsError
from kafka.partitioner import murmur2

from reticent.schemas.deployment import Kafka
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.drivers.kafka.connection import client_options, explained
from reticent.streams.log import INPUT_OF, Role, Topic

NOTES = "notes"
SNAPSHOTS = "snapshots"
UNCOMPACTED_SECONDS = 60
TOPIC_BYTES = 16 * 1024 * 1024  # a 10 MB picture, the most that Telegram takes, in base64
FRAMING_BYTES = 4096  # a key and the batch's header
CONNECT_MS = 10_000
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS


class WrongTopics(ReticentError):
    """The topics are not laid out as the state in them needs."""

    @classmethod
    def repartitioned(cls, topic: str, found: int, expected: int) -> "WrongTopics":
        return cls(
            f"{topic} has {found} partitions where {expected} are expected. A chat's state cannot follow it to "
            "another partition: keep kafka.partitions as it was, or move to a new kafka.prefix (docs/kafka.md)"
        )


def table_of(role: Role) -> str:
    return f"{role}-table"


def snapshot_key(position: int, key: str) -> str:
    return f"{position} {key}"


def full_name(settings: Kafka, topic: str) -> str:
    return f"{settings.prefix}.{topic}"


@lru_cache(maxsize=2**18)
def partition_of(key: str, count: int) -> int:
    """As the Java client's default partitioner has it."""
    return int(murmur2(key.encode()) & 0x7FFFFFFF) % count


def ensure_topics(settings: Kafka, *, create: bool = True) -> int:
    """Create the missing topics, check the others, and return the largest value that all of them take."""
    wanted = {full_name(settings, topic): plan for topic, plan in _plans(settings).items()}
    options = client_options(settings) | {"bootstrap_timeout_ms": CONNECT_MS}
    with explained(settings), closing(KafkaAdminClient(**options)) as admin:
        existing = wanted.keys() & set(admin.list_topics())
        if not existing and not create:
            raise WrongTopics(f"Kafka has no {settings.prefix}.* topics; `reticent run` or `import` makes them")
        limit = _check(admin, {name: wanted[name] for name in sorted(existing)}) if existing else TOPIC_BYTES
        if missing := wanted.keys() - existing:
            replicas = settings.replicas or min(3, len(admin.describe_cluster()["brokers"]))
            for name in missing:
                wanted[name]["replication_factor"] = replicas
                wanted[name]["configs"]["min.insync.replicas"] = str(max(1, replicas - 1))
            with suppress(TopicAlreadyExistsError):  # another worker came first
                admin.create_topics({name: wanted[name] for name in missing})
            admin.wait_for_topics(list(missing), timeout_ms=60_000)
    return limit - FRAMING_BYTES


def _plans(settings: Kafka) -> dict[str, dict[str, Any]]:
    history = {"retention.ms": -1, "segment.ms": DAY_MS}  # Kafka's own retention would leave no snapshots
    passing = {"retention.ms": DAY_MS, "segment.ms": HOUR_MS}
    # Only closed segments are compacted, so their size and age bound what a recovery reads in vain.
    compacted = {
        "cleanup.policy": "compact",
        "segment.ms": HOUR_MS,
        "segment.bytes": 4 * TOPIC_BYTES,
        "min.compaction.lag.ms": UNCOMPACTED_SECONDS * 1000,
        "max.compaction.lag.ms": DAY_MS,
    }
    lasting: set[Topic] = {"events", "decisions", "dead"}
    configs: dict[str, Any] = {topic: history if topic in lasting else passing for topic in get_args(Topic)}
    configs[SNAPSHOTS] = history
    configs |= dict.fromkeys([NOTES, *map(table_of, INPUT_OF)], compacted)
    common = {"cleanup.policy": "delete", "max.message.bytes": TOPIC_BYTES}
    return {
        topic: {
            "num_partitions": 1 if topic == NOTES else settings.partitions,
            "configs": {key: str(value) for key, value in (common | config).items()},
        }
        for topic, config in configs.items()
    }


def _check(admin: KafkaAdminClient, plans: dict[str, dict[str, Any]]) -> int:
    for topic in admin.describe_topics(list(plans)):
        found, expected = len(topic["partitions"]), plans[topic["name"]]["num_partitions"]
        if found and found != expected:  # none yet, while another worker creates it
            raise WrongTopics.repartitioned(topic["name"], found, expected)
    resources = [ConfigResource("topic", name) for name in plans]
    limit = TOPIC_BYTES
    for name, config in admin.describe_configs(resources, config_filter="all")["topic"].items():
        if not config:
            continue
        # Either mistake loses data in silence: compaction keeps one event a chat, and deletion drops idle chats.
        if config["cleanup.policy"]["value"] != (policy := plans[name]["configs"]["cleanup.policy"]):
            raise WrongTopics(f"{name} needs cleanup.policy={policy}")
        if (size := int(config["max.message.bytes"]["value"])) < MAX_RECORD_BYTES:
            raise WrongTopics(f"{name} needs a max.message.bytes of {MAX_RECORD_BYTES} or more")
        limit = min(limit, size)
    return limit
