"""What an event costs among many chats, against a few."""

from statistics import median

from benchmarks.speed import load, peers
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import at_most, figure


def many_chats(size, broker):
    """The first third of the events is timed apart: it is where each of the many chats is read from its row."""
    timings = {load.CHATS: [], size.chats: []}
    for _ in range(size.rounds):
        for chats, measured in timings.items():
            with Arena(broker) as arena:
                arena.seed(chats)
                arena.fill(load.messages(3 * size.chats, chats, load.FULL_TURNS))
                measured.append(arena.time(peers.reticent, 3 * size.chats, warm_up=size.chats))
    for chats, measured in timings.items():
        rate, start = median(run.per_cpu_second for run in measured), median(run.start_seconds for run in measured)
        yield figure(f"{chats:,} chats with full windows, events a CPU second", f"{rate:,.0f}")
        yield figure(f"Joining the group and recovering {chats:,} chats", f"{start:.1f} s")
    rounds = list(zip(*timings.values(), strict=True))
    ratios = [few.per_cpu_second / many.per_cpu_second for few, many in rounds]
    yield at_most(f"Cost of an event at {size.chats:,} chats, against {load.CHATS:,}", median(ratios), 1.5)
    yield figure("The same, lowest and highest round", f"{min(ratios):.2f}× and {max(ratios):.2f}×")
    cold = median(few.per_cpu_second / many.warm_up_per_cpu_second for few, many in rounds)
    yield figure("The same for a chat's first event after a recovery or an idle time", f"{cold:.2f}×")
