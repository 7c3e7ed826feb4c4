import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from reticent.schemas.codec import decode
from reticent.schemas.outputs import DeadLetter
from reticent.streams.drivers.kafka import changelog
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.table import Table
from reticent.streams.log import Entry, Fenced
from tests.support.counting import records


@pytest.fixture
async def claim(log):
    held = []

    async def claimer(largest_value=log.largest_value):
        partition = KafkaPartition(log.settings, "fold", 1, largest_value)
        await partition.claim()
        held.append((partition, asyncio.create_task(partition.write())))
        return partition

    yield claimer
    for partition, writer in held:
        writer.cancel()
        await asyncio.gather(writer, return_exceptions=True)
        await partition.close()


def decision(value):
    return [Entry("decisions", "c", value)]


async def decisions(log, least=0):
    """A commit returns once it is durable, and readers see it a moment later."""
    return [record.value for record in await records(log, "decisions", least)]


async def test_the_next_holder_recovers_the_rows_and_the_position(claim):
    first = await claim()
    await first.commit([], {"a:1": b"old", "a:2": b"gone", "b": b""}, 3)
    await first.commit([], {"a:1": b"new", "a:2": None})
    for partition in (first, await claim()):
        assert (dict(partition.scan("")), partition.position) == ({"a:1": b"new", "b": b""}, 3)


async def test_concurrent_commits_apply_in_call_order(claim, log):
    partition = await claim()
    values = [b"%d" % number + b" " * 50_000 for number in range(60)]  # several batches
    await asyncio.gather(*(partition.commit(decision(value), {"last": value}) for value in values))
    assert await decisions(log, 60) == values
    assert (await claim()).get("last") == values[-1]


async def test_a_stale_holder_writes_nothing_after_a_takeover(claim, log):
    stale = await claim()
    await stale.commit(decision(b"1"), {"state": b"1"}, 1)
    await (await claim()).commit(decision(b"2"), {"state": b"2"}, 2)
    for _ in range(2):
        with pytest.raises(Fenced):
            await stale.commit(decision(b"stale"), {"state": b"stale"}, 9)
    recovered = await claim()
    assert (recovered.get("state"), recovered.position, await decisions(log, 2)) == (b"2", 2, [b"1", b"2"])


async def test_a_holder_frozen_inside_its_transaction_leaves_no_trace(claim, log, monkeypatch):
    stale, sent, thaw = await claim(), asyncio.Event(), asyncio.Event()
    send = stale._send

    async def send_and_freeze(written):
        await send(written)
        sent.set()
        await thaw.wait()

    monkeypatch.setattr(stale, "_send", send_and_freeze)
    frozen = asyncio.create_task(stale.commit(decision(b"stale"), {"state": b"stale"}, 9))
    await sent.wait()
    assert await decisions(log) == []
    successor = await claim()
    assert (successor.get("state"), successor.position) == (None, 0)
    await successor.commit(decision(b"2"), {"state": b"2"}, 2)
    thaw.set()
    with pytest.raises(Fenced):
        await frozen
    assert ((await claim()).get("state"), await decisions(log, 1)) == (b"2", [b"2"])


async def test_a_batch_that_the_broker_refuses_takes_its_whole_commit_with_it(claim, log):
    partition = await claim()
    with pytest.raises(KafkaError):
        await partition.commit(decision(b"1"), {"state": b"x" * 17_000_000}, 1)
    assert ((await claim()).position, await decisions(log)) == (0, [])


async def test_an_output_too_large_for_its_topic_becomes_a_dead_letter(claim, log):
    partition = await claim(largest_value=1_000_000)
    await partition.commit([Entry("responses", "c", b"x" * 2_000_000), *decision(b"next")], {}, 1)
    (letter,) = [decode(record.value, DeadLetter) for record in await records(log, "dead", 1)]
    assert (letter.topic, letter.truncated, await decisions(log, 1)) == ("responses", True, [b"next"])


async def test_a_table_read_beside_its_holder_stops_at_the_end_of_its_first_quick_pass(claim, log, monkeypatch):
    async def commit():
        position = partition.position + 1
        await partition.commit([], {f"row:{position}": b""}, position)
        await records(log, "fold-table", 2 * position)

    async def end_that_is_overtaken(consumer, changelogs):
        end = await end_offsets(consumer, changelogs)
        await commit()
        consumer.seek(changelogs[0], 0)  # or what it has fetched ahead would stop at that end by itself
        return end

    partition, end_offsets = await claim(), AIOKafkaConsumer.end_offsets
    await commit()
    monkeypatch.setattr(AIOKafkaConsumer, "end_offsets", end_that_is_overtaken)
    monkeypatch.setattr(changelog, "time", SimpleNamespace(monotonic=iter([0, 100, 100, 101]).__next__))
    with closing(Table()) as table:
        await changelog.recover(table, log.settings, "fold", 1)
        assert (sorted(dict(table.scan("row:"))), changelog.position_of(table)) == (["row:1", "row:2"], 2)
