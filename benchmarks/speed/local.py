"""The measurements that need no broker. Each yields rows of the report."""

import asyncio
import gc
import subprocess
import sys
import time
import tracemalloc
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import mean, median

from msgspec.structs import replace

from benchmarks.speed import load, peers
from benchmarks.speed.arena import race
from benchmarks.speed.report import at_most, figure
from reticent.schemas.codec import encode, encode_state
from reticent.schemas.deployment import Deployment, Kafka, Storage
from reticent.schemas.events import Tick
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.drivers.embedded.store import Store
from reticent.streams.drivers.factory import open_log
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.topics import TOPIC_BYTES
from reticent.streams.log import Stored, entry
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.stage import IDLE_SECONDS, FoldStage
from reticent.streams.tasks import stop

# What any program must do: parse each event, and write a decision of the same size.
FLOOR = """
import sys, orjson
decision = orjson.loads(sys.argv[2])
for line in open(sys.argv[1], "rb"):
    decision["message"] = orjson.loads(line)["id"]
    sys.stdout.buffer.write(orjson.dumps(decision) + b"\\n")
"""
# A small parent, because a child's peak memory starts from that of the process that forked it.
USAGE = """
import resource, subprocess, sys, tempfile
subprocess.run(sys.argv[1:], stdout=tempfile.TemporaryFile(), check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def _usage(*command):
    """CPU seconds and peak memory."""
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", USAGE, *command]).split()))


def replay(size, folder):
    short, long = folder / "short.jsonl", folder / "long.jsonl"
    for path, count in ((short, size.events // 2), (long, 5 * size.events)):
        with path.open("wb") as file:
            file.writelines(encode(event) + b"\n" for event in load.messages(count))
    command = [Path(sys.executable).with_name("reticent"), "replay", "--json", "--bot", "Johnny"]
    decision = load.expected_decisions(load.CHATS)["c0"][0]
    rounds = [
        (*_usage(*command, short), *_usage(*command, long), _usage(sys.executable, "-c", FLOOR, long, decision)[0])
        for _ in range(min(2, size.rounds))
    ]
    short_cpu, short_memory, long_cpu, long_memory, floor = map(median, zip(*rounds, strict=True))
    yield figure("Replay, events a CPU second", f"{5 * size.events / long_cpu:,.0f}")
    yield at_most("Replay against parsing and writing alone", long_cpu / floor, 6)
    yield at_most("Replay of ten times the events, time", long_cpu / short_cpu, 11)
    yield at_most("Replay of ten times the events, memory", long_memory / short_memory, 1.2)


def fold_alone(size, _folder):
    events = list(load.messages(size.events // 4))
    for name, batch in (("in batches", 1000), ("one event at a time", 1)):
        engine, started = load.new_engine(), time.process_time()
        load.fold_all(engine, events, batch)
        yield figure(
            f"The fold alone, {name}", f"{1e6 * (time.process_time() - started) / len(events):.0f} µs an event"
        )


class _Brokerless(KafkaPartition):
    async def _transact(self, records):
        """What the broker holds is not the worker's memory."""


async def _memory_of_chats(partition, states):
    """Bytes a chat in the real stage and table: while the chats talk, their text alone, and once they are idle."""
    clock = [0.0]
    stage = FoldStage(partition, load_models(), lambda: clock[0])

    async def touch(chats):
        """A tick from the beginning of time loads a chat and writes it again."""
        for chat in chats:
            await stage.take([Stored(0, chat, encode(Tick(chat=chat, ts=0)))])

    await partition.commit([], {f"chat:{state.chat}": encode_state(state) for state in states})
    await stage.take([Stored(0, "", encode(load.CONFIGURATION))])
    await touch([states[0].chat])  # what all chats share is made by the first
    spill = partition._table.spill if isinstance(partition, KafkaPartition) else partial(asyncio.sleep, 0)
    await spill()
    gc.collect()  # it empties Python's free lists, whose blocks would be used again untraced
    tracemalloc.start()
    await touch([state.chat for state in states[1:]])
    active = tracemalloc.get_traced_memory()[0]
    # The size of a text includes the UTF-8 copy that Python keeps of it once it has been encoded.
    text = mean(sum(sys.getsizeof(line.text) for line in chat.history.recent) for chat in stage.engine.chats.values())
    clock[0] += IDLE_SECONDS + 1
    await touch(["another"])
    await spill()
    gc.collect()
    idle = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return active / (len(states) - 1), text, idle / (len(states) - 1)


def memory(_size, folder):
    full = list(load.full_states().values())
    states = [replace(full[number % len(full)], chat=f"c{number}") for number in range(load.CHATS)]

    async def embedded():
        with closing(Store(folder / "memory")) as store:
            return await _memory_of_chats(EmbeddedPartition(store, "fold"), states)

    async def on_kafka():
        partition = _Brokerless(Kafka(brokers=("127.0.0.1:1",)), "fold", 0, TOPIC_BYTES)  # it never connects
        writing = asyncio.create_task(partition.write())
        try:
            return await _memory_of_chats(partition, states)
        finally:
            await stop(writing)
            await partition.close()

    (on_disk, _, _), (active, text, idle) = asyncio.run(embedded()), asyncio.run(on_kafka())
    yield figure("A chat's stored state, with its text", f"{mean(len(encode_state(s)) for s in full) / 1000:.1f} KB")
    yield figure("Memory of an active chat on Kafka, with its text", f"{active / 1000:.1f} KB")
    yield at_most("Memory of an active chat, text aside, embedded", (on_disk - text) / 1000, 20, unit=" KB")
    yield at_most("The same on Kafka", (active - text) / 1000, 20, unit=" KB")
    yield at_most("Memory of an idle chat", idle / 1000, 1, unit=" KB")


def embedded(size, folder):
    deployment = Deployment(storage=Storage(path=str(folder / "store")))

    async def fill():
        log = await open_log(deployment)
        await log.configure(load.CONFIGURATION)
        await log.append([entry("events", event) for event in load.messages(size.events)])
        await log.close()

    asyncio.run(fill())
    timing = race(peers.reticent, deployment, size.events + 1)
    yield figure("Embedded, events a second", f"{timing.per_second:,.0f} ({timing.per_cpu_second:,.0f} a CPU second)")
