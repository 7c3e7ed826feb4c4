"""One simulated run: the process, and all that outlives it.

A step is the moment just before or just after anything that the outside can see: a write to the store, an LLM call, a
call to a tool or the platform. The process may crash at any step, and nothing that it attempts after that has an
effect. The platform, the tool and the LLM are objects in this process, and keep their own record.
"""

import asyncio
import random
from collections import Counter
from contextlib import ExitStack, suppress
from typing import NamedTuple
from unittest.mock import patch

from reticent.schemas.deployment import Deployment, Llm
from reticent.streams.connectors.base import Limits, MaybeSent, NotSent, Rate
from reticent.streams.connectors.intake import LogIntake
from reticent.streams.drivers.embedded import EmbeddedDriver
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.reply.replier import Replier
from reticent.streams.reply.tools.tool import Tool, ToolResult
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.delivery.stage import DeliveryStage
from reticent.streams.stages.erasures import Erasures
from reticent.streams.stages.fold.deltas import MAX_DELTAS
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.stages.llm import LlmStage
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import stop, together
from tests.support.simulation.script import SHORT, SOURCE, START, TRACER, generated
from tests.support.simulation.virtual_time import Clock, InlineExecutor, ShuffledLoop

SETTINGS = SettingsFile(Deployment(), {"cooldown.seconds": 4, "pending.max_seconds": 60}, {})
FAULTY_SECONDS = 20  # past the script's end. Then the faults stop, and all work must finish
LAST_SECOND = 3600


class Conditions(NamedTuple):
    script: list = SHORT
    cached_chats: int = 1000
    commit_seconds: float = 0.2  # at most
    crash_rate: float = 0.0  # for each step
    fault_rate: float = 0.0  # for each chance of another fault
    crash_steps: tuple = ()
    max_deltas: int = 3  # few, so that a short script has whole states among its deltas

    @classmethod
    def of(cls, seed):
        rng = random.Random(f"conditions {seed}")
        sizes, waits, rates = [0, 1, 2, 1000], [0.01, 0.3, 1.5], [0.01, 0.04, 0.08]
        drawn = cls(generated(seed), rng.choice(sizes), rng.choice(waits), rng.choice(rates), rng.choice(rates))
        return drawn._replace(max_deltas=rng.choice([1, 3, MAX_DELTAS]))


class Crash(Exception):
    pass


