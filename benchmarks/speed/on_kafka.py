"""The measurements that need a broker. Each yields rows of the report."""

from collections import defaultdict
from statistics import median

from benchmarks.speed import load, peers
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import at_least, figure

# Each with its target, and its part of the events: Faust is too slow for all, and short histories are in its favour.
RIVALS = {peers.idiomatic_faust: (10, 0.15), peers.quix_streams: (1.5, 0.5), peers.bare_loop: (0.6, 1)}


def _run(broker, contestant, events, workers=1):
    with Arena(broker) as arena:
        arena.fill(load.messages(events))
        timing = arena.time(contestant, events, workers)
        if arena.decisions() != load.expected_decisions(events):
            raise SystemExit(f"the decisions of {contestant.__name__} differ from the replay's")
        return timing


def against_peers(size, broker):
    rates = defaultdict(list)
    for _ in range(size.rounds):
        for contestant, (_, part) in {peers.reticent: (1, 1), **RIVALS}.items():
            rates[contestant].append(_run(broker, contestant, int(size.events * part)).per_cpu_second)
    for contestant, measured in rates.items():
        spread = f"{min(measured):,.0f} to {max(measured):,.0f}"
        yield figure(f"{contestant.__name__}, events a CPU second", f"{median(measured):,.0f} ({spread})")
    for rival, (target, _) in RIVALS.items():
        ratios = [ours / theirs for ours, theirs in zip(rates[peers.reticent], rates[rival], strict=True)]
        yield at_least(f"Against {rival.__name__}", median(ratios), target)
