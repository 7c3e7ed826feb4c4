from contextlib import suppress
from types import SimpleNamespace

import pytest

from reticent.streams.llm.meter import OverBudget
from reticent.streams.stages.budget import HourlyBudget


def calls_allowed(total, number, count, hour):
    budget = HourlyBudget(SimpleNamespace(number=number, count=count, get={}.get), total, now=lambda: hour * 3600)
    taken = 0
    with suppress(OverBudget):
        while taken <= total:
            budget.take_call()
            taken += 1
    return taken


@pytest.mark.parametrize(("total", "count"), [(100, 8), (3, 8), (7, 1)])
def test_the_partitions_parts_add_up_to_the_budget_and_even_out_over_the_hours(total, count):
    assert sum(calls_allowed(total, number, count, hour=5) for number in range(count)) == total
    assert sum(calls_allowed(total, 0, count, hour) for hour in range(count)) == total


def test_spent_tokens_stop_calls_until_the_next_hour_even_after_a_restart():
    rows, clock = {}, [3600]
    partition = SimpleNamespace(number=0, count=2, get=rows.get)
    before = HourlyBudget(partition, 0, 1000, lambda: clock[0])
    before.add_tokens(499)
    before.take_call()
    before.add_tokens(1)
    rows |= before.rows()
    after = HourlyBudget(partition, 0, 1000, lambda: clock[0])
    with pytest.raises(OverBudget):
        after.take_call()
    clock[0] += 3600
    after.take_call()
