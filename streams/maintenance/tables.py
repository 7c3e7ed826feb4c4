"""Takes hold of a stopped deployment's tables, as its stages would."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from itertools import islice
from typing import Protocol, TypeVar

from reticent.schemas.deployment import Deployment, Kafka
from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.drivers.factory import open_driver, open_log
from reticent.streams.log import INPUT_OF, Driver, Log, Partition, Role
from reticent.streams.tasks import stop

T = TypeVar("T")

CHUNK = 1000


class Table(Partition, Protocol):
    @property
    def position(self) -> int:
        """The next offset that its stage reads."""


@asynccontextmanager
async def stopped(deployment: Deployment, *, create: bool = False) -> AsyncIterator[Driver]:
    """The deployment's driver, or an error while anything runs on it."""
    if not create:
        await (await open_log(deployment, create=False)).close()
    driver = await open_driver(deployment)
    try:
        if deployment.kafka.brokers:
            await asyncio.to_thread(_refuse_workers, deployment.kafka)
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


def _refuse_workers(settings: Kafka) -> None:
    from kafka.admin import KafkaAdminClient

    from reticent.streams.drivers.kafka.connection import client_options, explained
    from reticent.streams.drivers.kafka.topics import full_name

    with explained(settings), closing(KafkaAdminClient(**client_options(settings))) as admin:
        known = {group["group_id"] for group in admin.list_groups()}
        groups = [name for role in INPUT_OF if (name := full_name(settings, role)) in known]
        deadline = time.monotonic() + settings.session_seconds + 2  # a killed worker stays a member for its session
        while groups := [name for name in groups if admin.describe_groups([name])[name]["members"]]:
            if time.monotonic() > deadline:
                raise ReticentError(f"workers are running in {', '.join(groups)}; stop them all first")
            time.sleep(0.5)
