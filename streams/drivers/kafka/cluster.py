"""One process's view of its deployment on the brokers: which topics exist, whether they are sound, and the notes."""

import asyncio
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import TypeVar

from kafka.admin import KafkaAdminClient
from kafka.errors import KafkaError
from msgspec.structs import replace

from reticent.schemas.codec import decode
from reticent.schemas.deployment import Kafka
from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.kafka import topics
from reticent.streams.drivers.kafka.connection import connect, explained, is_transient
from reticent.streams.drivers.kafka.layout import (
    COUNT_NOTE,
    LAYOUT_NOTE,
    UNRECORDED,
    Fault,
    Inspection,
    Layout,
    refusal,
)
from reticent.streams.drivers.kafka.reader import Reader
from reticent.streams.drivers.kafka.routing import key_text
from reticent.streams.drivers.kafka.topics import (
    NOTES,
    POLICIES,
    STATUSES,
    Found,
    WrongTopics,
    full_name,
    partition_count,
)
from reticent.streams.log import INPUT_OF, Role

T = TypeVar("T")

ANSWER_MS = 2000  # for one try, so that a stop is prompt while the brokers are away
RETRY_SECONDS = 0.2
OPEN_SECONDS = 45.0  # how long opening waits for partitions to get leaders
STATUS_TOPIC_TRIES = 25
RECHECK_SECONDS = 1.0  # a broker may lag behind the others, and another worker may be creating the topics


class NoTopics(WrongTopics):
    """There is no deployment under this prefix yet."""


