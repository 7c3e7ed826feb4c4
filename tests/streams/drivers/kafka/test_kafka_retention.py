"""Pruning and retention on the real broker, under the real fold."""

import asyncio
from itertools import groupby

import pytest
from msgspec.structs import replace

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, decode_event, encode, to_event
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration, Message, Snapshot
from reticent.schemas.outputs import Decision
from reticent.streams.drivers.kafka import driver, retention
from reticent.streams.log import entry
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import stage as fold
from reticent.streams.tasks import stop
from tests.support.chat import BOT
from tests.support.chatter import chatter
from tests.support.counting import read
from tests.support.waiting import until

CHATS, DAY = 8, 86_400


class Talk:
    def __init__(self, log):
        self.log, self.said = log, []

    async def send(self, count=40):
        events = [to_event(record) for record in chatter(count, chats=CHATS, seed=len(self.said), first=len(self.said))]
        self.said += events
        await self.log.append([entry("events", event) for event in events])

    async def say(self, count=40):
        """Returns once all of it is decided."""
        await self.send(count)
        ids = {event.id for event in self.said[-count:]}
        await until(lambda: ids <= {decode(stored.value, Decision).message for stored in self.log.read("decisions")})

    async def history(self, kind):
        return [event for stored in await read(self.log, "events") if type(event := decode_event(stored.value)) is kind]

    async def assert_replays_exactly(self):
        """To the decisions that are kept, which are those that the whole talk would have got."""
        replayed = []
        for _, records in groupby(await read(self.log, "events"), lambda stored: stored.partition):
            replayed += decisions_on([decode_event(stored.value) for stored in records])
        assert replayed == [stored.value for stored in await read(self.log, "decisions")]
        assert replayed and set(replayed) <= set(decisions_on([Configuration(settings=BOT), *self.said]))


def decisions_on(events):
    return [encode(output) for output in Engine(load_models()).fold(events) if type(output) is Decision]


def fold_stage(partition):
    return fold.FoldStage(partition, load_models(), now=lambda: 0.0)  # so that it adds no ticks


@pytest.fixture
async def talk(log, start):
    await log.configure(Configuration(settings=BOT))
    start(fold=fold_stage)
    await (talk := Talk(log)).say()
    return talk


async def test_a_prune_leaves_one_snapshot_of_each_chat_however_often_it_is_run(talk, log):
    await asyncio.gather(retention.prune(log), retention.prune(log))
    await retention.prune(log)
    assert (len(await talk.history(Snapshot)), await talk.history(Message)) == (CHATS, [])
    assert (len(await read(log, "snapshots")), await read(log, "decisions")) == (CHATS + 2, [])
    await talk.say()
    await talk.assert_replays_exactly()


async def test_what_is_decided_during_a_prune_is_cut_at_the_snapshots_too(talk, log, monkeypatch):
    async def recover_amid_talk(table, settings, role, number):
        await talk.say(10)
        await recover(table, settings, role, number)
        await talk.say(10)

    recover = retention.recover
    monkeypatch.setattr(retention, "recover", recover_amid_talk)
    await retention.prune(log)
    assert min(int(message.id) for message in await talk.history(Message)) >= 50
    await talk.assert_replays_exactly()


@pytest.mark.parametrize("deletions", [0, 1])
async def test_a_prune_that_breaks_off_loses_no_chat(talk, log, monkeypatch, deletions):
    async def delete_until_cut(*arguments):
        if not next(allowed, False):
            raise ReticentError("cut off")
        await delete(*arguments)

    await retention.prune(log)
    await talk.say()
    delete, allowed = log.delete_before, iter([True] * deletions)
    with monkeypatch.context() as patch, pytest.raises(ReticentError, match="cut off"):
        patch.setattr(log, "delete_before", delete_until_cut)
        await retention.prune(log)
    await talk.say()
    replayed = decisions_on([decode_event(stored.value) for stored in await read(log, "events")])
    assert len(await talk.history(Snapshot)) == CHATS
    assert len(replayed) >= 40 and set(replayed) <= {stored.value for stored in await read(log, "decisions")}


async def test_events_that_wait_for_the_fold_are_not_history(log):
    await Talk(log).send(10)
    await retention.prune(log)
    assert len(await read(log, "events")) == 10


async def test_a_read_that_a_prune_overtakes_says_so(talk, log):
    events = log.read("events")
    next(events)
    await retention.prune(log)
    with pytest.raises(ReticentError, match="pruned while"):
        list(events)


async def test_retention_keeps_between_one_period_and_two(talk, log):
    oldest = []
    for day in (0, 29, 30, 30, 61):
        for number in (0, 1):
            await retention.advance_if_due(log, number, day * DAY, 30 * DAY)
        await talk.say()
        await talk.assert_replays_exactly()
        oldest.append(min(int(message.id) for message in await talk.history(Message)))
    assert oldest == [0, 0, 40, 40, 120]


async def test_a_chat_that_left_memory_goes_on_where_it_was(talk, monkeypatch):
    monkeypatch.setattr(fold, "HOT_CHATS", 2)
    for _ in range(3):
        await talk.say()
    await talk.assert_replays_exactly()


class TestWithKeepDays:
    @pytest.fixture
    def deployment(self, deployment, monkeypatch):
        monkeypatch.setattr(driver, "RETENTION_SECONDS", 0.1)
        return Deployment(kafka=replace(deployment.kafka, keep_days=1e-6))

    async def test_the_folds_worker_drops_the_history_by_itself(self, log, start):
        await log.configure(Configuration(settings=BOT))
        await (talk := Talk(log)).send()
        _, worker = start(fold=fold_stage)
        await until(lambda: not list(log.read("events", {0: -1, 1: -1})))
        await stop(worker)
        await retention.prune(log)  # it overtakes any deletion that the worker had under way
        assert len(await talk.history(Snapshot)) == CHATS
