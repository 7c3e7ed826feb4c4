"""Runs the fold stage inside somebody else's program, which takes the place of the LLM worker and of delivery."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from reticent.processors.engine import Models
from reticent.processors.erasure import current
from reticent.processors.erasure.work import Work, without_words
from reticent.processors.reaction import WAITING_SIGN
from reticent.schemas.codec import decode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import AnyChatEvent, Erasure, Message
from reticent.schemas.outputs import Decision, Prompt, Receipt, Response
from reticent.streams.drivers.embedded import EmbeddedDriver
from reticent.streams.drivers.memory import MemoryDriver
from reticent.streams.log import Entry, Partition, Stored, entry
from reticent.streams.reply.gathering import Gatherer, open_gatherer
from reticent.streams.retrieval.archive.follower import open_archives
from reticent.streams.stages.erasures import KEEP_SECONDS, Erasures
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.tasks import stop, together

T = TypeVar("T")

KEPT = 10_000  # prompts, notices and later decisions that the program has not taken, of each
_STORED = ("events", "decisions", "dead", "erasures")  # a later `reticent run` must not take up the program's work

logger = logging.getLogger(__name__)


class Host:
    def __init__(self, folder: Path | None, deployment: Deployment) -> None:
        self._deployment = deployment
        self._driver = EmbeddedDriver(folder) if folder else MemoryDriver(is_followed=deployment.archive.enabled)
        self._gatherer = Gatherer()
        self.log = self._driver.log
        self.prompts: dict[tuple[str, str], Prompt] = {}  # by chat key and message, as are the notices
        self.notices: dict[tuple[str, str], Response] = {}
        self._erasures = Erasures()
        self._ungathered: dict[tuple[str, str], None] = {}
        self._later: deque[Decision] = deque(maxlen=KEPT)
        self._signs: deque[Response] = deque(maxlen=KEPT)
        self._waiting: dict[str, tuple[AnyChatEvent, asyncio.Future[Receipt]]] = {}
        self._lookups: asyncio.Queue[Prompt] = asyncio.Queue()
        self._news = asyncio.Event()
        self._running: asyncio.Task[None] | None = None

    def start(self, models: Models) -> None:
        self._running = asyncio.create_task(self._run(models))
        self._running.add_done_callback(lambda _: self._news.set())

    async def _run(self, models: Models) -> None:
        archives = open_archives(self._deployment, self.log, models.addressing)
        async with open_gatherer(self._deployment, archives) as self._gatherer:
            stages = self._driver.run({"fold": lambda partition: FoldStage(_Observed(partition, self._see), models)})
            following = [archives.run()] if archives else []
            await together([stages, self._gatherer.prepare([0]), self._look_up(), *following])

    async def _look_up(self) -> None:
        while True:
            await self.log.append([entry("events", await self._gatherer.look_up(await self._lookups.get()))])

    async def close(self) -> None:
        try:
            await stop(*filter(None, [self._running]))
        finally:
            await self.log.close()

    async def exchange(self, event: AnyChatEvent) -> Receipt:
        """The receipt holds only the event's own decision. All others are for `next_later`."""
        running = self._require_running()
        answered: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        self._waiting[event.receipt] = event, answered
        try:
            await self.log.append([entry("events", event)])
            either: list[asyncio.Future[Any]] = [answered, running]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[event.receipt]
        if not answered.done():
            self._require_running()
        receipt = answered.result()
        try:
            for decision in receipt.decisions:
                await self._gather(decision)
        except asyncio.CancelledError:  # nobody gets the receipt, and its decision must not be lost
            self._later += receipt.decisions
            self._news.set()
            raise
        return receipt

    def current(self, work: Work) -> Work:
        """A prompt or notice without what has been erased since. One with nothing left is also past its deadline."""
        is_too_old = work.ts < time.time() - KEEP_SECONDS  # to know its erasures
        work = without_words(work) if is_too_old else current(work, self._erasures.of(work.key))
        return replace(work, deadline=work.ts) if work.erased else work

    async def next_later(self) -> Decision | None:
        return await self._next(self._later)

    async def next_sign(self) -> Response | None:
        return await self._next(self._signs)

    async def _next(self, queue: deque[T]) -> T | None:
        """None once it is closed."""
        while not queue:
            if self._running and self._running.cancelled():
                return None
            self._require_running()
            self._news.clear()
            await self._news.wait()
        first = queue[0]
        if isinstance(first, Decision):  # it stays in the queue meanwhile, as the wait may be cancelled
            await self._gather(first)
        return queue.popleft() if queue and queue[0] is first else await self._next(queue)

    async def _gather(self, decision: Decision) -> None:
        """Complete an answer's prompt before the program learns of it."""
        name = decision.key, decision.message
        if name in self._ungathered and (prompt := self.prompts.get(name)):
            gathered = await self._gatherer.gather(self.current(prompt))
            if self.prompts.get(name) is prompt:
                self.prompts[name] = gathered.prompt
                self._ungathered.pop(name, None)

    def _require_running(self) -> asyncio.Task[None]:
        running = self._running
        if running and not running.done():
            return running
        raise (running and not running.cancelled() and running.exception()) or ReticentError("Reticent is closed")

    def _see(self, entries: Sequence[Entry]) -> None:
        decisions = [decode(value, Decision) for topic, _, value in entries if topic == "decisions"]
        with_emoji = {(decision.key, decision.reply_to) for decision in decisions if decision.emoji}
        for topic, key, value in entries:
            if topic == "prompts":
                prompt = decode(value, Prompt)
                if prompt.kind == "lookup":
                    self._lookups.put_nowait(prompt)
                    continue
                _keep(self.prompts, (key, prompt.message), prompt)
                _keep(self._ungathered, (key, prompt.message), None)
                decisions += filter(None, [prompt.late_call])
            elif topic == "responses":
                response = decode(value, Response)
                if response.kind == "notice":
                    _keep(self.notices, (key, response.message), response)
                elif response.text == WAITING_SIGN and (key, response.reply_to) not in with_emoji:
                    self._signs.append(response)
            elif topic == "erasures":
                self._erasures.add(decode(value, Erasure))
            elif topic == "receipts" and (receipt := decode(value, Receipt)).id in self._waiting:
                event, answered = self._waiting[receipt.id]
                own = [d for d in receipt.decisions if isinstance(event, Message) and d.message == event.id][:1]
                for decision in own:
                    decisions.remove(decision)
                answered.set_result(replace(receipt, decisions=tuple(own)))
        if len(self._later) + len(decisions) > KEPT:
            logger.warning("Later decisions are being dropped, since nothing reads `later()`")
        self._later += decisions
        self._news.set()


def _keep(kept: dict[tuple[str, str], T], name: tuple[str, str], value: T) -> None:
    kept[name] = value
    if len(kept) > KEPT:
        del kept[next(iter(kept))]


class _Observed:
    """A partition that shows what the fold puts out, once that is committed."""

    def __init__(self, partition: Partition, see: Callable[[Sequence[Entry]], None]) -> None:
        self._partition, self._see = partition, see
        self.number, self.count, self.lease_seconds = partition.number, partition.count, partition.lease_seconds
        self.get, self.scan, self.cache = partition.get, partition.scan, partition.cache

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        # A receipt here is never asked for twice, so the stage's copies of them need not be kept.
        rows = {name: value for name, value in rows.items() if not name.startswith("receipt:")}
        await self._partition.commit([item for item in entries if item.topic in _STORED], rows, position, snapshots)
        self._see(entries)
