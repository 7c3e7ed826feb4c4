"""Brings a stopped Kafka deployment back after topics were deleted, recreated or truncated.

A lost table is worked out from what the other topics show to have happened. Where they cannot tell whether something
was done, it counts as done: a duplicate costs more than a miss. Until the last step the layout says that a repair is
under way, so one that breaks off is simply run again.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reticent.schemas.codec import decode, decode_event, encode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Configuration, Erasure, Insight, Message, Outcome
from reticent.schemas.outputs import Decision, Response
from reticent.streams.drivers.kafka.changelog import FORWARDED_ROW
from reticent.streams.drivers.kafka.layout import UNRECORDED, Fault
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.retention import CHECKPOINT_NOTES, write_snapshots
from reticent.streams.drivers.kafka.topics import ERASURE_SECONDS, NOTES, POLICIES, SNAPSHOTS, table_of
from reticent.streams.log import INPUT_OF, Entry, Role, Topic, entry
from reticent.streams.maintenance.dead_letters import RETRIED_NOTES
from reticent.streams.maintenance.tables import Scratch, Table, chunks, stopped, tables, write_rows
from reticent.streams.settings import configuration
from reticent.streams.settings.models import load_models
from reticent.streams.stages.chat_queues import DONE, Mark
from reticent.streams.stages.delivery.ledger import Ledger, closing
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold.rows import HELD
from reticent.streams.stages.fold.stage import FoldStage

T = TypeVar("T")

CONSEQUENCES = {
    "events": "The chats keep their state. Events that were deleted before they were folded are lost.",
    "fold-table": "The chats' states were folded again from the events that are left.",
    "delivery-table": "A reply that had no outcome is not sent: `reticent unknown` lists those.",
    "prompts": "Answers that were still to be written expire.",
    "responses": "Answers that were still to be sent expire.",
    "decisions": "It holds only the decisions from now on.",
    "snapshots": "If the events were ever pruned, they replay exactly again only after a `reticent prune`.",
    "notes": "The settings in force are kept. Their history, the connectors' cursors and any pause are gone.",
}


async def repair(deployment: Deployment) -> list[Fault]:
    """Returns the faults that it found. It cannot mend a topic that has grown."""
    async with stopped(deployment, tolerate=("missing", "recreated", "truncated", "grown")) as driver:
        log = driver.log
        assert isinstance(log, KafkaLog)
        faults = await log.cluster.inspect()
        if lost := [fault for fault in faults if fault.kind != "grown"]:
            await log.cluster.recreate({NOTES} & {fault.topic for fault in lost})
            await log.record(replace(log.cluster.recorded or UNRECORDED, repairing=lost))
            await log.cluster.recreate({fault.topic for fault in lost} | POLICIES.keys() - log.cluster.found.keys())
            await _Repair(log, deployment, lost).run()
            await log.record(await log.cluster.current_layout(None))
        return faults


class _Repair:
    def __init__(self, log: KafkaLog, deployment: Deployment, lost: Sequence[Fault]) -> None:
        self._log, self._models, self._has_tools = log, load_models(deployment.models.path), bool(deployment.mcp)
        self._lost = {fault.topic for fault in lost}
        self._renumbered = {fault.topic for fault in lost if fault.kind != "truncated"}  # their offsets start anew

    async def run(self) -> None:
        log = self._log
        for prefix in (CHECKPOINT_NOTES, *([RETRIED_NOTES] if "dead" in self._renumbered else [])):
            for name in await log.notes(prefix):  # they hold offsets, which may now mean other records
                await log.note(name, None)
        async with tables(log, "fold") as held:
            for table in held:
                if "events" in self._renumbered:
                    await log.delete_before(table.number, {SNAPSHOTS: log.span(SNAPSHOTS, table.number).stop})
                if table_of("fold") in self._lost:
                    await self._restore_states(table)
                elif "events" in self._lost:
                    await self._resume_events(table)
                if "erasures" in self._lost:
                    await self._restore_erasures(table)
            in_force = held[0].get("configuration")
        if in_force and not await configuration.current(log):
            await configuration.publish(log, decode(in_force, Configuration))
        for role in ("llm", "delivery", "insights"):
            if {table_of(role), INPUT_OF[role]} & self._lost:
                async with tables(log, role) as held:
                    for table in held:
                        await (self._restore_marks if table_of(role) in self._lost else self._resume_work)(role, table)

    async def _restore_states(self, table: Table) -> None:
        """Fold the events again with the outputs dropped, up to the first that leads to a decision not yet made."""
        number, span = table.number, self._log.span("events", table.number)
        made = self._decisions(number)
        # With these lost too, nothing would stop an answer that was being sent from being sent again.
        last = span.stop if {"decisions", table_of("delivery")} <= self._lost else self._last_decided(number, made)
        scratch = _UntilUndecided()
        if (span.start or "events" in self._lost) and (revision := await configuration.current(self._log)):
            await scratch.commit([], {"configuration": encode(revision.configuration)})  # its record may be gone
        stage = FoldStage(scratch, self._models)
        for batch in chunks(stored for stored in self._log.read_partition("events", number) if stored.offset <= last):
            await stage.take(batch)
        scratch.made = made
        with suppress(_Undecided):
            for stored in self._log.read_partition("events", number):
                if stored.offset > last:
                    await stage.take([stored])
        await write_rows(table, [(name, None) for name, _ in table.scan(deltas.DELTA)])  # they fit no new state
        await write_rows(table, scratch.scan(""))
        position = max(scratch.position, span.start)
        await table.commit([], {FORWARDED_ROW: b"%d" % self._last_forwarded(number, position)}, position)

    async def _resume_events(self, table: Table) -> None:
        """The states are whole. Snapshots of them stand in for the events that are gone."""
        number, span = table.number, self._log.span("events", table.number)
        position = min(max(table.position, span.start), span.stop)
        if "events" in self._renumbered:
            position, made = span.start, self._decisions(number)
            for offset, message in self._events(number, Message):  # old ones, if the topic was filled from a copy
                if (message.key, message.id) not in made:
                    break
                position = offset + 1
        if position == span.start:
            held = [name.removeprefix(HELD) for name, _ in table.scan(HELD)]  # damaged, and now past rebuilding
            names = [name for key in held for name in (*deltas.names_of(key), f"wake:{key}", HELD + key)]
            await write_rows(table, ((name, None) for name in names))
            await write_snapshots(self._log, number, position, table)
        await table.commit([], {FORWARDED_ROW: b"%d" % self._last_forwarded(number, position)}, position)

    async def _restore_erasures(self, table: Table) -> None:
        """The events hold them too. Without them, work under way would bring erased words back."""
        since = time.time() - ERASURE_SECONDS
        for chunk in chunks(erasure for _, erasure in self._events(table.number, Erasure) if erasure.ts > since):
            await table.commit([entry("erasures", erasure) for erasure in chunk], {})

    async def _restore_marks(self, role: Role, table: Table) -> None:
        """Mark as done what has a result. A response with none may have been sent, so it ends as `unknown`."""
        number, topic = table.number, INPUT_OF[role]
        done = {event.id for _, event in self._events(number, Outcome | Insight)}
        work = self._ids(topic, number)
        if role == "llm":
            done |= work.keys() if self._has_tools else self._ids("responses", number).keys()  # a tool may have acted
        if role == "delivery":
            if "responses" in self._lost:
                work = dict.fromkeys(self._ids("prompts", number), -1) | work
            await self._end_as_unknown(table, done)
            done = set(work)
        await write_rows(table, ((DONE + id, encode(Mark(time.time(), work[id]))) for id in work.keys() & done))
        await table.commit([], {}, self._log.span(topic, number).start)

    async def _end_as_unknown(self, table: Table, ended: set[str]) -> None:
        revision = await configuration.current(self._log)
        platforms = revision.configuration.sources if revision else {}  # other responses are sent by HTTP callers
        for _, response in self._decoded("responses", table.number, Response):
            if response.id not in ended and response.source in platforms and table.get(DONE + response.id) is None:
                ended.add(response.id)
                progress = replace(Ledger(table).progress(response, ""), in_doubt_since=time.time())
                await table.commit(*closing(progress, "unknown", "ledger_lost", response))

    async def _resume_work(self, role: Role, table: Table) -> None:
        """The marks stay, so nothing is done twice, but they no longer point at records."""
        span = self._log.span(topic := INPUT_OF[role], table.number)
        marks = [(name, encode(replace(decode(value, Mark), offset=-1))) for name, value in table.scan(DONE)]
        await write_rows(table, marks)
        position = span.start if topic in self._renumbered else min(max(table.position, span.start), span.stop)
        await table.commit([], {}, position)

    def _decisions(self, number: int) -> dict[tuple[str, str], bool]:
        """For each message that is known to have a decision, whether it has its final one."""
        decisions = self._decoded("decisions", number, Decision)
        made = {(decision.key, decision.message): decision.action != "pending" for _, decision in decisions}
        return made | {(outcome.key, outcome.message): True for _, outcome in self._events(number, Outcome)}

    def _last_decided(self, number: int, made: Collection[tuple[str, str]]) -> int:
        """The offset of the last message that has a decision. A redelivered copy of an earlier one does not count."""
        unseen, last = set(made), self._log.span("events", number).start - 1
        for offset, message in self._events(number, Message):
            if (message.key, message.id) in unseen:
                unseen.remove((message.key, message.id))
                last = offset
        return last

    def _last_forwarded(self, number: int, position: int) -> int:
        """The offset of the last misrouted event from `position` on that its chat's partition has already."""
        misrouted = self._log.misrouted(number, position)
        offsets, homes = {each.value: each.offset for each in misrouted}, {each.partition for each in misrouted}
        copies = (stored for home in homes for stored in self._log.read_partition("events", home))
        return max((offsets.get(stored.value, -1) for stored in copies), default=-1)

    def _ids(self, topic: Topic, number: int) -> dict[str, int]:
        return {work.id: offset for offset, work in self._decoded(topic, number, _Work)}

    def _events(self, number: int, kind: Any) -> Iterator[tuple[int, Any]]:
        for stored in self._log.read_partition("events", number):
            with suppress(BadRecord):
                if isinstance(event := decode_event(stored.value), kind):
                    yield stored.offset, event

    def _decoded(self, topic: Topic, number: int, kind: type[T]) -> Iterator[tuple[int, T]]:
        for stored in self._log.read_partition(topic, number):
            with suppress(BadRecord):
                yield stored.offset, decode(stored.value, kind)


class _Work(Struct):
    id: str


class _Undecided(Exception):
    """The event leads to a decision that was never made, so the real fold must take it."""


class _UntilUndecided(Scratch):
    made: dict[tuple[str, str], bool] | None = None  # once it is set, each decision is looked up in it

    def inspect(self, entries: Sequence[Entry]) -> None:
        if self.made is None:
            return
        for decision in (decode(value, Decision) for topic, _, value in entries if topic == "decisions"):
            is_final = self.made.get((decision.key, decision.message))
            if is_final is None or (decision.action != "pending" and not is_final):
                raise _Undecided
