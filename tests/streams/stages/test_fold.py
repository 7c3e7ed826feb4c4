"""The fold stage on the real embedded store, with the wall clock in the test's hands."""

import asyncio

import pytest

from reticent.schemas.codec import decode, encode, to_event
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import DeadLetter, Decision, Prompt, Receipt
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.log import Entry, Stored, entry
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import stage as fold
from reticent.streams.tasks import stop
from tests.support.chat import BOT, START


class Rig:
    def __init__(self, log):
        self.log, self.now, self.offset = log, START, -1
        self.restart()

    def restart(self):
        self.stage = fold.FoldStage(EmbeddedPartition(self.log.store, "fold"), load_models(), lambda: self.now)

    async def configure(self, cooldown):
        await self.log.configure(Configuration(speech="reported", settings=BOT | {"cooldown.seconds": cooldown}))
        await self.run()

    async def say(self, who, text, **fields):
        known = {"type": "message", "chat": "c", "id": text, "ts": self.now, "author": {"id": who}, "text": text}
        await self.log.append([entry("events", to_event(known | fields))])
        await self.run()

    async def run(self, seconds=0):
        self.now += seconds
        await self.stage.tick()
        while batch := [record for record in self.log.read("events") if record.offset > self.offset]:
            await self.stage.take(batch)
            self.offset = batch[-1].offset
            await self.stage.tick()

    def read(self, topic, kind):
        return [decode(record.value, kind) for record in self.log.read(topic)]

    @property
    def reasons(self):
        return [decision.reason for decision in self.read("decisions", Decision)]


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(EmbeddedLog(tmp_path))
    await rig.configure(cooldown=300)
    await rig.say("bot", "Good morning.")
    yield rig
    await rig.log.close()


async def test_a_pending_task_survives_a_restart_and_is_woken_by_a_tick(rig):
    await rig.say("ada", "Johnny, what is a socket?")
    rig.restart()
    await rig.run(299)
    assert rig.reasons[1:] == ["cooldown"]
    await rig.run(30)
    assert rig.reasons[1:] == ["cooldown", "waited"]
    assert len(list(rig.log.read("prompts"))) == 1


async def test_a_new_configuration_reaches_a_waiting_task(rig):
    await rig.say("ada", "Johnny, what is a socket?")
    await rig.run(20)
    await rig.configure(cooldown=5)
    assert rig.reasons[1:] == ["cooldown", "waited"]


async def test_the_wall_clock_never_ticks_an_import(rig):
    await rig.say("ada", "Johnny, what is a socket?", imported=True)
    await rig.run(10_000)
    assert rig.reasons[1:] == ["cooldown"]


async def test_a_chat_that_left_memory_goes_on_where_it_was(rig, monkeypatch):
    monkeypatch.setattr(fold, "HOT_CHATS", 1)
    await rig.say("ada", "hello", chat="other")
    assert list(rig.stage.engine.chats) == ["other"]
    await rig.say("ada", "Johnny, what is a socket?")
    assert rig.reasons[-1] == "cooldown"


async def test_an_unreadable_record_is_a_dead_letter_and_the_rest_goes_on(rig):
    await rig.log.append([Entry("events", "c", b"{oops"), Entry("events", "c", encode({"type": "poke"}))])
    await rig.say("ada", "hello")
    assert [letter.record for letter in rig.read("dead", DeadLetter)] == ["{oops", '{"type":"poke"}']
    assert rig.read("decisions", Decision)[-1].message == "hello"


async def test_a_chat_is_not_evicted_while_its_commit_is_under_way(monkeypatch):
    class Slow(MemoryLog):
        async def commit(self, *arguments):
            await super().commit(*arguments)
            timer = asyncio.create_task(stage.run())
            await asyncio.sleep(0)
            await stop(timer)

    monkeypatch.setattr(fold, "HOT_CHATS", 0)
    stage = fold.FoldStage(table := Slow(), load_models())
    change = {"type": "settings", "chat": "c", "ts": START, "set": {"cooldown.seconds": 7}}
    await stage.take([Stored(1, "c", encode(change))])
    assert b"cooldown.seconds" in table.get("chat:c")


async def test_a_repeated_event_gets_its_first_receipt_again(rig):
    await rig.say("ada", "hello", receipt="r")
    rig.restart()
    await rig.say("ada", "hello", receipt="r")
    first, second = rig.read("receipts", Receipt)
    assert first == second
    assert len(first.decisions) == len(rig.reasons[1:]) == 1


async def test_an_erasure_that_a_crash_cut_short_is_finished_after_the_restart(rig, monkeypatch):
    async def crash(*_):
        raise OSError("power cut")

    await rig.say("ada", "I live in Tromsø", id="1")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="power cut"):
        patch.setattr(EmbeddedPartition, "forget", crash)
        await rig.say("ada", "/forget")
    rig.offset = max(record.offset for record in rig.log.read("events"))
    rig.restart()
    await rig.say("bo", "hello")
    assert not [record for record in rig.log.read("events") if "Tromsø" in record.value.decode()]


@pytest.mark.parametrize("talk", [0, 30], ids=["at once", "after its line has left the window"])
@pytest.mark.parametrize(
    "late",
    [
        {"type": "outcome", "status": "delivered", "sent": ["r"], "text": "Cold in Tromsø."},
        {"type": "outcome", "status": "unknown", "text": "Cold in Tromsø.", "as_of": START, "ts": START + 9000},
        {"type": "fact", "user": "ada", "text": "lives in Tromsø", "as_of": START},
        {"type": "insight", "as_of": START, "reward": 1, "path": "accepted"}
        | {"opinions": [{"speaker": "ada", "entity": "Tromsø", "opinion": "cold", "polarity": "negative"}]},
    ],
    ids=lambda late: late["type"],
)
async def test_what_was_under_way_during_an_erasure_is_erased_when_it_comes(rig, late, talk):
    await rig.configure(cooldown=0)
    await rig.say("ada", "Johnny, I live in Tromsø, what is the weather?", id="1")
    await rig.say("ada", "/forget")
    await rig.run(5)
    for number in range(talk):
        await rig.say("bo", f"line {number}")
    [prompt] = rig.read("prompts", Prompt)
    fields = {"chat": "c", "ts": rig.now, "id": prompt.id, "message": "1"}
    await rig.log.append([entry("events", to_event(fields | late))])
    await rig.run()
    assert not [record for record in rig.log.read("events") if "Tromsø" in record.value.decode()]


async def test_an_answer_begun_after_an_erasure_stays(rig):
    await rig.configure(cooldown=0)
    await rig.say("ada", "/forget")
    await rig.run(5)
    await rig.say("ada", "Johnny, what is a socket?", id="1")
    outcome = {"type": "outcome", "chat": "c", "ts": rig.now, "message": "1", "status": "delivered", "text": "An end."}
    await rig.log.append([entry("events", to_event(outcome | {"id": rig.read("prompts", Prompt)[0].id}))])
    await rig.run()
    assert (rig.reasons, rig.stage.engine.chats["c"].recent[-1].text) == (["named"], "An end.")