class World:
    """`partition` and `fold_stage` let a test put a broken part in."""

    source = SOURCE
    limits = Limits(100, overall=Rate(30, 1), chat=Rate(1, 1))

    def __init__(self, folder, seed, conditions=None, partition=lambda sound: sound, fold_stage=FoldStage):
        self.folder, self.conditions = folder, conditions or Conditions.of(seed)
        self._wrap, self._fold_stage = partition, fold_stage
        self._random, self._clock = random.Random(seed), Clock()
        self._unconfirmed = list(self.conditions.script)
        self._dead = False
        self.steps, self.faults = [], Counter()
        self.posts, self.reactions, self.effects = [], set(), []
        self.folded = {}  # each event as the fold read it, by offset, since an erasure changes the log
        self.history = []  # the prompts that the LLM got and the entries that were committed, in order

    def run(self):
        with ExitStack() as stack:
            for name, value in {
                "time.time": self.now,
                "time.monotonic": lambda: self._clock.elapsed,
                "reticent.streams.drivers.embedded.store.ThreadPoolExecutor": lambda *_: InlineExecutor(),
                "reticent.streams.drivers.embedded.driver.POLL_SECONDS": 10,
                "reticent.streams.stages.fold.stage.HOT_CHATS": self.conditions.cached_chats,
                "reticent.streams.stages.fold.deltas.MAX_DELTAS": self.conditions.max_deltas,
            }.items():
                stack.enter_context(patch(name, value))
            while True:
                with asyncio.Runner(loop_factory=lambda: ShuffledLoop(self._clock, self._random)) as runner:
                    runner.get_loop().set_exception_handler(self._unless_crashed)
                    if runner.run(self._live_once()):
                        return self
                self._clock.elapsed += self._random.uniform(0, 2)

    def now(self):
        return START + self._clock.elapsed

    def _unless_crashed(self, loop, context):
        if not self._dead:
            loop.default_exception_handler(context)

    # The process

    async def _live_once(self):
        """True if all work is done."""
        self._dead = False
        driver, pause, models = EmbeddedDriver(self.folder), PauseSwitch(), load_models()
        await driver.log.store.run(lambda db: db.execute("PRAGMA synchronous = OFF"))  # the system itself stays up
        log, identity = _Log(driver.log, self), {SOURCE: {"bot.id": "bot", "bot.names": ["Johnny"]}}
        try:
            with suppress(Crash):
                await configuration.start_with(log, SETTINGS, models.version, identity)
                work = together([driver.run(self._stages(log, models, pause)), self._listen(log), self._operate(pause)])
                tasks = [asyncio.create_task(work), asyncio.create_task(self._until_stopped(driver))]
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                await stop(*tasks)
                return tasks[1].result()
        finally:
            self._dead = True
            await driver.log.close()

    def _stages(self, log, models, pause):
        erasures = Erasures(log)

        def own(role, partition):
            return self._wrap(_Partition(partition, self, role))

        return {
            "fold": lambda partition: _Recorded(self._fold_stage(own("fold", partition), models, self.now), self),
            "llm": lambda partition: LlmStage(
                own("llm", partition), Replier(self, Llm(), servers=self), pause, {}, erasures=erasures
            ),
            "delivery": lambda partition: DeliveryStage(
                own("delivery", partition), {SOURCE: self}, pause, erasures=erasures
            ),
        }

    async def _until_stopped(self, driver):
        """False for a SIGTERM before the end."""
        idle = 0
        while idle < 3:
            await asyncio.sleep(1)
            assert self._clock.elapsed < LAST_SECOND, "the work never ends"
            if self._strikes("SIGTERM"):
                return False
            waiting = driver.log.store.query("SELECT 1 FROM stage_rows WHERE key GLOB 'wake:*'")
            idle = 0 if self._unconfirmed or waiting or any(driver.lag().values()) else idle + 1
        return True

    async def _operate(self, pause):
        while True:
            await asyncio.sleep(2)
            if self._strikes("pause"):
                pause.set(True)
                await asyncio.sleep(self._random.uniform(0, 15))
                pause.set(False)

    # Faults

    def _strikes(self, fault, rate=None):
        rate = self.conditions.fault_rate if rate is None else rate
        faulty = not self._dead and (self._unconfirmed or self.now() < self.conditions.script[-1].ts + FAULTY_SECONDS)
        if strikes := faulty and self._random.random() < rate:
            self.faults[fault] += 1
        return strikes

    def _step(self, name):
        if not self._dead:
            self.steps.append(name)
            chosen = len(self.steps) - 1 in self.conditions.crash_steps
            self._dead = chosen or self._strikes("crash", self.conditions.crash_rate)
        if self._dead:
            raise Crash

    async def around(self, name, act, seconds=0.2):
        """The act takes effect at some moment within the seconds that it takes."""
        await asyncio.sleep(self._random.uniform(0, seconds / 2))
        self._step(f"before {name}")
        result = await act()
        await asyncio.sleep(self._random.uniform(0, seconds / 2))
        self._step(f"after {name}")
        return result

    # The platform

    async def _listen(self, log):
        intake = LogIntake(log, clock=self.now)
        while self._unconfirmed:
            await asyncio.sleep(self._unconfirmed[0].ts - self.now())
            batch = self._unconfirmed[:1] + [event for event in self._unconfirmed[1:4] if event.ts <= self.now()]
            await intake.submit(batch)
            if not self._strikes("redelivery"):
                del self._unconfirmed[: len(batch)]

    async def post(self, request, part, _reply_to):
        async def accept():
            if self._strikes("send refused"):
                raise NotSent("rate_limited", 1)
            if self._strikes("send lost"):
                raise MaybeSent("timeout")
            self.posts.append((request.id, part.key, part.text))
            if self._strikes("confirmation lost"):
                raise MaybeSent("timeout")
            return f"sent{len(self.posts)}"

        return await self.around("post", accept)

    async def react(self, request, _part):
        async def accept():
            self.reactions.add(request.id)

        await self.around("reaction", accept)

    # The LLM

    async def write(self, request):
        async def write():
            await request.meter.before_call()
            self.history.append(request.prompt)
            await asyncio.sleep(self._random.uniform(0.5, 2))
            if self._strikes("LLM failure"):
                raise LlmFailed("server_error")
            # It repeats something that it was shown, is never the same twice, and is long enough for two parts.
            shown = self._random.choice(TRACER.findall(request.prompt.user) or ["it"])
            return "\n\n".join(f"Try {shown} {self._random.getrandbits(224):x}." for _ in range(2))

        asked = request.prompt.material.asked[0].text
        if "order" in asked or "remind" in asked:
            await self.around("llm call", write)
            words = f"{TRACER.search(asked)[0]}, wording {self._random.getrandbits(32)}"
            if "order" in asked:
                await request.tools.call("order", {"prompt": request.prompt.id, "what": words})
            else:
                await request.tools.call("set_reminder", {"when": f"{self._random.randint(3, 9)}s", "text": words})
        return await self.around("llm call", write)

    # An MCP server, with one tool that has an effect

    async def tools(self, _abilities):
        async def order(arguments):
            if self._strikes("tool call lost"):
                return ToolResult("unknown")
            self.effects.append(arguments["prompt"])
            return ToolResult("unknown" if self._strikes("tool result lost") else "done")

        return [Tool("order", "", {}, lambda arguments: self.around("tool call", lambda: order(arguments)), True)]


class _Proxy:
    def __init__(self, inner, world):
        self._inner, self._world = inner, world

    def __getattr__(self, name):
        return getattr(self._inner, name)


class _Recorded(_Proxy):
    async def take(self, batch):
        self._world.folded.update((stored.offset, stored.value) for stored in batch)
        await self._inner.take(batch)


class _Log(_Proxy):
    def __getattr__(self, name):
        found = getattr(self._inner, name)
        if name not in ("append", "configure", "note"):
            return found
        return lambda *arguments: self._world.around(f"log {name}", lambda: found(*arguments))


class _Partition(_Proxy):
    """The embedded partition with what Kafka's adds: commits that take long, and a table that obeys `cache`."""

    def __init__(self, inner, world, role):
        super().__init__(inner, world)
        self._role, self._cached, self._last = role, {}, None

    def get(self, key):
        return self._cached[key] if key in self._cached else self._inner.get(key)

    def cache(self, rows):
        self._cached.update(rows)

    async def commit(self, entries, rows, *rest):
        async def apply():
            await self._inner.commit(entries, rows, *rest)
            self._world.history += entries
            for key in rows:
                self._cached.pop(key, None)

        async def in_turn(previous):
            if previous:
                await previous
            await self._world.around(f"{self._role} commit", apply, self._world.conditions.commit_seconds)

        # Commits apply in the order of their calls, also when a caller is cancelled.
        self._last = asyncio.create_task(in_turn(self._last))
        await asyncio.shield(self._last)
