"""A million chats on one worker: its recovery, its memory, and what an event costs it."""

from benchmarks.speed import load
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import figure
from benchmarks.speed.seed import seed
from benchmarks.speed.worker import fold_backlog

GB = 1e9


def one_worker(size, broker):
    """Each event is for another chat, which is the worst case. Once the cache is full, each also evicts one."""
    chats, events = 10 * size.chats, 2 * size.chats
    with Arena(broker) as arena:
        rows, stored = seed(arena.deployment.kafka, chats)
        arena.fill(load.messages(events, chats, load.FULL_TURNS))
        usage = fold_backlog(arena.deployment, events)
    evicting = usage.between(first=0.65 * events)
    yield figure(f"The compacted changelog of {chats:,} chats", f"{stored / GB:.1f} GB in {rows:,} rows")
    yield figure("One worker joins and recovers them", f"{usage.start_seconds:.0f} s")
    yield figure("Its peak memory until then", f"{usage.start_bytes / GB:.2f} GB")
    yield figure(f"Its peak memory after {events:,} of the chats have spoken", f"{usage.peak_bytes / GB:.2f} GB")
    yield figure("An event whose chat is read from disk", f"{1e6 * evicting.cpu / evicting.events:.0f} µs of CPU")
    yield figure("Such events a second", f"{evicting.events / evicting.wall:,.0f}")
