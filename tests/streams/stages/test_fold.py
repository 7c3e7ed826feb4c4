"""The fold stage on the real embedded store, with the wall clock in the test's hands."""

import pytest

from reticent.schemas.codec import decode, encode, to_event
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import DeadLetter, Decision, Receipt
from reticent.streams.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.log import Entry, entry
from reticent.streams.models import load_models
from reticent.streams.stages import fold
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


async def test_a_damaged_state_stops_the_stage_with_advice(rig):
    await EmbeddedPartition(rig.log.store, "fold").commit([], {"chat:c": b"\xc1"})
    rig.restart()
    with pytest.raises(ReticentError, match="reticent rebuild"):
        await rig.say("ada", "hello")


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
