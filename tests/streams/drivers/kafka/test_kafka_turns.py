import asyncio

from reticent.streams.drivers.kafka import supervisor


async def test_a_commit_goes_on_before_the_next_partition_folds(monkeypatch):
    monkeypatch.setattr(supervisor, "SECONDS_BETWEEN_TURNS", 60)
    turns, steps = supervisor.Turns(), []

    async def partition(number):
        await turns.wait()
        steps.append(f"fold {number}")
        for _ in range(10):
            await asyncio.sleep(0)
        steps.append(f"request {number}")

    await asyncio.gather(*map(partition, range(3)))
    assert steps == [f"{step} {number}" for number in range(3) for step in ("fold", "request")]
