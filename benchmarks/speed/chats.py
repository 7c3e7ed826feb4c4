"""What an event costs among many chats, against a few."""

import asyncio
from statistics import median
from typing import NamedTuple

from benchmarks.speed import load
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import at_most, figure
from benchmarks.speed.seed import next_events, seed
from benchmarks.speed.worker import fold_backlog
from reticent.streams.drivers.kafka.topics import table_of

ROUNDS = 2  # at most, since each takes over a minute


class _Run(NamedTuple):
    cpu_per_event: float
    cpu_per_first_event: float
    changelog_bytes: float  # for an event
    start_seconds: float


def _run(broker, chats, events):
    """The first third of the events is timed apart: it is where each of the many chats is read from its rows."""
    with Arena(broker) as arena:
        seed(arena.deployment.kafka, chats)
        seeded = asyncio.run(arena.log.ends(table_of("fold")))
        arena.fill(events)
        usage = fold_backlog(arena.deployment, len(events))
        written = sum(len(row.key) + len(row.value) for row in arena.log.read(table_of("fold"), seeded))
    third = len(events) / 3
    return _Run(
        usage.cpu_per_event(first=third), usage.cpu_per_event(last=third), written / len(events), usage.start_seconds
    )


def many_chats(size, broker):
    messages = {load.CHATS: size.chats, size.chats: 3 * size.chats}
    loads = {chats: next_events(chats, count) for chats, count in messages.items()}
    rounds = [[_run(broker, *each) for each in loads.items()] for _ in range(min(ROUNDS, size.rounds))]
    medians = [_Run(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    for chats, run in zip(loads, medians, strict=True):
        yield figure(f"{chats:,} chats with full windows, events a CPU second", f"{1 / run.cpu_per_event:,.0f}")
        yield figure(f"Joining the group and recovering {chats:,} chats", f"{run.start_seconds:.1f} s")
    ratios = [many.cpu_per_event / few.cpu_per_event for few, many in rounds]
    yield at_most(f"Cost of an event at {size.chats:,} chats, against {load.CHATS:,}", median(ratios), 1.25)
    yield figure("The same, lowest and highest round", f"{min(ratios):.2f}× and {max(ratios):.2f}×")
    cold = median(many.cpu_per_first_event / few.cpu_per_event for few, many in rounds)
    yield figure("The same for a chat's first event after a recovery or an idle time", f"{cold:.2f}×")
    yield figure(f"Changelog bytes for an event at {load.CHATS:,} chats", f"{medians[0].changelog_bytes:,.0f} B")
    yield at_most(f"Changelog bytes for an event at {size.chats:,} chats", medians[1].changelog_bytes, 800, unit=" B")
