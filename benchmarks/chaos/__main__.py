"""Strikes real workers with seeded faults, and compares what they did with a replay: `make chaos`."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from benchmarks.chaos.runs import RUNS, perform
from tests.support.kafka import Broker, ThreeBrokers


def report(name, folder, seed):
    """Whether the run went as it must."""
    run, started = RUNS[name], time.monotonic()
    print(f"\n{name}, seed {seed}", flush=True)
    with {0: nullcontext, 1: Broker, 3: ThreeBrokers}[run.brokers](folder / f"{name}-brokers") as broker:
        world, audit, found = perform(run, folder / name, seed, broker)
    pending = sum(decision.action == "pending" for decision in audit.decisions)
    endings = Counter(ends[0] for ends in audit.endings.values())
    print(f"  faults:  {', '.join(f'{count} {fault}' for fault, count in sorted(world.faults.items()))}")
    print(f"  traffic: {len(world.said)} messages, {len(audit.decisions)} decisions, {pending} of them pending")
    print(f"  answers: {', '.join(f'{count} {ending}' for ending, count in endings.most_common())}")
    print(f"  time:    {time.monotonic() - started:.0f} s; the slowest SIGTERM took {world.slowest_drain:.1f} s")
    print(f"  calls:   {len(world.llm.requests)} to the LLM")
    for kind, cases in found.items():
        print(f"  found:   {len(cases)} {kind}, such as {next(iter(cases))!r}")
    passed = run.must_find in found if run.sabotage else not found
    meaning = "the audit sees the broken write order" if run.sabotage else "nothing lost, changed or sent twice"
    print(f"  PASSED:  {meaning}" if passed else "  FAILED", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"of {', '.join(RUNS)}; by default all but the short")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.runs) - RUNS.keys():
        parser.error(f"there is no run {unknown.pop()!r}")
    folder = Path(tempfile.mkdtemp(prefix="reticent-chaos-"))
    print(f"The workers' logs are in {folder}, and stay there if a run fails.")
    names = options.runs or [name for name in RUNS if not name.startswith("short")]
    passed = [report(name, folder, options.seed) for name in names]
    if not all(passed):
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
