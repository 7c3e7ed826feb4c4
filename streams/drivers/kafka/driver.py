"""Feeds the stages from Kafka: one consumer group for each role, and one stage for each partition that it is given."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Self

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.kafka import retention
from reticent.streams.drivers.kafka.faust_app import Batch, Member
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.supervisor import Feed, Holding
from reticent.streams.drivers.kafka.topics import WrongTopics, full_name
from reticent.streams.log import INPUT_OF, Role, StageFactory
from reticent.streams.tasks import stop, together

REPORT_SECONDS = 1.0
REJOIN_SECONDS = 1.0
CONFIRM_SECONDS = 10.0
UPKEEP_SECONDS = 60.0

logger = logging.getLogger(__name__)


class KafkaDriver:
    def __init__(self, log: KafkaLog) -> None:
        self.log = log
        self._workers: dict[Role, Worker] = {}
        self._running = False

    @classmethod
    async def open(cls, deployment: Deployment) -> Self:
        return cls(await KafkaLog.open(deployment))

    async def run(self, stages: Mapping[Role, StageFactory]) -> None:
        self._workers = {role: Worker(self.log, role, build) for role, build in stages.items()}
        self._running = True
        await together([asyncio.Event().wait(), *(worker.run() for worker in self._workers.values())])

    def ready(self) -> bool:
        return self._running and all(worker.ready for worker in self._workers.values())

    def lag(self) -> Mapping[Role, int]:
        return {role: worker.lag() for role, worker in self._workers.items()}


class Worker:
    """This process's share of one role."""

    def __init__(self, log: KafkaLog, role: Role, build: StageFactory) -> None:
        self._log, self._settings, self._role, self._build = log, log.settings, role, build
        self._group, self._topic = full_name(log.settings, role), full_name(log.settings, INPUT_OF[role])
        self._holdings: dict[int, Holding] = {}
        self._ends: dict[int, int] = {}
        self._generation: int | None = None
        self._rebalancing = True
        self._stopping = False
        self._refusal: asyncio.Future[None] = asyncio.Future()

    @property
    def ready(self) -> bool:
        return not self._rebalancing and all(holding.feed for holding in self._holdings.values())

    def lag(self) -> int:
        return sum(feed.lag(self._ends[number]) for number, feed in self._feeds().items())

    def _feeds(self) -> dict[int, Feed]:
        return {number: holding.feed for number, holding in list(self._holdings.items()) if holding.feed}

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._belong()), asyncio.create_task(self._report())]
        if self._role == "fold" and self._settings.keep_days:
            tasks.append(asyncio.create_task(self._keep_house()))
        try:
            await self._refusal
        finally:
            # Leaving the group comes last, or the next holder would fence the stages while they drain.
            self._stopping = self._rebalancing = True
            await self._release(set(self._holdings), drain=True)
            await stop(*tasks)

    async def _belong(self) -> None:
        while True:
            self._member = Member(self._settings, self._group, self._topic, self)
            try:
                await self._member.serve()
            except Exception as error:
                logger.warning("Joining %s again after: %r", self._group, error)
            self._rebalancing, self._generation = True, None
            await self._release(set(self._holdings), drain=False)
            await asyncio.sleep(REJOIN_SECONDS)

    async def _report(self) -> None:
        reported: dict[int, int] = {}
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            positions = {number: feed.position for number, feed in self._feeds().items()}
            if not positions or self._rebalancing:
                continue
            with suppress(Exception):  # only the monitoring needs these, and the member may be starting anew
                async with asyncio.timeout(CONFIRM_SECONDS):
                    self._ends |= await self._member.ends(positions)
                    if positions != reported:
                        await self._member.report(positions)
                        reported = positions

    async def _keep_house(self) -> None:
        while True:
            await asyncio.sleep(UPKEEP_SECONDS)
            for number in self._feeds():
                try:
                    await retention.advance_if_due(self._log, number, time.time(), self._settings.keep_days * 86_400)
                except ReticentError as error:
                    logger.warning("Retention of partition %d is put off: %s", number, error)

    def wanted(self) -> Mapping[int, int | None]:
        return {number: holding.feed.wanted if holding.feed else None for number, holding in self._holdings.items()}

    def receive(self, batch: Batch) -> None:
        if (holding := self._holdings.get(batch.partition)) and holding.feed:
            holding.feed.receive(batch)

    async def revoked(self) -> None:
        self._rebalancing = True
        # The other stages work on, since a fence costs them only a repeat. A fenced send would end as unknown.
        if self._role == "delivery":
            await self._release(set(self._holdings), drain=True)

    async def assigned(self, partitions: set[int], generation: int) -> None:
        count, found = self._settings.partitions, await self._member.partition_count()
        if found > count and not self._refusal.done():
            self._refusal.set_exception(WrongTopics.repartitioned(self._topic, found, count))
        # A member that missed a generation may have lost a partition and got it back, with its table out of date.
        kept = partitions if self._generation == generation - 1 else set()
        self._generation = generation
        await self._release(self._holdings.keys() - kept, drain=False)
        if self._stopping or self._refusal.done():
            return
        for number in partitions - self._holdings.keys():
            name = f"{self._group} partition {number}"
            self._holdings[number] = Holding(name, self._role, partial(self._claim, number), self._build)
        self._rebalancing = False

    async def _release(self, partitions: set[int], *, drain: bool) -> None:
        await together(self._holdings[number].release(drain=drain) for number in partitions)
        for number in partitions:
            self._holdings.pop(number, None)

    async def _claim(self, number: int) -> KafkaPartition:
        # A worker that wakes after a takeover must not fence the partition's rightful holder.
        async with asyncio.timeout(CONFIRM_SECONDS):
            await self._member.confirm(number)
            self._ends |= await self._member.ends([number])
        partition = KafkaPartition(self._settings, self._role, number, self._log.largest_value)
        try:
            await partition.claim()
        except BaseException:
            await partition.close()
            raise
        return partition
