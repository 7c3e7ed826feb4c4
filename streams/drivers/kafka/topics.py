"""The topics: their names, their creation, and the partition that a chat belongs to."""

import logging
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple, get_args

from kafka import errors
from kafka.admin import ConfigResource, KafkaAdminClient
from kafka.partitioner import murmur2

from reticent.schemas.deployment import Kafka
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.log import INPUT_OF, Role, Topic

NOTES = "notes"
SNAPSHOTS = "snapshots"
STATUSES = "statuses"  # optional, and so not among the POLICIES that every deployment is checked against
UNCOMPACTED_SECONDS = 60
TOPIC_BYTES = 2 * MAX_RECORD_BYTES  # the largest record, with room for its key and its batch
FRAMING_BYTES = 4096  # a key and the batch's header
ERASURE_SECONDS = 3 * 86_400  # past the work that an erasure affects
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

logger = logging.getLogger(__name__)


class WrongTopics(ReticentError):
    """The topics are not what the deployment needs."""


class Policy(NamedTuple):
    """A topic's configuration. Managed services refuse some of the `tuning`, and Reticent works without it."""

    needed: dict[str, object]
    tuning: dict[str, object]


class Found(NamedTuple):
    """A topic as the brokers have it now."""

    id: str  # new each time that a topic is created; empty before Kafka 2.8
    partitions: int
    brokers: frozenset[int]  # those with a replica that is in sync


def table_of(role: Role) -> str:
    return f"{role}-table"


# Kafka's own retention would leave no snapshots.
_HISTORY = Policy({"cleanup.policy": "delete", "retention.ms": -1}, {"segment.ms": DAY_MS})
_WORK = Policy({"cleanup.policy": "delete", "retention.ms": DAY_MS}, {"segment.ms": HOUR_MS})
# Only closed segments are compacted, so their size and age bound the outdated rows that a recovery reads.
_COMPACTED = Policy(
    {"cleanup.policy": "compact"},
    {
        "segment.ms": HOUR_MS,
        "segment.bytes": 64 * 1024 * 1024,
        "min.compaction.lag.ms": UNCOMPACTED_SECONDS * 1000,
        "max.compaction.lag.ms": DAY_MS,
    },
)
POLICIES: dict[str, Policy] = {
    **dict.fromkeys(get_args(Topic), _WORK),
    "erasures": _WORK._replace(needed=_WORK.needed | {"retention.ms": ERASURE_SECONDS * 1000}),
    **dict.fromkeys(["events", "decisions", "dead", SNAPSHOTS], _HISTORY),
    **dict.fromkeys([NOTES, *map(table_of, INPUT_OF)], _COMPACTED),
}


def snapshot_key(position: int, key: str) -> str:
    return f"{position} {key}"


def full_name(settings: Kafka, topic: str) -> str:
    return f"{settings.prefix}.{topic}"


def partition_count(settings: Kafka, topic: str) -> int:
    return 1 if topic == NOTES else settings.partitions


@lru_cache(maxsize=2**18)
def partition_of(key: str, count: int) -> int:
    """As the Java client's default partitioner has it."""
    return int(murmur2(key.encode()) & 0x7FFFFFFF) % count


def describe(admin: KafkaAdminClient, settings: Kafka) -> dict[str, Found]:
    """Those of the deployment's topics that exist."""
    found = {}
    for topic in admin.describe_topics([full_name(settings, topic) for topic in POLICIES]):
        error, partitions = errors.for_code(topic["error_code"]), topic["partitions"]
        if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
            raise error(topic["name"])
        if partitions:
            in_sync = frozenset(broker for partition in partitions for broker in partition["isr_nodes"])
            name = topic["name"].removeprefix(full_name(settings, ""))
            found[name] = Found(str(topic.get("topic_id") or ""), len(partitions), in_sync)
    return found


def status_topic(admin: KafkaAdminClient, settings: Kafka) -> str:
    """Its id, or nothing if the fold could not write to it. No fault of this topic may stop the bot."""
    [topic] = admin.describe_topics([full_name(settings, STATUSES)])
    return str(topic.get("topic_id") or STATUSES) if len(topic["partitions"]) == settings.partitions else ""


