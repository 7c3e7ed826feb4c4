"""The base classes of the app and of its tables."""

from functools import cached_property
from typing import Any

import faust
from faust.transport.drivers import aiokafka as transport

from reticent.streams.faust.internals import faust_logger
from reticent.streams.faust.internals.consumer import Consumer, FlowControl
from reticent.streams.faust.internals.producer import Producer, StopOnFailedWrite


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


class _Transport(transport.Transport):
    Consumer, Producer = Consumer, Producer


class SafeApp(faust.App):
    """It reads only committed records, and never commits an offset past a write that has failed."""

    Settings, logger = _Settings, faust_logger

    def __init__(self, id: str, **options: Any) -> None:
        super().__init__(id, Table=OwnedTable, web_bind="127.0.0.1", web_host="127.0.0.1", **options)
        self.sensors.add(StopOnFailedWrite())

    @cached_property
    def flow_control(self) -> FlowControl:
        return FlowControl(self)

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

    logger = faust_logger

    def on_key_set(self, key: Any, value: Any) -> None:
        super().on_key_set(key, value)
        if self.use_partitioner or self.is_global:
            return
        if (partitions := getattr(self.data, "_key_partition", None)) is not None:  # only the memory store has it
            partitions[key] = self.partition_for_key(key)
