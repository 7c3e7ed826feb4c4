"""Claims a stopped deployment's tables, as its stages would."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import islice
from typing import Protocol, TypeVar

from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.drivers.factory import open_driver, open_log
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.log import Driver, Entry, Log, Partition, Role, Stored
from reticent.streams.tasks import stop

T = TypeVar("T")

CHUNK = 1000


class Table(Partition, Protocol):
    @property
    def position(self) -> int:
        """The next offset that its stage reads."""


class Scratch(MemoryLog):
    """A partition on which the fold runs again with no effect: it keeps the rows, and drops the outputs."""

    position = 0

    def inspect(self, entries: Sequence[Entry]) -> None:
        """Sees each commit's outputs, and may raise to refuse the commit."""

    def cache(self, rows: Mapping[str, bytes | None]) -> None:
        """Every row is needed at the end."""

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        self.inspect(entries)
        await super().commit([], rows)
        self.position = position or self.position


@asynccontextmanager
async def stopped(
    deployment: Deployment, *, create: bool = False, tolerate: Collection[str] = ()
) -> AsyncIterator[Driver]:
    """The deployment's driver. It raises while anything runs there, or a topic has a fault not to `tolerate`."""
    if deployment.kafka.brokers:
        from reticent.streams.drivers.kafka.driver import KafkaDriver
        from reticent.streams.drivers.kafka.log import KafkaLog

        log = await KafkaLog.open(deployment, create=create)
        async with AsyncExitStack() as resources:
            resources.push_async_callback(log.close)
            await log.cluster.verify(tolerate=tolerate)
            await log.cluster.refuse_workers()
            yield KafkaDriver(log)
        return
    if not create:
        await (await open_log(deployment, create=False)).close()
    driver = await open_driver(deployment)
    try:
        yield driver
    finally:
        await driver.log.close()


@asynccontextmanager
async def tables(log: Log, role: Role) -> AsyncIterator[Sequence[Table]]:
    """One for each partition, in order."""
    if isinstance(log, EmbeddedLog):
        yield [EmbeddedPartition(log.store, role)]
        return
    from reticent.streams.drivers.kafka.log import KafkaLog
    from reticent.streams.drivers.kafka.partition import KafkaPartition

    assert isinstance(log, KafkaLog)
    held = [KafkaPartition(log.settings, role, number, log.largest_value) for number in range(log.settings.partitions)]
    async with AsyncExitStack() as resources:
        for partition in held:
            resources.push_async_callback(partition.close)
            await partition.claim()
            resources.push_async_callback(stop, asyncio.create_task(partition.write()))
        yield held


async def write_rows(table: Table, rows: Iterable[tuple[str, bytes | None]]) -> None:
    for chunk in chunks(rows):
        await table.commit([], dict(chunk))


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk
