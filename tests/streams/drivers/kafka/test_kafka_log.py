from contextlib import closing

import pytest
from kafka import KafkaProducer
from kafka.admin import ConfigResource, KafkaAdminClient
from msgspec.structs import replace

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.drivers.kafka.connection import BrokerError
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.topics import POLICIES, WrongTopics, partition_of
from reticent.streams.log import Entry
from tests.support.counting import Counting, assert_counted, numbered, read
from tests.support.kafka import PASSWORD, USER
from tests.support.waiting import until


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as client:
        yield client


async def test_records_come_back_in_order_from_the_partition_of_their_key(log):
    entries = numbered(range(50))
    await log.append(entries)
    stored = await read(log, "events")
    by_partition = sorted(entries, key=lambda entry: partition_of(entry.key, 2))
    assert [(record.key, record.value) for record in stored] == [entry[1:] for entry in by_partition]
    middle = stored[10]
    assert list(log.read("events", {middle.partition: middle.offset})) == stored[11:]


def test_keys_are_spread_as_a_standard_producer_spreads_them(log, broker):
    with closing(KafkaProducer(bootstrap_servers=broker.address)) as producer:
        for key in ("a", "telegram:1\t-100123", "чат", "c1", "c2", "c3"):
            placed = producer.send(f"{log.settings.prefix}.events", b"{}", key.encode()).get(30)
            assert placed.partition == partition_of(key, 2)


async def test_notes_are_shared_between_processes(log, deployment):
    other = await KafkaLog.open(deployment)
    assert await other.recall("a:1") is None
    for value in (b"first", b"second", None, b""):
        await log.note("a:1", value)
        assert await other.recall("a:1") == value
    await log.note("a:2", None)
    assert await other.notes("a:") == {"a:1": b""}
    await other.close()


async def test_the_largest_record_fits(log):
    await log.append([Entry("events", "c" * 257, b"x" * MAX_RECORD_BYTES)])
    assert [len(record.value) for record in await read(log, "events")] == [MAX_RECORD_BYTES]


async def test_brokers_that_refuse_optional_settings_get_topics_without_them(deployment, admin, monkeypatch, caplog):
    for topic, policy in POLICIES.items():
        monkeypatch.setitem(POLICIES, topic, policy._replace(tuning=policy.tuning | {"segment.unheard.of": 1}))
    await (await KafkaLog.open(deployment)).close()
    names = [f"{deployment.kafka.prefix}.{topic}" for topic in POLICIES]
    configs = admin.describe_configs([ConfigResource("topic", name) for name in names])["topic"]
    assert {key for name in names for key in configs[name] if key.startswith("segment.")} == set()
    assert configs[f"{deployment.kafka.prefix}.fold-table"]["cleanup.policy"]["value"] == "compact"
    assert max(int(configs[name]["max.message.bytes"]["value"]) for name in names) <= 2 * 1024 * 1024
    assert "segment.unheard.of" in caplog.text


async def test_topics_that_the_brokers_refuse_are_explained_in_their_words(broker):
    with pytest.raises(WrongTopics, match=r"refuses to create .* replication factor of 3 cannot be reached") as refusal:
        await KafkaLog.open(Deployment(kafka=broker.settings(replicas=3)))
    assert "tls" not in str(refusal.value)


async def test_a_changed_partition_count_is_refused(log, deployment, admin):
    more = Deployment(kafka=replace(deployment.kafka, partitions=3))
    with pytest.raises(WrongTopics, match="has 2 partitions where 3 are expected"):
        await KafkaLog.open(more)
    ours = [name for name in admin.list_topics() if name.startswith(log.settings.prefix) and "notes" not in name]
    admin.create_partitions(dict.fromkeys(ours, 3))
    await until(lambda: all(len(topic["partitions"]) == 3 for topic in admin.describe_topics(ours)))
    for settings in (deployment, more):
        with pytest.raises(WrongTopics, match="has 3 partitions where 2 are expected"):
            await KafkaLog.open(settings)


async def test_a_table_that_would_expire_is_refused(log, deployment, admin):
    table = f"{log.settings.prefix}.fold-table"

    def policy():
        return admin.describe_configs([ConfigResource("topic", table)])["topic"][table]["cleanup.policy"]["value"]

    admin.alter_configs([ConfigResource("topic", table, {"cleanup.policy": "delete"})])
    await until(lambda: policy() == "delete")
    with pytest.raises(WrongTopics, match=r"fold-table needs cleanup\.policy=compact"):
        await KafkaLog.open(deployment)


async def test_a_reader_makes_no_topics(deployment, admin):
    with pytest.raises(WrongTopics, match="has no"):
        await KafkaLog.open(deployment, create=False)
    assert not [name for name in admin.list_topics() if name.startswith(deployment.kafka.prefix)]


def secure(broker, sasl="PLAIN", **changes):
    fields = {"tls": True, "ca_file": str(broker.certificate), "sasl": sasl, "username": USER}
    return Deployment(kafka=broker.settings(brokers=(broker.secure_address,), **fields | changes))


@pytest.mark.parametrize("sasl", ["PLAIN", "SCRAM-SHA-512"])
class TestWithTlsAndSasl:
    @pytest.fixture
    def deployment(self, broker, sasl, monkeypatch):
        monkeypatch.setenv("RETICENT_KAFKA_PASSWORD", PASSWORD)
        return secure(broker, sasl)

    async def test_a_worker_runs(self, log, start):
        await log.append(numbered(range(3)))
        start(fold=Counting)
        await assert_counted(log, 3)


@pytest.mark.parametrize(("password", "changes"), [("not-the-secret", {}), (PASSWORD, {"ca_file": ""})])
async def test_a_wrong_password_or_an_unknown_authority_is_explained(broker, monkeypatch, password, changes):
    monkeypatch.setenv("RETICENT_KAFKA_PASSWORD", password)
    monkeypatch.setattr("reticent.streams.drivers.kafka.connection.CONNECT_MS", 1500)
    with pytest.raises(BrokerError, match="RETICENT_KAFKA_PASSWORD") as refusal:
        await KafkaLog.open(secure(broker, **changes))
    assert password not in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"brokers": ("kafka://127.0.0.1:9092",)}, "is not host:port"),
        ({"sasl": "PLAIN", "username": USER}, "RETICENT_KAFKA_PASSWORD"),
        ({"tls": True, "ca_file": "missing.pem"}, "not a readable PEM file"),
        ({"ca_file": "unused.pem"}, "need kafka.tls"),
    ],
)
async def test_unusable_settings_are_refused_before_any_connection(broker, monkeypatch, changes, advice):
    monkeypatch.delenv("RETICENT_KAFKA_PASSWORD", raising=False)
    with pytest.raises(BadSettings, match=advice):
        await KafkaLog.open(Deployment(kafka=broker.settings(**changes)))
