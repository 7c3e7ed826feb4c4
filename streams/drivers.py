"""Chooses SQLite or Kafka, and imports only the one that is used."""

from pathlib import Path

from reticent.schemas.deployment import Deployment
from reticent.streams.embedded import EmbeddedDriver, EmbeddedLog
from reticent.streams.log import Driver, Log


async def open_log(deployment: Deployment, *, create: bool = True) -> Log:
    """The topics, beside any running driver. Without `create`, a missing store is an error."""
    if deployment.kafka.brokers:
        from reticent.streams.kafka.log import KafkaLog

        return await KafkaLog.open(deployment, create=create)
    return EmbeddedLog(Path(deployment.storage.path), create=create)


async def open_driver(deployment: Deployment) -> Driver:
    """`driver.log.close()` releases it."""
    if deployment.kafka.brokers:
        from reticent.streams.kafka.driver import KafkaDriver

        return await KafkaDriver.open(deployment)
    return EmbeddedDriver(Path(deployment.storage.path), deployment.storage.keep_days)
