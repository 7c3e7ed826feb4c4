"""Reticent against other frameworks, on the same events."""

from collections import defaultdict
from statistics import median

from benchmarks.speed import load, worker
from benchmarks.speed.arena import Arena
from benchmarks.speed.report import at_least, figure


def _events_a_cpu_second(broker, contestant, messages):
    events, expected = load.live_run(messages)
    with Arena(broker) as arena:
        arena.fill(events)
        usage = worker.fold_backlog(arena.deployment, len(events), contestant)
        if arena.outputs() != expected:
            raise SystemExit(f"the outputs of {contestant.__name__} differ from the fold's own")
        return 1 / usage.cpu_per_event()


def against_peers(size, broker):
    from benchmarks.speed import rivals  # the other parts need none of their libraries

    targets = {rivals.faust_streaming: 5, rivals.quix_streams: 3, rivals.quix_streams_with_a_sink: 3}
    targets[rivals.bare_loop] = 0.9
    rates = defaultdict(list)
    for _ in range(size.rounds):
        for contestant in (worker.reticent, *targets):
            rates[contestant].append(_events_a_cpu_second(broker, contestant, size.events // 2))
    for contestant, measured in rates.items():
        spread = f"{min(measured):,.0f} to {max(measured):,.0f}"
        yield figure(f"{contestant.__name__}, events a CPU second", f"{median(measured):,.0f} ({spread})")
    for rival, target in targets.items():
        ratios = [ours / theirs for ours, theirs in zip(rates[worker.reticent], rates[rival], strict=True)]
        yield at_least(f"Against {rival.__name__}", median(ratios), target)
