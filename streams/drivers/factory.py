"""Chooses SQLite or Kafka, and imports only the one that is used."""

import time
from contextlib import suppress
from pathlib import Path

from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.embedded import EmbeddedDriver, EmbeddedLog, retention
from reticent.streams.drivers.embedded.driver import StoreInUse, lock_store
from reticent.streams.drivers.embedded.store import remove_archive
from reticent.streams.log import Driver, Log


async def open_log(deployment: Deployment, *, create: bool = True) -> Log:
    """The topics, beside any running driver. Without `create`, a missing store is an error."""
    if deployment.kafka.brokers:
        from reticent.streams.drivers.kafka.log import KafkaLog

        return await KafkaLog.open(deployment, create=create)
    return EmbeddedLog(Path(deployment.storage.path), create=create)


async def open_driver(deployment: Deployment) -> Driver:
    """`driver.log.close()` releases it."""
    if deployment.kafka.brokers:
        from reticent.streams.drivers.kafka.driver import KafkaDriver

        return await KafkaDriver.open(deployment)
    return EmbeddedDriver(Path(deployment.storage.path), deployment.storage.keep_days)


async def prune(deployment: Deployment) -> None:
    """Replace the whole history by snapshots, beside any running driver."""
    if not deployment.kafka.brokers:
        retention.prune(folder := Path(deployment.storage.path), time.time())
        with suppress(StoreInUse):  # a running bot sees to its archive itself
            lock = lock_store(folder)
            remove_archive(folder)
            lock.release()
        return
    from reticent.streams.drivers.kafka import retention as on_kafka
    from reticent.streams.drivers.kafka.log import KafkaLog

    log = await KafkaLog.open(deployment, create=False)
    try:
        await on_kafka.prune(log)
    finally:
        await log.close()
