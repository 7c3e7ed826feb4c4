import asyncio
from contextlib import closing

import pytest
from kafka import KafkaProducer
from kafka.admin import KafkaAdminClient

from reticent.schemas.codec import encode
from reticent.streams.drivers.kafka.driver import KafkaDriver
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.topics import WrongTopics, partition_of
from reticent.streams.log import Entry
from reticent.streams.tasks import stop
from tests.support.counting import Counting, assert_counted, numbered, read, records
from tests.support.log_contract import LogContract
from tests.support.waiting import until


class TestKafka(LogContract):
    pass


async def test_a_driver_that_has_not_started_is_not_ready(log):
    assert not KafkaDriver(log).ready()


async def test_workers_that_join_and_leave_lose_and_repeat_nothing(log, start):
    built = []

    def build(partition):
        built.append(partition.number)
        return Counting(partition)

    _, first = start(fold=build)
    await log.append(numbered(range(10)))
    await assert_counted(log, 10)
    second, _ = start(fold=Counting)
    await log.append(numbered(range(10, 20)))
    await asyncio.sleep(0)
    await until(second.ready)
    await log.append(numbered(range(20, 30)))
    await assert_counted(log, 30)
    assert sorted(built) == [0, 1]  # the partition that stayed was not recovered again
    await stop(first)
    await log.append(numbered(range(30, 40)))
    await assert_counted(log, 40)


async def test_a_stage_that_fails_or_is_fenced_is_built_again(log, start):
    failures = [RuntimeError("a bug")]

    class Failing(Counting):
        async def take(self, batch):
            if failures:
                raise failures.pop()
            await super().take(batch)

    start(fold=Failing)
    await log.append(numbered(range(5)))
    await assert_counted(log, 5)
    intruder = KafkaPartition(log.settings, "fold", 0, log.largest_value)
    await intruder.claim()
    await intruder.close()
    await log.append(numbered(range(5, 10)))
    await assert_counted(log, 10)


async def test_a_stuck_partition_is_not_fetched_and_holds_up_neither_others_nor_a_rebalance(log, start):
    free = asyncio.Event()

    class Stuck(Counting):
        async def take(self, batch):
            if self.partition.number == partition_of("c0", 2):
                await free.wait()
            await super().take(batch)

    other = next(key for key in map(str, range(9)) if partition_of(key, 2) != partition_of("c0", 2))
    await log.append(numbered(range(200), chats=1, topic="prompts", padding=100_000))
    driver, _ = start(llm=Stuck)
    for count in (1, 2, 3):
        await log.append([Entry("prompts", other, b"{}")])
        await records(log, "decisions", count)
    await log.append(numbered([200], chats=1, topic="prompts"))
    await until(lambda: driver.lag() == {"llm": 201})
    held = [supervisor.feed for supervisor in driver._workers["llm"]._supervisors.values()]
    assert sum(len(feed._inbox) + len(feed._taken) for feed in held) < 50
    second, _ = start(llm=Stuck)
    await asyncio.sleep(0)
    await until(lambda: second.ready() and driver.ready())  # the group would drop a member that is held
    free.set()
    await records(log, "decisions", 204)
    await assert_counted(log, 201, chats=1)


async def test_outside_lag_tools_see_the_position(log, start, broker):
    class Echo(Counting):
        async def take(self, batch):
            await self.partition.commit([Entry("prompts", *record[1:3]) for record in batch], {}, batch[-1].offset + 1)

    await log.append(numbered(range(5)))
    driver, _ = start(fold=Echo, llm=Counting)
    await assert_counted(log, 5)
    group = f"{log.settings.prefix}.llm"
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:

        def caught_up():
            offsets = {tp: found.offset for tp, found in admin.list_group_offsets(group)[group].items()}
            ends = admin.list_partition_offsets(dict.fromkeys(offsets, -1)) if offsets else {}
            return sum(offsets.values()) > 30 and offsets == {tp: end.offset for tp, end in ends.items()}

        await until(caught_up)  # past the transaction markers too
    await until(lambda: driver.lag() == {"fold": 0, "llm": 0})


async def test_an_outside_producer_may_compress_and_use_any_key_or_partition(log, start, broker):
    home, topic = partition_of("7", 2), f"{log.settings.prefix}.events"
    events = [{"type": "tick", "chat": 7 if ts % 2 else "7", "ts": ts, "pad": "x" * 500} for ts in range(8)]
    sent = [(home, codec, None) for codec in ("gzip", "snappy", "lz4", "zstd")]
    sent += [(1 - home, None, key) for key in (None, b"wrong", b"\xff", b"7")]
    for value, (number, codec, key) in [*zip(map(encode, events), sent, strict=True), (None, (0, None, b"empty"))]:
        with closing(KafkaProducer(bootstrap_servers=broker.address, compression_type=codec)) as producer:
            producer.send(topic, value, key, partition=number).get(30)
    for _ in range(2):  # the second worker reads the misrouted events again
        driver, task = start(fold=Counting)
        await records(log, "decisions", 9)
        await until(lambda driver=driver: driver.ready() and driver.lag() == {"fold": 0})
        await stop(task)
    decided = [record for record in await read(log, "decisions") if record.key == "7"]
    assert [(record.partition, record.value[:1]) for record in decided] == [(home, b"%d" % n) for n in range(1, 9)]
    assert [record.value for record in await read(log, "events") if record.key == "7"] == list(map(encode, events))


async def test_partitions_added_under_a_running_worker_stop_it(log, start, broker):
    _, first = start(fold=Counting)
    await log.append(numbered([0]))
    await assert_counted(log, 1)
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        admin.create_partitions({f"{log.settings.prefix}.events": 3})
        await until(lambda: len(admin.describe_topics([f"{log.settings.prefix}.events"])[0]["partitions"]) == 3)
    _, second = start(fold=Counting)
    for worker in (first, second):
        with pytest.raises(WrongTopics, match="has 3 partitions"):
            await worker


async def test_a_broker_restart_is_survived(log, start, broker):
    start(fold=Counting)
    await log.append(numbered(range(10)))
    await assert_counted(log, 10)
    await log.append(numbered(range(10, 20)))
    broker.stop()
    asked = log.append(numbered(range(20, 30))), log.note("n", b"1"), log.recall("layout"), log.ends("events")
    writes = asyncio.gather(*asked)
    await asyncio.to_thread(broker.start)
    await writes
    await assert_counted(log, 30)
    assert await log.recall("n") == b"1"
