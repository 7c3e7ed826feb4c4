"""Mends what would make a Faust table wrong. The app's use of Faust's private names is all here."""

import asyncio
import logging
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka as transport
from faust.types import TP
from mode.utils.queues import FlowControlEvent

FETCH_WAIT_MS = 200  # a seek waits for the fetch that is under way

_faust_logger = logging.getLogger("faust")  # a subclass would log Faust's own chatter as ours


class _Settings(faust.Settings):
    _web_enabled: bool
    _has_web_port = False

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "web_port":
            self._has_web_port = True

    @property
    def web_enabled(self) -> bool:
        """Only once a port is given. `faust worker` would start the server, which shows every table to anyone."""
        return self._has_web_port and self._web_enabled

    @web_enabled.setter
    def web_enabled(self, wanted: bool) -> None:
        self._web_enabled = wanted


class SafeApp(faust.App):
    """It reads only committed records, and never commits an offset past a write that has failed."""

    Settings, logger = _Settings, _faust_logger

    def __init__(self, id: str, **options: Any) -> None:
        super().__init__(id, Table=OwnedTable, web_bind="127.0.0.1", web_host="127.0.0.1", **options)
        self.failed_write: BaseException | None = None
        self.sensors.add(_StopOnFailedWrite(self))

    @cached_property
    def flow_control(self) -> FlowControlEvent:
        return _FlowControl(self)

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """Tables in memory need none, and a container's file system may be read-only."""
        if self.conf.store.scheme != "memory":
            super()._create_directories()

    def _on_rebalance_when_stopped(self) -> None:
        """Faust would close the consumer from the wrong thread."""


class OwnedTable(faust.Table):  # type: ignore[type-arg]
    """It forgets the keys of a partition that has gone to another worker. Faust forgets only those it recovered."""

    logger = _faust_logger

    def on_key_set(self, key: Any, value: Any) -> None:
        super().on_key_set(key, value)
        if self.use_partitioner or self.is_global:
            return
        if (partitions := getattr(self.data, "_key_partition", None)) is not None:  # only the memory store has it
            partitions[key] = self.partition_for_key(key)


class _StopOnFailedWrite(faust.Sensor):
    """Faust only logs it. After a restart, the record that led to the write is read again."""

    logger = _faust_logger

    def __init__(self, app: SafeApp) -> None:
        super().__init__()
        self._app = app

    def on_send_error(self, producer: Any, exc: BaseException, state: Any) -> None:
        if not self._app.failed_write:
            self._app.failed_write = exc
            self._app.add_future(self._app.crash(exc))


class _FlowControl(FlowControlEvent):
    def __init__(self, app: SafeApp) -> None:
        super().__init__()
        self._app = app

    def clear(self) -> None:
        """A rebalance would wait for ever for a record that one agent has handled, and that another's queue drops."""
        for queue in self._queues:
            for item in queue._queue:  # type: ignore[attr-defined]
                if isinstance(item, faust.Event):
                    self._app.consumer.unacked.discard(item.message)
        super().clear()


class _Thread(transport.AIOKafkaConsumerThread):
    logger = _faust_logger

    def _create_worker_consumer(self, *arguments: Any) -> AIOKafkaConsumer:
        """Faust reads committed records only in its `exactly_once` mode, which can lose outputs."""
        consumer = super()._create_worker_consumer(*arguments)
        consumer._isolation_level, consumer._fetch_max_wait_ms = "read_committed", FETCH_WAIT_MS
        return consumer


class _Consumer(transport.Consumer):
    """A rebalance makes Faust drop the records that it has fetched, so each seek has to come after the last drop.

    Otherwise an agent misses them, or a recovery waits for them for ever.
    """

    app: SafeApp
    logger = _faust_logger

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
        return not self.app.failed_write and await super()._commit(offsets)


class _Producer(transport.Producer):
    logger = _faust_logger

    def _settings_extra(self) -> Mapping[str, Any]:
        """Retries go on for as long as the brokers are away, and keep the order."""
        return {"acks": "all", "enable_idempotence": True}


class _Transport(transport.Transport):
    Consumer, Producer = _Consumer, _Producer
