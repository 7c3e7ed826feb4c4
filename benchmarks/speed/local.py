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
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.speed import load
from benchmarks.speed.report import at_least, at_most, figure
from benchmarks.speed.worker import fold_backlog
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
import resource, subprocess, sys, tempfile, time
started = time.monotonic()
subprocess.run(sys.argv[1:], stdout=tempfile.TemporaryFile(), check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, time.monotonic() - started)
"""


class Usage(NamedTuple):
    cpu_seconds: float
    peak_memory: float
    seconds: float


def _usage(*command):
    return Usage(*map(float, subprocess.check_output([sys.executable, "-c", USAGE, *command]).split()))


def replay(size, folder):
    short, long = folder / "short.jsonl", folder / "long.jsonl"
    for path, count in ((short, 3 * size.events // 10), (long, 3 * size.events)):
        with path.open("wb") as file:
            file.writelines(encode(event) + b"\n" for event in load.messages(count))
    command = [Path(sys.executable).with_name("reticent"), "replay", "--json", "--bot", "Johnny"]
    decision = load.live_run(load.CHATS)[1]["decisions", "c0"][0]
    runs = (
        [*command, short],
        [*command, long],
        [*command, long, "--jobs=2"],
        [sys.executable, "-c", FLOOR, long, decision],
    )
    rounds = [[_usage(*run) for run in runs] for _ in range(size.rounds)]
    tenth, whole, two_jobs, floor = (Usage(*map(median, zip(*run, strict=True))) for run in zip(*rounds, strict=True))
    yield figure("Replay, events a CPU second", f"{3 * size.events / whole.cpu_seconds:,.0f}")
    yield at_most("Replay against parsing and writing alone", whole.cpu_seconds / floor.cpu_seconds, 15)
    yield at_least("Replay with two jobs, against one", whole.seconds / two_jobs.seconds, 1.6)
    yield at_most("Replay of ten times the events, time", whole.cpu_seconds / tenth.cpu_seconds, 11)
    yield at_most("Replay of ten times the events, memory", whole.peak_memory / tenth.peak_memory, 1.2)


def fold_alone(size, _folder):
    events, _ = load.live_run(size.events // 2)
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
    events, _ = load.live_run(size.events // 2)

    async def fill():
        log = await open_log(deployment)
        await log.configure(load.CONFIGURATION)
        await log.append([entry("events", event) for event in events])
        await log.close()

    asyncio.run(fill())
    folded, cpu, wall = fold_backlog(deployment, len(events)).between()
    yield figure("Embedded, events a second", f"{folded / wall:,.0f} ({folded / cpu:,.0f} a CPU second)")
