"""Feeds the stages from Kafka: one consumer group for each role, and one stage for each partition that it is given."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Self

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.kafka import retention
from reticent.streams.drivers.kafka.faust_app import Batch, Member
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.supervisor import Feed, Supervisor, Turns
from reticent.streams.drivers.kafka.topics import WrongTopics, full_name
from reticent.streams.log import INPUT_OF, Role, StageFactory
from reticent.streams.tasks import stop, together

REPORT_SECONDS = 1.0
REJOIN_SECONDS = 1.0
WATCH_SECONDS = 2.0
CONFIRM_SECONDS = 10.0
RETENTION_SECONDS = 60.0

logger = logging.getLogger(__name__)


class KafkaDriver:
    def __init__(self, log: KafkaLog) -> None:
        self.log = log
        self._workers: dict[Role, Worker] = {}
        self._running = False
        self._status_topic = ""

    @classmethod
    async def open(cls, deployment: Deployment) -> Self:
        return cls(await KafkaLog.open(deployment))

    async def run(self, stages: Mapping[Role, StageFactory]) -> None:
        self._workers = {role: Worker(self.log, role, build) for role, build in stages.items()}
        self._status_topic = await self.log.cluster.status_topic()
        self._running = True
        await together([self._watch(), *(worker.run() for worker in self._workers.values())])

    def status_topic(self) -> str:
        return self._status_topic

    def ready(self) -> bool:
        return self._running and all(worker.ready for worker in self._workers.values())

    def lag(self) -> Mapping[Role, int]:
        return {role: worker.lag() for role, worker in self._workers.items()}

    async def _watch(self) -> None:
        """Raise when a topic is deleted, recreated or grown, and tell the workers when Kafka gives up on a broker."""
        cluster, brokers = self.log.cluster, set[int]()
        while True:
            await cluster.verify(roles=())
            self._status_topic = await cluster.status_topic()
            before, brokers = brokers, {broker for topic in cluster.found.values() for broker in topic.brokers}
            if gone := before - brokers:
                for worker in self._workers.values():
                    worker.leave_brokers(gone)
            await asyncio.sleep(WATCH_SECONDS)


class Worker:
    """This process's share of one role."""

    def __init__(self, log: KafkaLog, role: Role, build: StageFactory) -> None:
        self._log, self._settings, self._role, self._build = log, log.settings, role, build
        self._group, self._topic = full_name(log.settings, role), full_name(log.settings, INPUT_OF[role])
        self._supervisors: dict[int, Supervisor] = {}
        self._turns = Turns()
        self._ends: dict[int, int] = {}
        self._generation: int | None = None
        self._rebalancing = True
        self._stopping = False
        self._verifying, self._verified_at = asyncio.Lock(), -1.0
        self._refusal: asyncio.Future[None] = asyncio.Future()

    @property
    def ready(self) -> bool:
        return not self._rebalancing and all(supervisor.feed for supervisor in self._supervisors.values())

    def lag(self) -> int:
        return sum(feed.lag(self._ends[number]) for number, feed in self._feeds().items())

    def leave_brokers(self, brokers: Collection[int]) -> None:
        for feed in self._feeds().values():
            feed.partition.leave_brokers(brokers)
        if self._generation is not None:  # it has joined
            self._member.leave_brokers(brokers)

    def _feeds(self) -> dict[int, Feed]:
        return {number: each.feed for number, each in list(self._supervisors.items()) if each.feed}

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._stay_in_group()), asyncio.create_task(self._report_positions())]
        if self._role == "fold" and self._settings.keep_days:
            tasks.append(asyncio.create_task(self._apply_retention()))
        try:
            await self._refusal
        finally:
            # Leaving the group comes last, or the next owner would fence the stages while they drain.
            self._stopping = self._rebalancing = True
            await self._release(set(self._supervisors), drain=True)
            await stop(*tasks)

    async def _stay_in_group(self) -> None:
        while True:
            self._member = Member(self._settings, self._group, self._topic, self)
            try:
                await self._member.serve()
            except Exception as error:
                logger.warning("Joining %s again after: %r", self._group, error)
            self._rebalancing, self._generation = True, None
            await self._release(set(self._supervisors), drain=False)
            await asyncio.sleep(REJOIN_SECONDS)

    async def _report_positions(self) -> None:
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

    async def _apply_retention(self) -> None:
        while True:
            await asyncio.sleep(RETENTION_SECONDS)
            for number in self._feeds():
                try:
                    await retention.advance_if_due(self._log, number, time.time(), self._settings.keep_days * 86_400)
                except ReticentError as error:
                    logger.warning("Retention of partition %d is put off: %s", number, error)

    def wanted(self) -> Mapping[int, int | None]:
        return {number: each.feed.wanted if each.feed else None for number, each in self._supervisors.items()}

    def receive(self, batch: Batch) -> None:
        if (supervisor := self._supervisors.get(batch.partition)) and supervisor.feed:
            supervisor.feed.receive(batch)

    def out_of_range(self, partition: int) -> None:
        if feed := self._feeds().get(partition):
            feed.out_of_range()

    async def revoked(self) -> None:
        self._rebalancing = True
        # The other stages work on, since a fence costs them only a repeat. A fenced send would end as unknown.
        if self._role == "delivery":
            await self._release(set(self._supervisors), drain=True)

    async def assigned(self, partitions: set[int], generation: int) -> None:
        missed_generation, self._generation = self._generation != generation - 1, generation
        await self._release(self._supervisors.keys() - partitions, drain=False)
        if self._stopping:
            return
        logger.info("%s gives this worker the partitions %s", self._group, sorted(partitions))
        if missed_generation:  # it may have lost a partition and got it back, with its table out of date
            for feed in self._feeds().values():
                feed.check_ownership()
        for number in partitions - self._supervisors.keys():
            if number < self._settings.partitions:  # one that was added stops the driver
                name, claim = f"{self._group} partition {number}", partial(self._claim, number)
                self._supervisors[number] = Supervisor(name, self._role, claim, self._build, self._turns)
        self._rebalancing = False

    async def _release(self, partitions: set[int], *, drain: bool) -> None:
        await together(self._supervisors[number].release(drain=drain) for number in partitions)
        for number in partitions:
            self._supervisors.pop(number, None)

    async def _claim(self, number: int) -> tuple[KafkaPartition, int]:
        # A worker that wakes after a takeover must not fence the partition's rightful owner.
        async with asyncio.timeout(CONFIRM_SECONDS):
            await self._member.confirm(number)
            self._ends |= await self._member.ends([number])
            first = await self._member.first_offset(number)
        partition = KafkaPartition(self._settings, self._role, number, self._log.largest_value)
        try:
            await partition.claim()
            await self._verify()
        except BaseException:
            await partition.close()
            raise
        return partition, max(first, partition.position)

    async def _verify(self) -> None:
        """That a recovered table is the deployment's own, and its input whole. Claims that wait share one check."""
        asked = time.monotonic()
        async with self._verifying:
            if self._verified_at > asked:
                return
            started = time.monotonic()
            try:
                await self._log.cluster.verify([self._role])
            except WrongTopics as refusal:
                if not self._refusal.done():
                    self._refusal.set_exception(refusal)
                raise
            self._verified_at = started
