import asyncio
import random
from itertools import count

import pytest

from reticent.streams.tasks import SharedCall


@pytest.mark.parametrize("seed", range(20))
async def test_a_shared_call_gives_a_run_that_began_after_the_call_whoever_fails_or_is_cancelled(seed):
    rng, clock, under_way = random.Random(seed), count(), []

    async def wait():
        for _ in range(rng.randrange(8)):
            await asyncio.sleep(0)

    async def job():
        assert not under_way
        under_way.append(began := next(clock))
        try:
            await wait()
        finally:
            under_way.clear()
        if rng.random() < 0.2:
            raise OSError
        return began

    async def caller():
        await wait()
        asked = next(clock)
        return await shared() > asked

    shared, callers = SharedCall(job), []
    for _ in range(60):
        callers.append(asyncio.create_task(caller()))
        await wait()
        if rng.random() < 0.3:
            rng.choice(callers[-3:]).cancel()
    ends = await asyncio.gather(*callers, return_exceptions=True)
    assert {end for end in ends if not isinstance(end, OSError | asyncio.CancelledError)} == {True}


async def test_callers_that_come_together_cost_one_run():
    runs = count(1)

    async def job():
        return next(runs)

    shared = SharedCall(job)
    assert await asyncio.gather(*(shared() for _ in range(50))) == [1] * 50
    assert await shared() == 2
