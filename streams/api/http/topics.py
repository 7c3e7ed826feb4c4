"""Follows the topics that callers wait for: the receipts of their events, and all that comes later."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import Raw

from reticent.processors.erasure import current
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import ChatEvent
from reticent.schemas.fields import source_of
from reticent.schemas.outputs import Prompt, Receipt, Response
from reticent.streams.api.http.bodies import Page
from reticent.streams.log import Log, Stored, Topic, entry
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.stages.erasures import Erasures
from reticent.streams.tasks import results

Offsets = dict[int, int]  # the last one read in each partition

STREAMED: tuple[Topic, ...] = ("decisions", "prompts", "responses")
CURSOR_PATTERN = r"^(now|v1(_[0-9]{1,18}(\.[0-9]{1,18})*){3})$"
PAGE_RECORDS = 1000
PAGE_BYTES = 4 * 1024 * 1024
PAGES_AT_ONCE = 4  # hundreds of callers may ask for a full page together
RECEIPT_POLL_SECONDS = 0.004
STREAM_POLL_SECONDS = 0.05

logger = logging.getLogger(__name__)


async def read_new(log: Log, topic: Topic, after: Offsets) -> list[Stored]:
    """A bounded page of what follows `after`, which is moved past it."""
    ends = await log.ends(topic)
    if not _has_new(ends, after):
        return []
    page, complete = await asyncio.to_thread(_page, log.read(topic, dict(after)))
    # On Kafka, offsets that hold no record lie between the last one and the end.
    reached = [(stored.partition, stored.offset) for stored in page] + (list(ends.items()) if complete else [])
    for number, offset in reached:
        after[number] = max(offset, after.get(number, -1))
    return page


def _page(records: Iterator[Stored]) -> tuple[list[Stored], bool]:
    page, size = [], 0
    for stored in records:
        page.append(stored)
        if len(page) >= PAGE_RECORDS or (size := size + len(stored.value)) >= PAGE_BYTES:
            return page, False
    return page, True


class Receipts:
    """One reader of the receipts serves all requests."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._waiting: dict[str, set[asyncio.Future[Receipt]]] = {}
        self._following, self._wanted = asyncio.Event(), asyncio.Event()

    async def exchange(self, events: Sequence[ChatEvent]) -> list[Receipt]:
        """Store the events, and wait until the fold has committed what came of each."""
        await self._following.wait()
        futures = [asyncio.get_running_loop().create_future() for _ in events]
        for event, future in zip(events, futures, strict=True):
            self._waiting.setdefault(event.receipt, set()).add(future)
        try:
            await self._log.append([entry("events", event) for event in events])
            self._wanted.set()
            return [await future for future in futures]
        finally:
            for event, future in zip(events, futures, strict=True):
                self._waiting[event.receipt].remove(future)
                if not self._waiting[event.receipt]:
                    del self._waiting[event.receipt]

    async def follow(self) -> None:
        """Until cancelled."""
        after: Offsets | None = None
        while True:
            try:
                after = after or await self._log.ends("receipts")
                self._following.set()
                page = await read_new(self._log, "receipts", after)
            except ReticentError as error:
                logger.warning("HTTP requests time out while the log cannot be read: %s", error)
                await asyncio.sleep(1)
                continue
            for stored in page:
                self._hand_over(stored)
            if not page:
                await self._rest()

    def _hand_over(self, stored: Stored) -> None:
        with suppress(BadRecord):  # no request of ours waits for what we cannot read
            receipt = decode(stored.value, Receipt)
            for future in self._waiting.get(receipt.id, ()):
                if not future.done():
                    future.set_result(receipt)

    async def _rest(self) -> None:
        """While idle it still keeps up with the receipts of other processes."""
        if not self._waiting:
            self._wanted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), 1)
        await asyncio.sleep(RECEIPT_POLL_SECONDS)


class Pages:
    """The stream of later records. The caller's cursor is the only state."""

    def __init__(self, log: Log, erasures: Erasures, gatherer: Gatherer) -> None:
        self._log, self._erasures, self._gatherer = log, erasures, gatherer
        self._has_readers = asyncio.Event()
        self._building = asyncio.Semaphore(PAGES_AT_ONCE)

    async def prepare(self) -> None:
        """A caller may read any chat's prompts. So from the first read on, this process follows every partition."""
        await self._has_readers.wait()
        await self._gatherer.prepare(await self._log.ends("events"))

    async def next(self, cursor: str, source: str | None, wait_seconds: float) -> Page:
        """The records after the cursor, as soon as there are any."""
        self._has_readers.set()
        after = {topic: await self._log.ends(topic) for topic in STREAMED} if cursor == "now" else _offsets(cursor)
        deadline = asyncio.get_running_loop().time() + wait_seconds
        while True:
            found, moved = await self._read(after, source)
            if any(found) or asyncio.get_running_loop().time() >= deadline:
                return Page(found[0], found[1], found[2], _cursor(after))
            await asyncio.sleep(0 if moved else STREAM_POLL_SECONDS)

    async def _read(self, after: dict[Topic, Offsets], source: str | None) -> tuple[list[list[Raw]], bool]:
        """Each topic's new records of that source, and whether any source had some."""
        if not any([_has_new(await self._log.ends(topic), after[topic]) for topic in STREAMED]):
            return [[] for _ in STREAMED], False
        async with self._building:
            pages = [await read_new(self._log, topic, after[topic]) for topic in STREAMED]
        decisions, prompts, responses = (
            [stored for stored in page if source in (None, source_of(stored.key))] for page in pages
        )
        await self._erasures.catch_up()
        prompts = await results(map(self._gathered, prompts))
        await self._erasures.catch_up()
        return [
            [Raw(value) for stored in page if (value := self._current(topic, stored))]
            for topic, page in zip(STREAMED, (decisions, prompts, responses), strict=True)
        ], any(pages)

    async def _gathered(self, stored: Stored) -> Stored:
        """A prompt past its deadline is only history, and stays as the fold wrote it."""
        with suppress(BadRecord):
            prompt = current(decode(stored.value, Prompt), self._erasures.of(stored.key))
            if prompt.deadline > time.time():
                return stored._replace(value=encode((await self._gatherer.gather(prompt)).prompt))
        return stored

    def _current(self, topic: Topic, stored: Stored) -> bytes | None:
        """The record without what has been erased since, which a Kafka topic still holds. None if nothing is left."""
        if topic == "prompts" and b'"kind":"lookup"' in stored.value:  # the LLM stage serves it, and no caller
            return None
        if topic == "decisions" or not (erasures := self._erasures.of(stored.key)):
            return stored.value
        with suppress(BadRecord):
            if topic == "prompts":
                prompt = current(decode(stored.value, Prompt), erasures)
                return None if prompt.erased else encode(prompt)
            return None if current(decode(stored.value, Response), erasures).erased else stored.value
        return None


def _has_new(ends: Offsets, after: Offsets) -> bool:
    return any(end > after.get(number, -1) for number, end in ends.items())


def _cursor(after: Mapping[Topic, Offsets]) -> str:
    nexts = ([after[topic].get(n, -1) + 1 for n in range(max(after[topic], default=0) + 1)] for topic in STREAMED)
    return "_".join(["v1", *(".".join(map(str, offsets)) for offsets in nexts)])


def _offsets(cursor: str) -> dict[Topic, Offsets]:
    parts = cursor.split("_")[1:] or ["0"] * len(STREAMED)
    return {
        topic: {number: int(offset) - 1 for number, offset in enumerate(part.split("."))}
        for topic, part in zip(STREAMED, parts, strict=True)
    }
