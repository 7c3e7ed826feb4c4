import random
from collections import Counter
from contextlib import closing

import pytest

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, decode_event, decode_state, encode
from reticent.schemas.events import Configuration, Outcome
from reticent.schemas.outputs import Decision, action_id
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.settings.models import load_models
from tests.support.simulation import World

ERASED_CHAT = "b"


def check(world):
    log = EmbeddedLog(world.folder)
    with closing(log.store):
        events = [decode_event(stored.value) for stored in log.read("events")]
        recorded = [stored.value for stored in log.read("decisions")]
        rows = EmbeddedPartition(log.store, "fold").scan("chat:")
        states = {name.removeprefix("chat:"): decode_state(value) for name, value in rows}
        assert not list(log.read("dead"))
    assert isinstance(events[0], Configuration)

    engine = Engine(load_models())
    assert [encode(output) for output in engine.fold(events) if isinstance(output, Decision)] == recorded, "replay"
    assert engine.chats == states, "replay"
    assert not [path for path in world.folder.iterdir() if b"swordfish" in path.read_bytes()], "an erasure was lost"

    final = [decision for raw in recorded if (decision := decode(raw, Decision)).action != "pending"]
    kept = [message.id for message in world.messages if message.chat != ERASED_CHAT]
    assert sorted(decision.message for decision in final if decision.chat != ERASED_CHAT) == kept
    assert sorted(decision.action for decision in final) == ["answer", "answer", "reaction"]

    assert max(Counter(part for _, part, _ in world.posts).values()) == 1, "a part was sent twice"
    for decision in final:
        action = action_id(decision.key, decision.message, decision.action)
        [outcome] = [event for event in events if isinstance(event, Outcome) and event.id == action]
        posted = [text for id, _, text in world.posts if id == action]
        if decision.action == "reaction":
            assert (outcome.status, action in world.reactions) == ("delivered", True)
        elif outcome.status == "delivered":
            assert "\n\n".join(text.strip() for text in posted) == outcome.text
        else:
            assert outcome.status == "unknown"
            assert all(text.strip() in outcome.text for text in posted)


def crash_at_each_step(folder, **options):
    steps = World(folder / "undisturbed", seed=0, **options).run().steps
    for step, name in enumerate(steps):
        world = World(folder / str(step), seed=0, crashes=[step], **options).run()
        assert world.steps[: step + 1] == steps[: step + 1], "the same seed must give the same run"
        try:
            check(world)
        except AssertionError as error:
            raise AssertionError(f"after a crash at step {step}, {name}: {error}") from error
    return steps


def test_a_crash_between_any_two_steps_loses_nothing_and_sends_nothing_twice(tmp_path):
    steps = {name.partition(" ")[2] for name in crash_at_each_step(tmp_path)}
    writes = {"log append", "log configure", "log note", "fold commit", "fold forget", "llm commit", "delivery commit"}
    assert steps == writes | {"llm call", "post", "reaction"}


@pytest.mark.parametrize("seed", range(1, 16))
def test_so_do_many_crashes_in_one_run(tmp_path, seed):
    check(World(tmp_path, seed, crashes=random.Random(seed).sample(range(110), 8)).run())


class Broken:
    def __init__(self, partition):
        self.inner = partition

    def __getattr__(self, name):
        return getattr(self.inner, name)


class PositionFirst(Broken):
    async def commit(self, entries, rows, position=None):
        await self.inner.commit([], {}, position)
        await self.inner.commit(entries, rows)


class NoLedger(Broken):
    async def commit(self, entries, rows, position=None):
        await self.inner.commit(entries, {name: row for name, row in rows.items() if "ledger" not in name}, position)


@pytest.mark.parametrize(("broken", "finding"), [(PositionFirst, "replay"), (NoLedger, "sent twice")])
def test_the_simulation_finds_a_broken_commit_order(tmp_path, broken, finding):
    with pytest.raises(AssertionError, match=finding):
        crash_at_each_step(tmp_path, partition=broken)
