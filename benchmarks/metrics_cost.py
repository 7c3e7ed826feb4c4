"""What counting a batch costs, as a share of the CPU time of the fold's stage on the embedded store."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from msgspec.structs import replace

from benchmarks.speed.load import CONFIGURATION, messages
from reticent.schemas.codec import encode
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.log import Stored
from reticent.streams.monitoring import metrics
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.stage import FoldStage

TARGET = 0.03
EVENTS_BY_BATCH = {1000: 50_000, 100: 20_000, 10: 10_000, 1: 2000}


async def share(folder, batch, count):
    live = (replace(message, received_ts=message.ts) for message in messages(count))
    records = [Stored(offset, event.key, encode(event)) for offset, event in enumerate(live, 1)]
    log, observe, counting = EmbeddedLog(folder), metrics.observe_fold, []

    def timed(*arguments):
        started = time.thread_time()
        observe(*arguments)
        counting.append(time.thread_time() - started)

    stage = FoldStage(EmbeddedPartition(log.store, "fold"), load_models())
    await stage.take([Stored(0, "", encode(CONFIGURATION))])
    with patch.object(metrics, "observe_fold", timed):
        started = time.process_time()
        for start in range(0, count, batch):
            await stage.take(records[start : start + batch])
        whole = time.process_time() - started
    await log.close()
    return sum(counting) / whole


if __name__ == "__main__":
    for size, events in EVENTS_BY_BATCH.items():
        with TemporaryDirectory() as scratch:
            print(f"batches of {size:>4}: {asyncio.run(share(Path(scratch), size, events)):.1%} (target {TARGET:.0%})")
