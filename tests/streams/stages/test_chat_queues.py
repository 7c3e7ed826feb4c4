import asyncio
from collections import defaultdict

import pytest

from reticent.schemas.outputs import Prompt
from reticent.streams.log import Entry, Fenced
from reticent.streams.stages import chat_queues
from reticent.streams.stages.chat_queues import ChatQueues, Result
from tests.support.prompts import PromptTopic, prompt, running
from tests.support.waiting import until


class Work(PromptTopic):
    """Records whose text is "hold" wait until they are released."""

    def __init__(self, folder):
        super().__init__(folder)
        self.started, self.overflow, self.released = [], [], defaultdict(asyncio.Event)

    def queues(self, partition=None, **options):
        return ChatQueues(partition or self.partition(), "prompts", Prompt, self._handle, self._overflow, **options)

    @property
    def done(self):
        return [stored.value.decode() for stored in self.log.read("responses")]

    async def _handle(self, record):
        self.started.append(record.id)
        if record.user == "hold":
            await self.released[record.id].wait()
        return Result([Entry("responses", record.key, record.id.encode())])

    def _overflow(self, record):
        self.overflow.append(record.id)
        return Result()


@pytest.fixture
async def work(tmp_path):
    topic = Work(tmp_path)
    yield topic
    await topic.log.close()


async def test_a_slow_record_holds_back_its_own_chat_and_the_position_alone(work):
    async with running(work.queues()) as stage:
        await stage.take(await work.post(prompt("1", "a", user="hold"), prompt("2", "a"), prompt("1", "b")))
        await until(lambda: work.done)
        assert (work.done, work.started, len(work.unread)) == (["b/1"], ["a/1", "b/1"], 3)
        work.released["a/1"].set()
        await until(lambda: not work.unread)
    assert work.done == ["b/1", "a/1", "a/2"]


async def test_a_restart_does_what_was_under_way_and_not_what_overtook_it(work):
    async with running(work.queues()) as stage:
        await stage.take(await work.post(prompt("1", "a", user="hold"), prompt("1", "b")))
        await until(lambda: work.done)
    work.released["a/1"].set()
    async with running(work.queues()) as stage:
        await stage.take(work.unread)
        await until(lambda: not work.unread)
    assert work.done == ["b/1", "a/1"]


async def test_the_first_record_with_an_id_wins_whether_it_is_waiting_or_done(work):
    async with running(work.queues()) as stage:
        await stage.take(await work.post(prompt(), prompt()))
        await until(lambda: not work.unread)
        await stage.take(await work.post(prompt()))
        assert (work.started, work.unread) == (["c/1"], [])


async def test_a_hot_chat_is_shed_rather_than_fill_the_backlog(work):
    flood = [prompt(str(number), "hot", user="hold") for number in range(50)]
    async with running(work.queues(slots=8)) as stage:
        await stage.take(await work.post(*flood, prompt("1", "calm")))
        await until(lambda: work.done)
    assert work.done == ["calm/1"]
    assert work.overflow == [record.id for record in flood[2:]]


async def test_any_number_of_records_may_overtake_a_slow_one(work):
    others = [prompt("1", f"chat{number}") for number in range(40)]
    async with running(work.queues(slots=4)) as stage:
        await stage.take(await work.post(prompt("1", "slow", user="hold"), *others))
        await until(lambda: len(work.done) == 40)
    assert not work.overflow


@pytest.mark.parametrize(("padding", "held"), [(0, 4), (chat_queues.SLOT_BYTES, 2)])
async def test_a_full_backlog_presses_back_by_count_and_by_size(work, padding, held):
    records = [prompt("1", f"chat{number}", user="hold", system="x" * padding) for number in range(6)]
    async with running(work.queues(slots=4)) as stage:
        taking = asyncio.create_task(stage.take(await work.post(*records)))
        await until(lambda: len(work.started) >= held)
        await asyncio.sleep(0.05)
        assert (len(work.started), taking.done()) == (held, False)
        for record in records:
            work.released[record.id].set()
        await taking
        await until(lambda: len(work.done) == 6)


async def test_an_unreadable_record_becomes_one_dead_letter_across_restarts(work):
    await work.post(prompt("1", "a", user="hold"))
    await work.log.append([Entry("prompts", "b", b'{"type":"prompt"')])
    await work.post(prompt("1", "b"))
    for _ in range(2):
        async with running(work.queues()) as stage:
            await stage.take(work.unread)
            await until(lambda: work.done)
    assert [(letter.topic, letter.record) for letter in work.dead] == [("prompts", '{"type":"prompt"')]


async def test_a_drain_finishes_what_it_can_and_starts_nothing(work, monkeypatch):
    monkeypatch.setattr(chat_queues, "DRAIN_SECONDS", 1)
    records = prompt("1", "a", user="hold"), prompt("2", "a"), prompt("1", "stuck", user="hold")
    async with running(work.queues()) as stage:
        await stage.take(await work.post(*records))
        await until(lambda: len(work.started) == 2)
        asyncio.get_running_loop().call_soon(work.released["a/1"].set)
        await stage.drain()
        await until(lambda: work.done)
    assert (work.done, work.started, len(work.unread)) == (["a/1"], ["a/1", "stuck/1"], 2)


async def test_a_failed_commit_stops_the_stage_and_loses_nothing(work):
    async def fenced(*_):
        raise Fenced("taken over")

    stage = work.queues(partition := work.partition())
    await stage.take(await work.post(prompt("1", user="hold"), prompt("2")))
    partition.commit = fenced
    work.released["c/1"].set()
    with pytest.raises(Fenced):
        await stage.run()
    assert (work.started, len(work.unread)) == (["c/1"], 2)


async def test_old_marks_are_dropped_once_the_position_has_passed_them(work):
    partition = work.partition()
    async with running(work.queues(keep_seconds=0.01)) as stage:
        await stage.take(await work.post(prompt("1", "a", user="hold"), prompt("1", "b")))
        await until(lambda: work.done)
        await asyncio.sleep(0.1)
        assert [key for key, _ in partition.scan(chat_queues.DONE)] == ["done:b/1"]
        work.released["a/1"].set()
        await until(lambda: not work.unread and not list(partition.scan(chat_queues.DONE)))
