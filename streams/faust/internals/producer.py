"""Writing: in order, and with the result of each write known before an offset is committed."""

from collections.abc import Mapping
from typing import Any

import faust
from faust.transport.drivers import aiokafka as transport
from faust.transport.producer import ProducerBuffer
from faust.types import FutureMessage

from reticent.streams.faust.internals import faust_logger


class _Buffer(ProducerBuffer):
    """Where a table's writes wait for the producer."""

    logger = faust_logger

    async def _send_pending(self, fut: FutureMessage) -> None:
        await super()._send_pending(fut)
        self.pending.task_done()

    async def flush(self) -> None:
        """Faust alone gives up, in silence, when one write takes a tenth of a second."""
        await self.wait(self.pending.join())
        await super().flush()

    async def wait_until_ebb(self) -> None:
        """Faust would log a warning for every hundred writes of a backlog."""
        if self.size > self.max_messages:
            await self.flush()


class Producer(transport.Producer):
    logger = faust_logger
    has_failed = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.buffer = _Buffer(loop=self.loop, beacon=self.beacon)
        self.buffer.app = self.app

    @property
    def may_have_lost_a_write(self) -> bool:
        return self.has_failed or self.buffer.should_stop

    def _settings_extra(self) -> Mapping[str, Any]:
        """Retries go on for as long as the brokers are away, and keep the order."""
        return {"acks": "all", "enable_idempotence": True}


class StopOnFailedWrite(faust.Sensor):
    """Faust only logs it. After a restart, the record that led to the write is read again."""

    logger = faust_logger

    def on_send_error(self, producer: Any, exc: BaseException, state: Any) -> None:
        if not producer.has_failed:
            producer.has_failed = True
            producer.app.add_future(producer.app.crash(exc))
