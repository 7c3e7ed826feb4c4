"""What an event costs among many chats, against a few."""

import asyncio
from statistics import mean
from typing import NamedTuple

from benchmarks.speed import load
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import at_most, figure
from benchmarks.speed.seed import next_events, seed
from benchmarks.speed.worker import fold_backlog
from reticent.streams.drivers.kafka.topics import table_of


class _Run(NamedTuple):
    cpu_per_event: float
    cpu_per_first_event: float
    changelog_bytes: float  # for an event
    start_seconds: float


def _run(broker, chats, events):
    """The first half of the events is timed apart: it is where each of the many chats is read from its rows."""
    with Arena(broker) as arena:
        seed(arena.deployment.kafka, chats)
        seeded = asyncio.run(arena.log.ends(table_of("fold")))
        arena.fill(events)
        usage = fold_backlog(arena.deployment, len(events))
        written = sum(len(row.key) + len(row.value) for row in arena.log.read(table_of("fold"), seeded))
    half = len(events) / 2
    return _Run(
        usage.cpu_per_event(first=half), usage.cpu_per_event(last=half), written / len(events), usage.start_seconds
    )


def many_chats(size, broker):
    """The few chats run before and after the many, since a machine's speed drifts."""
    among_few = next_events(load.CHATS, max(size.chats * 2 // 5, 10 * load.CHATS))
    among_many = next_events(size.chats, 2 * size.chats)
    before = _run(broker, load.CHATS, among_few)
    many = _run(broker, size.chats, among_many)
    after = _run(broker, load.CHATS, among_few)
    few = _Run(*map(mean, zip(before, after, strict=True)))
    for chats, run in ((load.CHATS, few), (size.chats, many)):
        yield figure(f"{chats:,} chats with full windows, events a CPU second", f"{1 / run.cpu_per_event:,.0f}")
        yield figure(f"Joining the group and recovering {chats:,} chats", f"{run.start_seconds:.1f} s")
    ratio, *apart = (many.cpu_per_event / run.cpu_per_event for run in (few, before, after))
    yield at_most(f"Cost of an event at {size.chats:,} chats, against {load.CHATS:,}", ratio, 1.25)
    yield figure("The same against the run before, and the run after", f"{apart[0]:.2f}× and {apart[1]:.2f}×")
    cold = many.cpu_per_first_event / few.cpu_per_event
    yield figure("The same for a chat's first event after a recovery or an idle time", f"{cold:.2f}×")
    yield figure(f"Changelog bytes for an event at {load.CHATS:,} chats", f"{few.changelog_bytes:,.0f} B")
    yield at_most(f"Changelog bytes for an event at {size.chats:,} chats", many.changelog_bytes, 800, unit=" B")
