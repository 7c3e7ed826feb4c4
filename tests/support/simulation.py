"""The real stages on the real embedded store, in virtual time, with a crash possible at every step.

A step is the moment just before or just after anything that the outside can see: a write to the store, an LLM call, a
call to the platform. After a crash, nothing that the dead process still attempts has any effect. The platform and the
LLM are objects in this process, and only the seed decides how long each thing takes.
"""

import asyncio
import random
import selectors
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from unittest.mock import patch

from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.events import Author, Message
from reticent.streams.connectors.base import Limits, Rate
from reticent.streams.connectors.intake import LogIntake
from reticent.streams.drivers.embedded import EmbeddedDriver
from reticent.streams.reply.replier import Replier
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.delivery.stage import DeliveryStage
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.stages.llm import LlmStage
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import together

START = 1_767_225_600.0
SOURCE = "simulated:bot"
RUN_SECONDS = 45
SETTINGS = SettingsFile(Deployment(), {"cooldown.seconds": 4}, {})
SCRIPT = (  # the second, the chat, the author and the text
    (0.0, "a", "Ada", "Johnny, how do I restart the service?"),
    (0.5, "b", "Cy", "my passphrase is swordfish"),
    (1.0, "a", "Bo", "Johnny, which port does it listen on?"),
    (2.0, "b", "Cy", "/forget"),
    (3.0, "c", "Di", "Johnny, thanks!"),
)


class Crash(Exception):
    pass


class _Clock(selectors.DefaultSelector):
    """Where the event loop would sleep, time jumps."""

    elapsed = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and nothing will wake them"
        self.elapsed += timeout + 1e-6
        return []


class _Inline(Executor):
    def submit(self, job):
        future = Future()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return future


class World:
    """All that outlives a crash. It plays the platform and the LLM, and keeps its own record of them."""

    source = SOURCE
    limits = Limits(100, overall=Rate(30, 1), chat=Rate(1, 1))

    def __init__(self, folder, seed, crashes=(), partition=lambda held: held):
        self.folder, self.steps, self.posts, self.reactions = folder, [], [], set()
        self._crashes, self._wrap = set(crashes), partition
        self._random, self._clock = random.Random(seed), _Clock()
        self._dead = False
        self.messages = [
            Message(source=SOURCE, chat=chat, id=str(n), ts=START + second, author=Author(name, name), text=text)
            for n, (second, chat, name, text) in enumerate(SCRIPT)
        ]
        self._unconfirmed = list(self.messages)

    def run(self):
        with ExitStack() as stack:
            for name, value in {
                "time.time": self._now,
                "time.monotonic": lambda: self._clock.elapsed,
                "reticent.streams.drivers.embedded.store.ThreadPoolExecutor": lambda *_: _Inline(),
                "reticent.streams.drivers.embedded.driver.POLL_SECONDS": 10,
            }.items():
                stack.enter_context(patch(name, value))
            runner = stack.enter_context(asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(self._clock)))
            while not runner.run(self._live_once()):
                self._clock.elapsed += self._random.uniform(0, 2)
        return self

    async def _live_once(self):
        """True if the process got to the end."""
        self._dead = False
        driver, pause, models = EmbeddedDriver(self.folder), PauseSwitch(), load_models()
        await driver.log.store.run(lambda db: db.execute("PRAGMA synchronous = OFF"))  # the system itself stays up
        log = _Stepping(driver.log, self, "log", ("append", "configure", "note"))

        def held(role, partition):
            return self._wrap(_Stepping(partition, self, role, ("commit", "forget")))

        stages = {
            "fold": lambda partition: FoldStage(held("fold", partition), models, self._now),
            "llm": lambda partition: LlmStage(held("llm", partition), Replier(self, Llm()), pause, {}),
            "delivery": lambda partition: DeliveryStage(held("delivery", partition), {SOURCE: self}, pause),
        }
        identity = {SOURCE: {"bot.id": "bot", "bot.names": ["Johnny"]}}
        try:
            await configuration.start_with(log, SETTINGS, models.version, identity)
            async with asyncio.timeout(RUN_SECONDS):
                await together([driver.run(stages), self._listen(LogIntake(log, clock=self._now))])
        except (TimeoutError, Crash):
            return not self._dead
        finally:
            await driver.log.close()

    def _now(self):
        return START + self._clock.elapsed

    async def around(self, name, act):
        self._step(f"before {name}")
        result = await act()
        await asyncio.sleep(self._random.uniform(0, 0.2))
        self._step(f"after {name}")
        return result

    def _step(self, name):
        if not self._dead:
            self.steps.append(name)
            self._dead = len(self.steps) - 1 in self._crashes
        if self._dead:
            raise Crash

    async def _listen(self, intake):
        while self._unconfirmed:
            await asyncio.sleep(self._unconfirmed[0].ts - self._now())
            await intake.submit(self._unconfirmed[:1])
            del self._unconfirmed[0]

    async def write(self, request):
        async def write():
            await request.meter.before_call()
            await asyncio.sleep(self._random.uniform(0.5, 2))
            # Never the same twice, and long enough for two parts.
            return "\n\n".join(f"Try {self._random.getrandbits(256):x}." for _ in range(2))

        return await self.around("llm call", write)

    async def post(self, request, part, _reply_to):
        async def accept():
            self.posts.append((request.id, part.key, part.text))
            return f"sent{len(self.posts)}"

        return await self.around("post", accept)

    async def react(self, request, _part):
        async def accept():
            self.reactions.add(request.id)

        await self.around("reaction", accept)


class _Stepping:
    """The object itself, with steps around the named methods."""

    def __init__(self, inner, world, name, methods):
        self._inner, self._world, self._name, self._methods = inner, world, name, methods

    def __getattr__(self, attribute):
        found = getattr(self._inner, attribute)
        if attribute not in self._methods:
            return found
        return lambda *arguments: self._world.around(f"{self._name} {attribute}", lambda: found(*arguments))
