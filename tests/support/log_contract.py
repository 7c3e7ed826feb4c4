"""What every driver promises. A driver's tests subclass `LogContract` and supply the `deployment` fixture."""

import asyncio
from contextlib import asynccontextmanager

from reticent.schemas.codec import decode_event
from reticent.schemas.events import Configuration
from reticent.streams.drivers.factory import open_driver, open_log
from reticent.streams.log import Entry
from reticent.streams.tasks import stop
from tests.support.counting import records
from tests.support.waiting import until


class Probe:
    """A stage that does nothing by itself."""

    def __init__(self, partition):
        self.partition, self.taken, self.drained = partition, [], False

    async def take(self, batch):
        self.taken += batch

    async def run(self):
        await asyncio.Future()

    async def drain(self):
        self.drained = True
        await self.partition.commit([], {"drained": b"yes"})


class Probed:
    """A running driver, with the latest probe of each role and partition."""

    def __init__(self, driver):
        self.driver, self.log, self.probes = driver, driver.log, {}

    def factory(self, role):
        def build(partition):
            self.probes[role, partition.number] = Probe(partition)
            return self.probes[role, partition.number]

        return build

    def taken(self):
        return [stored for probe in self.probes.values() for stored in probe.taken]

    async def holder(self, key):
        """The probe that has been given the key's records."""
        return await until(lambda: next((p for p in self.probes.values() if key in {s.key for s in p.taken}), None))


@asynccontextmanager
async def probed(deployment, *roles):
    running = Probed(await open_driver(deployment))
    task = asyncio.create_task(running.driver.run({role: running.factory(role) for role in roles or ["fold"]}))
    try:
        await until(lambda: task.done() or (running.driver.ready() and running.probes))
        yield running
    finally:
        try:
            await stop(task)
        finally:
            await running.log.close()


@asynccontextmanager
async def opened(deployment):
    log = await open_log(deployment)
    try:
        yield log
    finally:
        await log.close()


def events(key, *values):
    return [Entry("events", key, value) for value in values]


def values(records, key=None):
    return [stored.value for stored in records if key in (None, stored.key)]


class LogContract:
    async def test_records_read_back_in_order_for_each_key_and_past_given_offsets(self, deployment):
        async with opened(deployment) as log:
            await log.append([*events("a", b"1", b"2"), *events("чат\tб", b"\xff\x00"), Entry("dead", "a", b"x")])
        async with opened(deployment) as log:
            first, ends = list(log.read("events")), await log.ends("events")
            await log.append(events("a", b"3"))
            assert (values(first, "a"), values(first, "чат\tб")) == ([b"1", b"2"], [b"\xff\x00"])
            assert values(log.read("events", ends)) == [b"3"]
            assert values(log.read("dead")) == [b"x"]
            assert values(log.read("events", {stored.partition: stored.offset for stored in first})) == [b"3"]

    async def test_any_process_sees_each_roles_lag(self, deployment):
        async with opened(deployment) as log:
            await log.append([*events("a", *[b"1"] * 150), *events("b", b"2", b"3"), Entry("prompts", "a", b"x")])
            assert await log.lag() == {"fold": 152, "llm": 1, "delivery": 0, "insights": 0}

    async def test_notes_are_replaced_deleted_listed_and_kept(self, deployment):
        async with opened(deployment) as log:
            for name, value in [("a:1", b"old"), ("a:1", b"new"), ("a:2", b"x"), ("a:2", None), ("b", b"y")]:
                await log.note(name, value)
            assert await log.recall("a:1") == b"new"
        async with opened(deployment) as log:
            assert [await log.recall(name) for name in ("a:1", "a:2", "never")] == [b"new", None, None]
            assert await log.notes("a:") == {"a:1": b"new"}

    async def test_a_configuration_reaches_every_partition(self, deployment):
        configuration = Configuration(settings={"cooldown.seconds": 3})
        async with probed(deployment) as running:
            await running.log.configure(configuration)
            count = next(iter(running.probes.values())).partition.count
            await until(lambda: len(running.taken()) == count)
            assert [decode_event(probe.taken[0].value) for probe in running.probes.values()] == [configuration] * count

    async def test_a_restart_finds_the_rows_and_reads_on_from_the_position(self, deployment):
        async with probed(deployment) as running:
            await running.log.append(events("a", b"1", b"2", b"3"))
            probe = await running.holder("a")
            await until(lambda: len(probe.taken) == 3)
            rows = {"chat:a": b"state", "chat:я": b"other", "chat:gone": b"x", "wake:a": b"5"}
            await probe.partition.commit([Entry("decisions", "a", b"d1")], rows, probe.taken[0].offset + 1)
            await probe.partition.commit([], {"chat:gone": None})
            assert (probe.partition.get("chat:a"), probe.partition.get("chat:gone")) == (b"state", None)
        assert probe.drained
        async with probed(deployment) as running:
            probe = await running.holder("a")
            await until(lambda: len(probe.taken) >= 2)
            assert values(probe.taken) == [b"2", b"3"]
            assert dict(probe.partition.scan("chat:")) == {"chat:a": b"state", "chat:я": b"other"}
            assert probe.partition.get("drained") == b"yes"
            assert values(running.log.read("decisions")) == [b"d1"]

    async def test_concurrent_commits_apply_in_call_order(self, deployment):
        numbers = [b"%d" % number for number in range(20)]
        async with probed(deployment) as running:
            await running.log.append(events("a", b"1"))
            partition = (await running.holder("a")).partition
            await asyncio.gather(*(partition.commit([Entry("decisions", "a", n)], {"last": n}) for n in numbers))
            assert partition.get("last") == b"19"
            assert values(await records(running.log, "decisions", len(numbers))) == numbers

    async def test_one_stage_feeds_the_next_and_their_tables_are_apart(self, deployment):
        async with probed(deployment, "fold", "llm") as running:
            await running.log.append(events("a", b"1"))
            fold = (await running.holder("a")).partition
            await fold.commit([Entry("prompts", "a", b"prompt")], {"row": b"of the fold"})
            llm = await until(lambda: running.probes.get(("llm", fold.number)))
            await until(lambda: llm.taken)
            assert (values(llm.taken), llm.partition.get("row")) == ([b"prompt"], None)

    async def test_another_process_may_append_and_the_lag_falls_with_the_position(self, deployment):
        async with probed(deployment) as running, opened(deployment) as beside:
            await beside.append(events("a", b"1", b"2", b"3"))
            probe = await running.holder("a")
            await until(lambda: len(probe.taken) == 3 and running.driver.lag()["fold"] >= 3)
            await probe.partition.commit([], {}, probe.taken[-1].offset + 1)
            await until(lambda: running.driver.lag()["fold"] == 0)
