"""Measures speed and memory, against other stream processors on one real broker: `make bench`."""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import chats, latency, load, local, million, peers, pipeline, tables
from benchmarks.speed.report import HEAD
from tests.support.kafka import Broker


class Size(NamedTuple):
    events: int = 100_000
    chats: int = 100_000
    rounds: int = 3
    latency_seconds: int = 10


SMALL = Size(events=20_000, chats=10_000, rounds=1, latency_seconds=3)
LOCAL = {"fold": local.fold_alone, "replay": local.replay, "memory": local.memory, "embedded": local.embedded}
LOCAL["pipeline"] = pipeline.embedded
ON_KAFKA = {
    "peers": peers.against_peers,
    "chats": chats.many_chats,
    "latency": latency.workers_and_latency,
    "million": million.one_worker,
    "pipeline-kafka": pipeline.on_kafka,
    "tables": tables.one_worker,
}


def main():
    parts = LOCAL | ON_KAFKA
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--small", action="store_true", help="a quick try, whose figures mean little")
    parser.add_argument("--text", nargs="+", default=[], metavar="LOG", help="chat logs whose text is the load")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ[load.TEXT_VARIABLE] = os.pathsep.join(options.text)
    if not options.text:
        print("With no --text, the load is made of the model-written training examples.\n")
    with ExitStack() as stack:
        folder, broker = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reticent-bench-"))), None
        print(HEAD, flush=True)
        for name in options.parts or parts:
            if name in ON_KAFKA and not broker:
                broker = stack.enter_context(Broker(folder / "broker", heap="1g"))
            for row in parts[name](SMALL if options.small else Size(), broker if name in ON_KAFKA else folder):
                print(row, flush=True)


if __name__ == "__main__":
    main()
