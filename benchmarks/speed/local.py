"""The measurements that need no broker. Each yields rows of the report."""

import asyncio
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import mean, median

from benchmarks.speed import load, peers
from benchmarks.speed.arena import race
from benchmarks.speed.report import at_most, figure
from reticent.schemas.codec import decode_state, encode, encode_state
from reticent.schemas.deployment import Deployment, Storage
from reticent.streams.drivers import open_log
from reticent.streams.kafka.table import Table
from reticent.streams.log import entry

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
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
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


def memory(_size, _folder):
    states = load.full_states()
    text = mean(sum(sys.getsizeof(line.text) for line in state.recent) for state in states.values())
    stored_text = mean(sum(len(line.text.encode()) for line in state.recent) for state in states.values())
    table, rows = Table(), [encode_state(state) for state in states.values()]
    tracemalloc.start()
    table.update({f"chat:{key}": bytes(bytearray(row)) for key, row in zip(states, rows, strict=True)})
    row = tracemalloc.get_traced_memory()[0] / len(states)
    decoded = {key: decode_state(table.get(f"chat:{key}")) for key in states}
    state = tracemalloc.get_traced_memory()[0] / len(states) - row
    decoded.clear()
    asyncio.run(table.spill())
    idle = tracemalloc.get_traced_memory()[0] / len(states)
    tracemalloc.stop()
    yield figure("A chat's stored state, with its text", f"{mean(map(len, rows)) / 1000:.1f} KB")
    yield figure("Memory of an active chat on Kafka, with its text", f"{(state + row) / 1000:.1f} KB")
    yield at_most("Memory of an active chat, text aside, embedded", (state - text) / 1000, 10, unit=" KB")
    on_kafka = state - text + row - stored_text
    yield at_most("The same on Kafka, which holds its latest row too", on_kafka / 1000, 10, unit=" KB")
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
