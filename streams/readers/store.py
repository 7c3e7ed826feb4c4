"""A deployment's own log: the events of the embedded store, or of the Kafka topic."""

import asyncio
from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter

from reticent.schemas.deployment import Deployment
from reticent.schemas.events import Configuration
from reticent.streams.drivers.factory import open_log
from reticent.streams.readers.events import event_or_letter
from reticent.streams.readers.source import BATCH_EVENTS, Batch, Source
from reticent.streams.settings.configuration import require_current


class StoredLog(Source):
    def __init__(self, deployment: Deployment) -> None:
        super().__init__()
        self._deployment = deployment

    def batches(self, *, quietly: bool = False) -> Iterator[Batch]:
        with asyncio.Runner() as runner:
            log = runner.run(open_log(self._deployment, create=False))
            try:
                for partition, stored in groupby(log.read("events"), attrgetter("partition")):
                    numbered = ((record.offset, event_or_letter(record.value)) for record in stored)
                    while taken := list(islice(numbered, BATCH_EVENTS)):
                        yield Batch.of(taken, f"partition {partition}, offset", partition=partition)
            finally:
                runner.run(log.close())

    def configuration(self) -> Configuration:
        """The one in force."""
        with asyncio.Runner() as runner:
            log = runner.run(open_log(self._deployment, create=False))
            try:
                return runner.run(require_current(log)).configuration
            finally:
                runner.run(log.close())
