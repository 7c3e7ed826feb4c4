"""The fold stage on the real embedded store, with the wall clock in the test's hands."""

from reticent.schemas.codec import decode, to_event
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import Decision
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.log import entry
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import stage as fold
from tests.support.chat import BOT, START


class FoldRig:
    def __init__(self, log):
        self.log, self.now, self.offset = log, START, -1
        self.restart()

    def restart(self):
        self.stage = fold.FoldStage(EmbeddedPartition(self.log.store, "fold"), load_models(), lambda: self.now)

    async def configure(self, cooldown):
        await self.log.configure(Configuration(speech="reported", settings=BOT | {"cooldown.seconds": cooldown}))
        await self.run()

    async def append(self, *events):
        """Messages, unless they say otherwise."""
        known = {"type": "message", "chat": "c", "ts": self.now}
        await self.log.append([entry("events", to_event(known | fields)) for fields in events])

    async def put(self, kind, /, **fields):
        await self.append({"type": kind} | fields)
        await self.run()

    async def say(self, who, text, **fields):
        await self.put("message", **{"id": f"m{self.offset}", "author": {"id": who}, "text": text} | fields)

    async def run(self, seconds=0):
        self.now += seconds
        await self.stage.tick()
        while batch := list(self.log.read("events", {0: self.offset})):
            await self.stage.take(batch)
            self.offset = batch[-1].offset
            await self.stage.tick()

    def read(self, topic, kind):
        return [decode(record.value, kind) for record in self.log.read(topic)]

    @property
    def reasons(self):
        return [decision.reason for decision in self.read("decisions", Decision)]
