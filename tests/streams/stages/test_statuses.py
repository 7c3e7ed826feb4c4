"""The latest status of each chat is the fold's own, whatever moved it and whenever the topic came."""

import asyncio
import random

import pytest
from msgspec import to_builtins

from reticent.schemas.codec import decode
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import Decision, Prompt, StatusUpdate
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import statuses
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.tasks import stop
from tests.support.chat import BOT
from tests.support.fold_rig import FoldRig
from tests.support.waiting import until

ANGER = {"speaker": "ada", "entity": "Johnny", "opinion": "useless", "polarity": "negative"}


class WithStatuses(EmbeddedPartition):
    """Only Kafka has that topic, so its records go to a list."""

    def __init__(self, store, updates):
        super().__init__(store, "fold")
        self._updates = updates

    async def commit(self, entries, *rest):
        self._updates += [decode(each.value, StatusUpdate) for each in entries if each.topic == "statuses"]
        await super().commit([each for each in entries if each.topic != "statuses"], *rest)


class Rig(FoldRig):
    def __init__(self, log):
        self.topic, self.updates = "first", []
        super().__init__(log)

    def restart(self):
        self.partition = WithStatuses(self.log.store, self.updates)
        self.stage = FoldStage(self.partition, load_models(), lambda: self.now, lambda: self.topic)

    @property
    def latest(self):
        return {update.chat: update for update in self.updates}

    async def catch_up(self):
        running = asyncio.create_task(self.stage.run())
        await asyncio.sleep(0)
        await until(lambda: running.done() or b'"complete_for":"' + self.topic.encode() in self.row)
        await stop(running)

    @property
    def row(self):
        return self.partition.get(statuses.ROW) or b""


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(EmbeddedLog(tmp_path))
    await rig.configure(cooldown=0)
    yield rig
    await rig.log.close()


async def test_an_answer_counts_from_its_decision_and_no_longer_once_it_has_failed(rig):
    await rig.say("ada", "Johnny, what is a socket?")
    assert (rig.latest["c"].bot_share, [line.own for line in rig.latest["c"].window]) == (0.5, [False, True])
    [prompt] = rig.read("prompts", Prompt)
    await rig.put("outcome", id=prompt.id, message=prompt.message, status="failed")
    assert (rig.latest["c"].bot_share, [line.own for line in rig.latest["c"].window]) == (0, [False])


async def test_an_insight_raises_the_tension_with_no_decision(rig):
    await rig.say("ada", "the build is red")
    await rig.put("insight", id="w", as_of=rig.now, opinions=[ANGER], reward=1, path="accepted")
    [decision] = rig.read("decisions", Decision)
    assert rig.latest["c"].state.tension == decision.state.tension + 1


async def test_without_the_topic_nothing_is_written_and_with_it_the_idle_chats_are(rig, monkeypatch):
    monkeypatch.setattr(statuses, "CHATS_AT_ONCE", 2)
    rig.topic = ""
    for chat in "abcde":
        await rig.say("ada", "the build is red", chat=chat)
    assert rig.updates == []
    rig.topic = "first"
    rig.restart()
    await rig.catch_up()
    rig.restart()
    await rig.catch_up()
    assert sorted(update.chat for update in rig.updates) == list("abcde")


async def test_a_new_window_reaches_an_idle_chat_and_another_setting_writes_nothing(rig):
    await rig.catch_up()
    await rig.say("ada", "Johnny, what is a socket?")
    await rig.say("bo", "lunch, anyone?")
    await rig.configure(cooldown=5)
    await rig.catch_up()
    assert [len(update.window) for update in rig.updates] == [2, 3]
    await rig.log.configure(Configuration(speech="reported", settings=BOT | {"share.window_messages": 2}))
    await rig.run()
    await rig.catch_up()
    assert [line.own for line in rig.latest["c"].window] == [True, False]


async def something_happens(rig, rng, number):
    chat = rng.choice("abc")
    prompts = [prompt for prompt in rig.read("prompts", Prompt) if prompt.chat == chat]
    match rng.choice(["call", "call", "talk", "talk", "outcome", "insight", "delete", "forget", "wait", "other"]):
        case "call":
            await rig.say(rng.choice(["ada", "bo"]), f"Johnny, why is build {number} red?", chat=chat, id=str(number))
        case "talk":
            await rig.say("cy", "this is awful", chat=chat, id=str(number), imported=rng.random() < 0.2)
        case "outcome" if prompts:
            status = rng.choice(["delivered", "failed", "declined"])
            await rig.put("outcome", chat=chat, id=prompts[-1].id, message=prompts[-1].message, status=status)
        case "insight":
            await rig.put("insight", chat=chat, id=number, as_of=rig.now, opinions=[ANGER], reward=1, path="accepted")
        case "delete":
            await rig.put("delete", chat=chat, id=str(number - rng.randrange(9)))
        case "forget":
            await rig.say("ada", "/forget", chat=chat)
        case "wait":
            await rig.run(rng.choice([3, 200, 700]))
            await rig.put("tick", chat=chat)
        case "other" if state := rig.stage.engine.chats.get(rng.choice("abc")):
            await rig.put("snapshot", chat=chat, state=to_builtins(state))
            await rig.put("settings", chat=chat, set={"share.window_messages": rng.randint(2, 6)})


@pytest.mark.parametrize("seed", range(4))
async def test_the_latest_status_is_the_folds_own(rig, seed):
    rng = random.Random(seed)
    for chat in "abc":
        await rig.say("ada", "good morning", chat=chat)
    for number in range(100, 160):
        await something_happens(rig, rng, number)
        if rng.random() < 0.15:
            rig.topic = rng.choice(["", "first", "first"])
            rig.restart()
        if rig.topic:
            await rig.catch_up()
            latest = rig.latest
            for chat in rig.stage.engine.chats:
                own, update = rig.stage.engine.status(chat), latest[chat]
                assert (update.ts, update.state, update.pseudo_markers) == (own.clock, own.state, own.pseudo_markers)
                spoken = sum(line.own for line in update.window)
                assert update.bot_share == own.bot_share == spoken / max(1, len(update.window))
    for chat in "abc":
        numbers = [update.number for update in rig.updates if update.chat == chat]
        assert numbers == sorted(set(numbers))
