import contextlib

import pytest

from reticent.streams.stages.fold.stage import FoldStage
from tests.support.simulation.checks import simulate
from tests.support.simulation.script import ERRANDS, SHORT
from tests.support.simulation.world import Conditions


def crash_at_each_step(folder, script=SHORT, **options):
    steps = simulate(folder / "undisturbed", 0, conditions=Conditions(script), **options).steps
    for step in range(len(steps)):
        world = simulate(folder / str(step), 0, conditions=Conditions(script, crash_steps=(step,)), **options)
        assert world.steps[: step + 1] == steps[: step + 1]
    return steps


def test_a_crash_between_any_two_steps_loses_nothing_and_sends_nothing_twice(tmp_path):
    steps = {name.partition(" ")[2] for name in crash_at_each_step(tmp_path)}
    writes = {"log append", "log configure", "log note", "fold commit", "llm commit", "delivery commit"}
    assert steps == writes | {"llm call", "post", "reaction"}


def test_nor_does_it_repeat_a_tools_effect_or_lose_a_reminder(tmp_path):
    world = simulate(tmp_path / "whole", 0, conditions=Conditions(ERRANDS))
    assert (len(world.effects), sum("Reminder:" in text for _, _, text in world.posts)) == (1, 2)
    assert "after tool call" in crash_at_each_step(tmp_path, ERRANDS[:2])


@pytest.mark.parametrize("seed", range(12))
def test_so_do_many_faults_in_one_run(tmp_path, seed):
    assert simulate(tmp_path, seed).faults


def test_a_seed_repeats_its_run(tmp_path):
    first, second = (simulate(tmp_path / name, 1) for name in "ab")
    assert (first.steps, first.history) == (second.steps, second.history)


class Broken:
    def __init__(self, partition):
        self.inner = partition

    def __getattr__(self, name):
        return getattr(self.inner, name)


class PositionFirst(Broken):
    async def commit(self, entries, rows, position=None, *rest):
        await self.inner.commit([], {}, position)
        await self.inner.commit(entries, rows, None, *rest)


class NoLedger(Broken):
    async def commit(self, entries, rows, *rest):
        await self.inner.commit(entries, {name: row for name, row in rows.items() if "ledger" not in name}, *rest)


@pytest.mark.parametrize(("broken", "finding"), [(PositionFirst, "fresh fold"), (NoLedger, "sent twice")])
def test_the_simulation_finds_a_broken_commit_order(tmp_path, broken, finding):
    with pytest.raises(AssertionError, match=finding):
        crash_at_each_step(tmp_path, partition=broken)


class LosesDeltas(Broken):
    async def commit(self, entries, rows, *rest):
        await self.inner.commit(
            entries, {name: row for name, row in rows.items() if "delta:" not in name or not row}, *rest
        )


class KeepsOldDeltas(Broken):
    async def commit(self, entries, rows, *rest):
        await self.inner.commit(
            entries, {name: row for name, row in rows.items() if "delta:" not in name or row}, *rest
        )


@pytest.mark.parametrize(("broken", "finding"), [(LosesDeltas, "fresh fold"), (KeepsOldDeltas, "read the state")])
def test_the_simulation_finds_a_delta_that_is_lost_or_left_behind(tmp_path, broken, finding):
    with pytest.raises(AssertionError, match=finding):
        crash_at_each_step(tmp_path, partition=broken)


class NoEffects(Broken):
    async def commit(self, entries, rows, *rest):
        await self.inner.commit(entries, {name: row for name, row in rows.items() if "effects" not in name}, *rest)


def test_the_simulation_finds_an_effect_that_skips_the_ledger(tmp_path):
    with pytest.raises(AssertionError, match="effect happened twice"):
        crash_at_each_step(tmp_path, ERRANDS[:1], partition=NoEffects)


class NoLock(contextlib.nullcontext):
    def locked(self):
        return False


class EvictsDuringCommits(FoldStage):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._folding = NoLock()


def test_the_simulation_finds_a_state_lost_to_an_eviction_and_names_the_seed(tmp_path):
    def search():
        for seed in range(12):
            simulate(tmp_path / str(seed), seed, fold_stage=EvictsDuringCommits)

    with pytest.raises(AssertionError, match=r"seed \d+: the states or decisions differ from a fresh fold"):
        search()
