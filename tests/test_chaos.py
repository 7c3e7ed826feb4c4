"""The short form of `make chaos`."""

import pytest

from benchmarks.chaos.runs import RUNS, perform


@pytest.mark.parametrize("name", ["short", "short-embedded"])
def test_faults_lose_nothing_and_send_nothing_twice(name, tmp_path, broker):
    world, audit, found = perform(RUNS[name], tmp_path, 1, broker)
    assert found == {}
    assert world.faults["kill -9"]
    assert ["delivered"] in audit.endings.values()


def test_without_fencing_a_frozen_worker_does_harm_and_the_audit_sees_it(tmp_path, broker):
    run = RUNS["no-fencing"]
    *_, found = perform(run, tmp_path, 1, broker)
    assert run.must_find in found
