"""Reading: only committed records, and every one of them, through any rebalance."""

import asyncio
from collections.abc import Mapping
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka as transport
from faust.types import TP
from mode.utils.queues import FlowControlEvent

from reticent.streams.faust.internals import faust_logger
from reticent.streams.faust.internals.producer import Producer

FETCH_WAIT_MS = 200  # a seek waits for the fetch that is under way


class _Thread(transport.AIOKafkaConsumerThread):
    logger = faust_logger

    def _create_worker_consumer(self, *arguments: Any) -> AIOKafkaConsumer:
        """Faust reads committed records only in its `exactly_once` mode, which can lose outputs."""
        consumer = super()._create_worker_consumer(*arguments)
        consumer._isolation_level, consumer._fetch_max_wait_ms = "read_committed", FETCH_WAIT_MS
        return consumer


class Consumer(transport.Consumer):
    """A rebalance makes Faust drop the records that it has fetched, so each seek has to come after the last drop.

    Otherwise an agent misses them, or a recovery waits for them for ever.
    """

    logger = faust_logger

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._fetching = asyncio.Lock()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> RecordMap:
        """It takes a copy: a rebalance empties the set, which aiokafka would read as all partitions."""
        async with self._fetching:
            return await super()._getmany(active_partitions and set(active_partitions), FETCH_WAIT_MS / 1000)

    async def _stop_fetching(self) -> None:
        """Faust resumes the flow after each seek."""
        self.stop_flow()
        async with self._fetching:
            pass

    async def seek_wait(self, partitions: Mapping[TP, int]) -> None:
        await self._stop_fetching()
        await super().seek_wait(partitions)

    async def perform_seek(self) -> None:
        await self._stop_fetching()
        await super().perform_seek()

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """A partition with no commit goes back too: a changelog to the last row applied, any other to its start."""
        committed = await super().seek_to_committed()
        recovery = self.app.tables.recovery  # type: ignore[attr-defined]
        applied = {**recovery.standby_offsets, **recovery.active_offsets}
        await super().seek_wait({tp: max(applied.get(tp) or 0, 0) for tp in committed if not committed[tp]})
        return committed

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """The producer has just been flushed, so the result of every earlier write is known."""
        return not cast(Producer, self.app.producer).may_have_lost_a_write and await super()._commit(offsets)


class FlowControl(FlowControlEvent):
    def __init__(self, app: faust.App) -> None:
        super().__init__()
        self._app = app

    def clear(self) -> None:
        """A rebalance would wait for ever for a record that one agent has handled, and that another's queue drops."""
        for queue in self._queues:
            for item in queue._queue:  # type: ignore[attr-defined]
                if isinstance(item, faust.Event):
                    self._app.consumer.unacked.discard(item.message)
        super().clear()