class Cluster:
    def __init__(self, settings: Kafka, *, create: bool) -> None:
        self.settings = settings
        self.found: dict[str, Found] = {}
        self.faults: list[Fault] = []
        self.recorded: Layout | None = None
        self._assumed = UNRECORDED  # stands in while none is recorded
        self._notes: dict[str, bytes] = {}
        self._notes_end = 0
        self._lock = threading.Lock()  # the reader serves one thread at a time
        with ExitStack() as clients:
            self.admin = connect(KafkaAdminClient, settings)
            clients.callback(self.admin.close)
            self._reader = Reader(settings, ANSWER_MS)
            clients.callback(self._reader.close)
            self.largest_value = _until(time.monotonic() + OPEN_SECONDS, lambda: self._open(settings, create))
            self._clients = clients.pop_all()

    def _open(self, wanted: Kafka, create: bool) -> int:
        roles = INPUT_OF if create else ()
        if faults := self._load(roles):
            time.sleep(RECHECK_SECONDS)
            faults = self._load(roles)
        if not self.found and not create:
            raise NoTopics(f"Kafka has no {wanted.prefix}.* topics; `reticent run` or `import` makes them")
        self.faults = faults
        if faults and create:  # otherwise a damaged deployment opens, so that it can be exported, moved and repaired
            raise refusal(self.settings, faults)
        if create or not self._assumed.ids:
            self._check_count(wanted)
        if all(fault.kind == "grown" for fault in faults) and (new := POLICIES.keys() - self.found.keys()):
            topics.create(self.admin, self.settings, new)
            self._await_topics(new)
        configs = topics.configs_of(self.admin, wanted, self.found)
        if create:
            topics.check_configs(wanted, configs)
        return topics.largest_value(configs)

    def _load(self, roles: Collection[Role]) -> list[Fault]:
        """Read what the deployment has recorded about its topics, and compare them with it."""
        self.found = topics.describe(self.admin, self.settings)
        notes = self._catch_up() if NOTES in self.found else {}
        if COUNT_NOTE in notes:
            self.settings = replace(self.settings, partitions=decode(notes[COUNT_NOTE], dict[str, int])["partitions"])
        self.recorded = decode(notes[LAYOUT_NOTE], Layout) if LAYOUT_NOTE in notes else None
        if not self.recorded and COUNT_NOTE not in notes:
            lost = Fault(NOTES, "recreated" if NOTES in self.found else "missing")
            self._assumed = replace(UNRECORDED, repairing=[lost]) if self._inspection().was_used() else Layout({})
        else:
            self._assumed = UNRECORDED
        return self._inspection().faults(self.recorded or self._assumed, roles)

    def _check_count(self, wanted: Kafka) -> None:
        for topic in filter(self.found.get, POLICIES):
            if (count := self.found[topic].partitions) != (expected := partition_count(wanted, topic)):
                raise WrongTopics(
                    f"{full_name(wanted, topic)} has {count} partitions where {expected} are expected. Keep "
                    "kafka.partitions as it was; `reticent move` copies a deployment to a new kafka.prefix with more"
                )

    def _inspection(self) -> Inspection:
        return Inspection(self.settings, self.admin, self._reader, self.found)

    def require(self, wanted: Collection[str]) -> None:
        """Raise for a topic that is not there, since a client would wait for it for ever."""
        for topic in wanted:
            if not self._has(topic):
                known = [fault for fault in self.faults if fault.topic == topic]
                raise refusal(self.settings, known or [Fault(topic, "missing")])

    async def inspect(self, roles: Collection[Role] = INPUT_OF) -> list[Fault]:
        """What is wrong with the topics now, and with the positions of these roles."""

        def compare() -> list[Fault]:
            self.found = topics.describe(self.admin, self.settings)
            self.faults = self._inspection().faults(self.recorded or self._assumed, roles)
            return self.faults

        if not await self._ask(compare):
            return []
        await asyncio.sleep(RECHECK_SECONDS)
        return await self._ask(compare)

    async def verify(self, roles: Collection[Role] = INPUT_OF, tolerate: Collection[str] = ()) -> None:
        """Raise for any fault but those of the kinds to `tolerate`."""
        if faults := [fault for fault in await self.inspect(roles) if fault.kind not in tolerate]:
            raise refusal(self.settings, faults)

    async def verify_for_run(self, wanted: Kafka) -> None:
        """Raise whatever a worker with these settings would raise at its start."""
        await self.verify()
        self._check_count(wanted)
        topics.check_configs(wanted, await self._ask(lambda: topics.configs_of(self.admin, wanted, self.found)))

    async def current_layout(self, recorded: Layout | None) -> Layout:
        return await self._ask(lambda: self._inspection().current_layout(recorded))

    async def recreate(self, lost: Collection[str]) -> None:
        """Create those of these topics that are missing, and give the others their partitions and policies."""

        def work() -> None:
            for topic in self.found.keys() & lost:
                topics.conform(self.admin, self.settings, topic, self.found[topic])
            if missing := set(lost) - self.found.keys():
                topics.create(self.admin, self.settings, missing)
            self._await_topics(lost)

        await self._ask(work)

    def _await_topics(self, wanted: Collection[str]) -> None:
        """Brokers learn of new topics and partitions a moment after they were made."""
        while not all(map(self._has, wanted)):
            time.sleep(RETRY_SECONDS / 4)
            self.found = topics.describe(self.admin, self.settings)

    def _has(self, topic: str) -> bool:
        return topic in self.found and self.found[topic].partitions >= partition_count(self.settings, topic)

    async def status_topic(self) -> str:
        return await self._ask(lambda: topics.status_topic(self.admin, self.settings))

    async def create_status_topic(self) -> None:
        """From now on, the fold writes to it."""
        if not await self.status_topic():
            await self._ask(lambda: topics.create(self.admin, self.settings, [STATUSES]))
        for _ in range(STATUS_TOPIC_TRIES):
            if await self.status_topic():
                return
            await asyncio.sleep(RETRY_SECONDS)
        name, count = full_name(self.settings, STATUSES), self.settings.partitions
        raise WrongTopics(f"{name} needs {count} partitions. Delete it, and it is made and filled again")

    async def refuse_workers(self) -> None:
        """Raise unless every role's consumer group is empty. A killed worker stays a member until its session ends."""

        def busy() -> list[str]:
            known = {group["group_id"] for group in self.admin.list_groups()}
            ours = [name for role in INPUT_OF if (name := full_name(self.settings, role)) in known]
            return [name for name in ours if self.admin.describe_groups([name])[name]["members"]]

        deadline = time.monotonic() + self.settings.session_seconds + 2
        while groups := await self._ask(busy):
            if time.monotonic() > deadline:
                raise ReticentError(f"workers are running in {', '.join(groups)}; stop them all first")
            await asyncio.sleep(RETRY_SECONDS)

    async def ends(self, topic: str) -> list[int]:
        return await self._ask(lambda: self._reader.ends(topic, self.settings.partitions), [topic])

    async def starts(self, topic: str) -> list[int]:
        spans = await self._ask(lambda: self._reader.spans(topic, self.settings.partitions), [topic])
        return [span.start for span in spans]

    async def notes(self) -> dict[str, bytes]:
        return await self._ask(self._catch_up, [NOTES])

    def _catch_up(self) -> dict[str, bytes]:
        [end] = self._reader.ends(NOTES, 1)
        for record in self._reader.records(NOTES, {0: range(self._notes_end, end)}):
            if record.value is None:
                self._notes.pop(key_text(record.key), None)
            else:
                self._notes[key_text(record.key)] = record.value
            self._notes_end = record.offset + 1
        self._notes_end = end
        return self._notes

    async def _ask(self, question: Callable[[], T], about: Collection[str] = ()) -> T:
        """On a thread, again and again until the brokers answer."""

        def once() -> T:
            with self._lock:
                return question()

        with explained(self.settings):
            while True:
                self.require(about)
                try:
                    return await asyncio.to_thread(once)
                except KafkaError as error:
                    if not is_transient(error):
                        raise
                await asyncio.sleep(RETRY_SECONDS)

    def close(self) -> None:
        with self._lock:
            self._clients.close()


def _until(deadline: float, question: Callable[[], T]) -> T:
    while True:
        try:
            return question()
        except KafkaError as error:
            if not is_transient(error) or time.monotonic() > deadline:
                raise
        time.sleep(RETRY_SECONDS)
