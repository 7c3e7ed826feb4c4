"""The fold stage's timers, cache and receipts."""

import asyncio

import pytest

from reticent.schemas.codec import encode
from reticent.schemas.outputs import DeadLetter, Decision, Receipt
from reticent.streams.drivers.embedded.log import EmbeddedLog
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.log import Entry, Stored
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import stage as fold
from reticent.streams.stages.fold.rows import stored_state
from reticent.streams.tasks import stop
from tests.support.chat import START
from tests.support.fold_rig import FoldRig


@pytest.fixture
async def rig(tmp_path):
    rig = FoldRig(EmbeddedLog(tmp_path))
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
    await rig.say("bot", "Good morning.", chat="old", imported=True)
    await rig.say("ada", "Johnny, what is a socket?", chat="old", imported=True)
    await rig.run(10_000)
    assert rig.reasons[2:] == ["cooldown"]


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
    assert rig.read("decisions", Decision)[-1].reason == "not_addressed"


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
    assert stored_state(table, "c").overrides == {"cooldown.seconds": 7}


async def test_a_repeated_event_gets_its_first_receipt_again(rig):
    await rig.say("ada", "hello", id="1", receipt="r")
    rig.restart()
    await rig.say("ada", "hello", id="1", receipt="r")
    first, second = rig.read("receipts", Receipt)
    assert first == second
    assert len(first.decisions) == len(rig.reasons[1:]) == 1