def replica_count(admin: KafkaAdminClient, settings: Kafka) -> int:
    return settings.replicas or min(3, len(admin.describe_cluster()["brokers"]))


def configs_of(admin: KafkaAdminClient, settings: Kafka, topics: Collection[str]) -> dict[str, dict[str, str]]:
    resources = [ConfigResource("topic", full_name(settings, topic)) for topic in topics]
    described = admin.describe_configs(resources, config_filter="all")["topic"] if topics else {}
    return {
        name.removeprefix(full_name(settings, "")): {key: entry["value"] for key, entry in config.items()}
        for name, config in described.items()
        if config  # empty for a topic that is being created, or whose configuration this user may not read
    }


def largest_value(configs: dict[str, dict[str, str]]) -> int:
    """The size of the largest record that all the topics take."""
    return min((int(config["max.message.bytes"]) for config in configs.values()), default=TOPIC_BYTES) - FRAMING_BYTES


def check_configs(settings: Kafka, configs: dict[str, dict[str, str]]) -> None:
    for topic, config in configs.items():
        # Either mistake loses data in silence: compaction keeps one event a chat, and deletion drops idle chats.
        if config["cleanup.policy"] != (policy := POLICIES[topic].needed["cleanup.policy"]):
            raise WrongTopics(f"{full_name(settings, topic)} needs cleanup.policy={policy}")
        if int(config["max.message.bytes"]) < MAX_RECORD_BYTES:
            raise WrongTopics(f"{full_name(settings, topic)} needs a max.message.bytes of {MAX_RECORD_BYTES} or more")


def create(admin: KafkaAdminClient, settings: Kafka, topics: Collection[str]) -> None:
    replicas = replica_count(admin, settings)
    if refused := _request(admin, settings, topics, replicas, tuned=True):
        if final := _request(admin, settings, refused, replicas, tuned=False):
            topic, cause = next(iter(final.items()))
            raise WrongTopics(
                f"Kafka refuses to create {full_name(settings, topic)} ({cause}). Check kafka.replicas, "
                "kafka.partitions and this user's rights, or create the topics yourself as docs/kafka.md describes"
            )
        cause = next(iter(refused.values()))
        logger.warning("Kafka refused the topics' optional settings, so its own defaults hold (%s)", cause)
    admin.wait_for_topics([full_name(settings, topic) for topic in topics], timeout_ms=60_000)


def _request(
    admin: KafkaAdminClient, settings: Kafka, topics: Collection[str], replicas: int, *, tuned: bool
) -> dict[str, str]:
    """Returns the brokers' reason for each topic that they refuse."""

    def plan(topic: str) -> dict[str, Any]:
        tuning = _policy(topic).tuning | {"min.insync.replicas": max(1, replicas - 1)} if tuned else {}
        configs = _needed(topic) | {key: str(value) for key, value in tuning.items()}
        return {"num_partitions": partition_count(settings, topic), "replication_factor": replicas, "configs": configs}

    names = {full_name(settings, topic): topic for topic in topics}
    results = admin.create_topics({name: plan(topic) for name, topic in names.items()}, 30_000, raise_errors=False)
    return {
        names[result["name"]]: result["error_message"] or error.message
        for result in results["topics"]
        # If it exists, another worker came first.
        if (error := errors.for_code(result["error_code"])) not in (errors.NoError, errors.TopicAlreadyExistsError)
    }


def conform(admin: KafkaAdminClient, settings: Kafka, topic: str, found: Found) -> None:
    """Give a topic that someone else has made again, or the brokers by themselves, what ours would have."""
    name, count = full_name(settings, topic), partition_count(settings, topic)
    config = configs_of(admin, settings, [topic]).get(topic, {})
    if changes := {key: value for key, value in _needed(topic).items() if config.get(key) != value}:
        admin.alter_configs([ConfigResource("topic", name, changes)])
    if found.partitions < count:
        admin.create_partitions({name: count})


def _policy(topic: str) -> Policy:
    return _COMPACTED if topic == STATUSES else POLICIES[topic]


def _needed(topic: str) -> dict[str, str]:
    return {key: str(value) for key, value in (_policy(topic).needed | {"max.message.bytes": TOPIC_BYTES}).items()}
