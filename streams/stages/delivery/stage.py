"""Delivers one partition of the responses, and reports each action's end as one outcome.

Of several responses with one id, only the first is served. While it is under way, its row in the ledger prevents a
second send. One commit then writes its outcome, deletes that row and marks the id as done, which prevents it later.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence

from reticent.schemas.events import Status
from reticent.schemas.outputs import Response
from reticent.streams.connectors.base import Connector
from reticent.streams.connectors.parts import parts_of
from reticent.streams.log import Partition, Stored
from reticent.streams.stages.chat_queues import ChatQueues, Result
from reticent.streams.stages.delivery.guard import Guard
from reticent.streams.stages.delivery.ledger import Ledger, closing, digest_of
from reticent.streams.stages.erasures import Erasures
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import together

KEEP_SECONDS = 6 * 3600  # how long a finished action's id is remembered; a later copy is past its deadline anyway
SWEEP_SECONDS = 600.0
SIGN_IN_POLL_SECONDS = 0.25
ORPHAN_SECONDS = 600.0  # past its deadline, by when any action that is still worked on has ended

logger = logging.getLogger(__name__)


class DeliveryStage:
    def __init__(
        self,
        partition: Partition,
        connectors: Mapping[str, Connector],
        pause: PauseSwitch,
        dry_run: bool = False,
        erasures: Erasures | None = None,
        is_awaited: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`connectors` is keyed by source. A response from any other source is left to whoever reads the topic.

        A source that `is_awaited` may still sign in and appear in `connectors`, so its responses wait for it.
        """
        self._partition = partition
        self._ledger = Ledger(partition)
        self._connectors, self._is_awaited = connectors, is_awaited
        self._pause, self._erasures, self._dry_run = pause, erasures or Erasures(), dry_run
        self._guards: dict[str, Guard] = {}
        self._draining = False
        self._queues = ChatQueues(
            partition, "responses", Response, self._deliver, self._overflow, keep_seconds=KEEP_SECONDS
        )

    async def take(self, batch: Sequence[Stored]) -> None:
        await self._queues.take(batch)

    async def run(self) -> None:
        await together([self._queues.run(), self._close_orphans()])

    async def drain(self) -> None:
        self._draining = True
        for guard in self._guards.values():
            guard.draining = True
        await self._queues.drain()

    async def _deliver(self, response: Response) -> Result:
        while self._is_awaited(response.source) and not response.for_caller:
            if self._draining:  # the next start takes it up
                raise asyncio.CancelledError
            if time.time() >= response.deadline:
                return closing(self._ledger.progress(response, ""), "expired", "not_signed_in", response)
            await asyncio.sleep(SIGN_IN_POLL_SECONDS)
        if response.source not in self._connectors:
            return self._hand_over(response)
        if response.erased:
            return closing(self._ledger.progress(response, ""), "declined", "erased", response)
        parts = parts_of(response, self._connectors[response.source].limits)
        digest = digest_of(parts)
        progress = self._ledger.progress(response, digest)
        if not parts or progress.digest != digest:
            return closing(progress, "failed", "text_changed" if parts else "empty")
        status, reason = await self._guard(response.source).perform(response, parts, progress)
        if status not in ("delivered", "dry_run", "declined"):
            logger.warning(
                "the %s to %r in chat %r ended early: %s", response.kind, response.message, response.chat, reason
            )
        return closing(progress, status, reason, response)

    def _guard(self, source: str) -> Guard:
        if source not in self._guards:
            connector, partitions = self._connectors[source], self._partition.count
            self._guards[source] = Guard(
                connector, self._ledger, self._pause, self._erasures, partitions, self._dry_run
            )
            self._guards[source].draining = self._draining
        return self._guards[source]

    def _overflow(self, response: Response) -> Result:
        if response.source not in self._connectors and not self._is_awaited(response.source):
            return self._hand_over(response)
        return closing(self._ledger.progress(response, ""), "failed", "backlog", response)

    def _hand_over(self, response: Response) -> Result:
        """An API caller reports the outcome itself. A plain producer does not, so its chat must not wait for one."""
        if response.for_caller or response.kind not in ("answer", "image"):
            return Result()
        status: Status = "declined" if response.erased else "handed_over"
        return closing(self._ledger.progress(response, ""), status, "erased" if response.erased else "", response)

    async def _close_orphans(self) -> None:
        """A row outlives its response when retention removes that between a crash and the restart."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            for progress in self._ledger.due_before(time.time() - ORPHAN_SECONDS):
                await self._partition.commit(*closing(progress, "expired", "interrupted"))
