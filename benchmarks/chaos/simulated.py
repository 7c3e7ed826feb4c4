"""Runs the stages in virtual time, seed after seed, until they have met enough faults."""

import argparse
import logging
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

from tests.support.simulation.checks import simulate


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos.simulated", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first one")
    parser.add_argument("--faults", type=int, default=10_000, help="how many to reach; 1 runs a single seed")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    faults, started = Counter(), time.monotonic()
    for seed in count(options.seed):
        with tempfile.TemporaryDirectory() as folder:
            try:
                faults += simulate(Path(folder), seed).faults
            except AssertionError as failure:
                again = f"{parser.prog} --seed {seed} --faults 1"
                sys.exit(f"FAILED with {failure}\nTo repeat it: {again}")
        if faults.total() >= options.faults:
            break
    print(f"simulated, seeds {options.seed} to {seed}")
    print(f"  faults:  {faults.total()}: {', '.join(f'{number} {fault}' for fault, number in faults.most_common())}")
    print(f"  time:    {time.monotonic() - started:.0f} s")
    print("  PASSED:  nothing lost, changed or sent twice")


if __name__ == "__main__":
    main()
