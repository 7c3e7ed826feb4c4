from importlib import import_module

import pytest

from tests.fuzz import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_holds_on_its_seeds(name):
    target = import_module(f"tests.fuzz.{name}")
    seeds = list(target.seeds())
    assert seeds
    for seed in seeds:
        target.check(seed)
