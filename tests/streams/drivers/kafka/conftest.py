import asyncio
from contextlib import AsyncExitStack

import pytest

from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.kafka.driver import KafkaDriver
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.tasks import stop


@pytest.fixture
def deployment(broker):
    return Deployment(kafka=broker.settings(session_seconds=30))


@pytest.fixture
async def log(deployment):
    opened = await KafkaLog.open(deployment)
    yield opened
    await opened.close()


@pytest.fixture
async def start(log):
    """Starts one more worker with the given stages, and returns its driver and its task."""
    async with AsyncExitStack() as stack:

        def starter(**stages):
            driver = KafkaDriver(log)
            task = asyncio.create_task(driver.run(stages))
            stack.push_async_callback(lambda: asyncio.sleep(0) if task.done() else stop(task))
            return driver, task

        yield starter
