"""Runs a connector on a real store, under the real intake or the real delivery stage."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from reticent.schemas.codec import decode, decode_event
from reticent.schemas.events import Outcome
from reticent.schemas.outputs import DeadLetter, Decision, Response, action_id
from reticent.streams.connectors.base import Connector
from reticent.streams.connectors.supervisor import Supervisor
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.drivers.embedded.store import position
from reticent.streams.log import entry
from reticent.streams.stages.delivery.stage import DeliveryStage
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import stop

T = TypeVar("T")

PATIENCE_SECONDS = 120


class Harness:
    """An embedded store, and the task that works on it."""

    def __init__(self, folder: Path) -> None:
        self.log = EmbeddedLog(folder)
        self.task: asyncio.Task[Any] | None = None

    async def stop(self) -> None:
        """As a crash does: what is under way is cancelled, and nothing more is recorded."""
        task, self.task = self.task, None
        if task:
            await stop(task)

    async def close(self) -> None:
        await self.stop()
        await self.log.close()

    async def until(self, condition: Callable[[], T]) -> T:
        """The condition's value, once that is true. It raises what the task has failed with."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            if self.task and self.task.done():
                self.task.result()
            assert time.monotonic() < deadline, f"the condition did not hold within {PATIENCE_SECONDS} seconds"
            await asyncio.sleep(0.01)
        return value

    def events(self, *kinds: type) -> list[Any]:
        events = (decode_event(stored.value) for stored in self.log.read("events"))
        return [event for event in events if isinstance(event, kinds)]

    async def wait_for(self, number: int, *kinds: type) -> list[Any]:
        await self.until(lambda: len(self.events(*kinds)) >= number)
        return self.events(*kinds)

    def decisions(self) -> list[Decision]:
        return [decode(stored.value, Decision) for stored in self.log.read("decisions")]

    def dead_letters(self) -> list[DeadLetter]:
        return [decode(stored.value, DeadLetter) for stored in self.log.read("dead")]


class Listener(Harness):
    """A connector's intake, with the retries of `reticent run`."""

    def start(self, connector: Connector) -> None:
        self.supervisor = Supervisor(connector.source.partition(":")[0], connector)
        self.task = asyncio.create_task(self.supervisor.listen(self.log))

    async def connected(self) -> None:
        await self.until(lambda: self.supervisor.has_listened and not self.supervisor.problem)

    async def problem(self) -> str:
        return await self.until(lambda: self.supervisor.problem)


class Courier(Harness):
    """The delivery stage, for responses to one chat."""

    def __init__(self, folder: Path, connector: Connector, chat: str) -> None:
        super().__init__(folder)
        self.connector, self.chat, self.pause = connector, chat, PauseSwitch()
        self.partition = EmbeddedPartition(self.log.store, "delivery")

    async def start(self, **options: Any) -> None:
        self.stage = DeliveryStage(self.partition, {self.connector.source: self.connector}, self.pause, **options)
        self.task = asyncio.create_task(self.stage.run())
        self._after = position(self.log.store.reader, "delivery") - 1
        await self._feed()

    async def respond(
        self, message: str, text: str = "Like this.", *, kind: str = "answer", seconds: float = 60, **fields: Any
    ) -> Response:
        now, place = time.time(), {"source": self.connector.source, "chat": self.chat}
        action = {"id": action_id(fields.get("chat", self.chat), message, kind), "kind": kind, "text": text}
        fields = {**place, **action, "message": message, "reply_to": message, "ts": now, **fields}
        await self.log.append([entry("responses", response := Response(deadline=now + seconds, **fields))])
        if self.task:
            await self._feed()
        return response

    async def outcome(self, response: Response) -> Outcome:
        outcomes: list[Outcome] = await self.until(lambda: [e for e in self.events(Outcome) if e.id == response.id])
        assert len(outcomes) == 1
        return outcomes[0]

    async def deliver(self, *arguments: Any, **fields: Any) -> Outcome:
        return await self.outcome(await self.respond(*arguments, **fields))

    async def _feed(self) -> None:
        if batch := list(self.log.read("responses", {0: self._after})):
            self._after = batch[-1].offset
            await self.stage.take(batch)
