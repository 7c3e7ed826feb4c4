"""Three ways to run a connector in a test: its intake alone, its delivery alone, or the whole service."""

import asyncio
import time
from contextlib import asynccontextmanager

from reticent.schemas import overrides
from reticent.schemas.codec import decode, decode_event
from reticent.schemas.events import Outcome
from reticent.schemas.outputs import DeadLetter, Decision, Response, action_id
from reticent.streams.connectors.intake import LogIntake
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.drivers.embedded.store import position
from reticent.streams.log import entry
from reticent.streams.service.wiring import Service
from reticent.streams.settings.file import SettingsFile
from reticent.streams.stages.delivery.stage import DeliveryStage
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import stop
from tests.support.waiting import until


class Rig:
    """One real embedded store, and the task that works on it."""

    def __init__(self, folder):
        self.log, self.task = EmbeddedLog(folder), None

    async def stop(self):
        task, self.task = self.task, None
        if task:
            await stop(task)

    async def close(self):
        await self.stop()
        await self.log.close()

    async def until(self, condition):
        def unless_failed():
            if self.task and self.task.done():
                self.task.result()
            return condition()

        return await until(unless_failed)

    def events(self, *kinds):
        events = (decode_event(stored.value) for stored in self.log.read("events"))
        return [event for event in events if isinstance(event, kinds)]

    async def wait_for(self, number, *kinds):
        await self.until(lambda: len(self.events(*kinds)) >= number)
        return self.events(*kinds)

    def decisions(self):
        return [decode(stored.value, Decision) for stored in self.log.read("decisions")]

    def dead_letters(self):
        return [decode(stored.value, DeadLetter) for stored in self.log.read("dead")]


class Listener(Rig):
    def start(self, connector):
        self.task = asyncio.create_task(connector.listen(LogIntake(self.log, connector.source)))


class Courier(Rig):
    """The delivery stage. `stop` is a crash: it cancels what is under way, and records nothing."""

    def __init__(self, folder, connector, chat):
        super().__init__(folder)
        self.connector, self.chat, self.pause = connector, chat, PauseSwitch()
        self.partition = EmbeddedPartition(self.log.store, "delivery")

    async def start(self, **options):
        self.stage = DeliveryStage(self.partition, {self.connector.source: self.connector}, self.pause, **options)
        self.task = asyncio.create_task(self.stage.run())
        self._after = position(self.log.store.reader, "delivery") - 1
        await self._feed()

    async def respond(self, message, text="Like this.", *, kind="answer", seconds=60, **fields):
        now, place = time.time(), {"source": self.connector.source, "chat": self.chat}
        action = {"id": action_id(fields.get("chat", self.chat), message, kind), "kind": kind, "text": text}
        fields = place | action | {"message": message, "reply_to": message, "ts": now} | fields
        await self.log.append([entry("responses", response := Response(deadline=now + seconds, **fields))])
        if self.task:
            await self._feed()
        return response

    async def outcome(self, response):
        [outcome] = await self.until(lambda: [event for event in self.events(Outcome) if event.id == response.id])
        return outcome

    async def deliver(self, *arguments, **fields):
        return await self.outcome(await self.respond(*arguments, **fields))

    async def _feed(self):
        if batch := list(self.log.read("responses", {0: self._after})):
            self._after = batch[-1].offset
            await self.stage.take(batch)


@asynccontextmanager
async def running_bot(folder, monkeypatch, llm, *venues, settings=None, deployment=None):
    """The whole service on these platforms, once it hears all of them."""
    deployment = {"storage.path": str(folder), "metrics.port": 0} | (deployment or {})
    deployment |= {"llm.base_url": llm.base_url, "llm.model": "fake"}
    for venue in venues:
        monkeypatch.setenv(venue.variable, venue.token)
        deployment |= venue.settings
    rig = Rig(folder)
    rig.task = asyncio.create_task(Service(SettingsFile(overrides.deployment(deployment), settings or {}, {})).run())
    try:
        await rig.until(lambda: all(venue.is_listening() for venue in venues))
        yield rig
    finally:
        await rig.close()
