"""Copies a stopped deployment into an empty one: from embedded to Kafka, to more partitions, or back.

Nothing is folded a second time. The history, the tables and the unfinished work are copied, each record to the
partition that its chat has there, and the stages go on from where they stood.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from msgspec.structs import replace

from reticent.schemas.codec import decode, decode_event, encode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import MAX_RECORD_BYTES, chat_key
from reticent.schemas.outputs import Receipt
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.topics import partition_of
from reticent.streams.log import INPUT_OF, Entry, Log, Role, Stored, Topic, entry
from reticent.streams.maintenance.dead_letters import RETRIED_NOTES, open_letters
from reticent.streams.maintenance.importer import fold_backlog
from reticent.streams.maintenance.tables import Table, chunks, stopped, tables, write_rows
from reticent.streams.reply.tools import guard
from reticent.streams.settings.configuration import BARRED_NOTE, refuse_if_barred
from reticent.streams.settings.models import load_models
from reticent.streams.stages import budget, chat_queues
from reticent.streams.stages.delivery import ledger
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold.rows import HELD, why_held

_COPIED: tuple[Topic, ...] = ("decisions", "erasures")
_LOCAL_NOTES = ("layout", "checkpoint:", RETRIED_NOTES)  # they describe the old topics

Row = tuple[str | None, str, bytes]  # the key of its chat, or None for every partition; its name; its value


async def move(source: Deployment, target: Deployment) -> int:
    """Returns the number of chats. Until it has returned, the source is whole and only the source will run."""
    if place_of(source) == place_of(target):
        raise ReticentError(f"both settings files name {place_of(source)}; a move needs a new kafka.prefix or store")
    async with stopped(source, tolerate=["grown"]) as old, stopped(target, create=True) as new:
        await refuse_if_barred(old.log)
        if next(new.log.read("events"), None):
            raise ReticentError(f"there are events in {place_of(target)} already; a move needs an empty place")
        if not _has_grown(old.log):  # no fold runs on grown topics, so there the backlog is left to the target's
            await fold_backlog(old, load_models(source.models.path))
        async with tables(old.log, "fold") as states:
            for name, _ in (row for table in states for row in table.scan(HELD)):
                raise ReticentError(why_held(name.removeprefix(HELD)))
            folded = {table.number: table.position - 1 for table in states}
            backlog = list(old.log.read("events", folded))
            await new.log.note(BARRED_NOTE, b"a move to here broke off; move again, to a new kafka.prefix or store")
            await _copy_events(
                (each for each in old.log.read("events") if each.offset <= folded[each.partition]), new.log
            )
            chats = await _copy_states(states, new.log)
        await _copy_events(backlog, new.log)
        for topic in _COPIED:
            await _append(new.log, (Entry(topic, each.key, each.value) for each in old.log.read(topic)))
        await _append(new.log, (entry("dead", letter.content) for letter in await open_letters(old.log)))
        for role in INPUT_OF.keys() - {"fold"}:
            await _copy_work(old.log, new.log, role)
        for name, value in (await old.log.notes("")).items():
            if not name.startswith(_LOCAL_NOTES):
                await new.log.note(name, value)
        if list(old.log.read("events", folded)) != backlog:
            raise ReticentError("events are still arriving; stop every intake and producer, then move again")
        await old.log.note(BARRED_NOTE, f"this deployment has moved to {place_of(target)}".encode())
        await new.log.note(BARRED_NOTE, None)
    return chats


def place_of(deployment: Deployment) -> str:
    kafka = deployment.kafka
    return f"{kafka.prefix}.* on {','.join(sorted(kafka.brokers))}" if kafka.brokers else deployment.storage.path


def _has_grown(log: Log) -> bool:
    return isinstance(log, KafkaLog) and bool(log.cluster.faults)


async def _copy_events(events: Iterable[Stored], new: Log) -> None:
    """Each old partition brings its own run of configurations, so that every event replays under the one it had."""
    for is_configuration, run in groupby(events, _is_configuration):
        if is_configuration:
            for stored in run:
                await new.configure(decode(stored.value, Configuration))
        else:  # an event over the limit stays a dead letter when it is cut, and then fits any topic
            await _append(new, (Entry("events", stored.key, stored.value[: MAX_RECORD_BYTES + 1]) for stored in run))


async def _copy_states(sources: Sequence[Table], new: Log) -> int:
    async with tables(new, "fold") as targets:
        chats = 0
        for table in sources:
            rows = [(_chat_of(name, value), name, value) for name, value in table.scan("")]
            chats += sum(name.startswith(deltas.CHAT) for _, name, _ in rows)
            await _spread(rows, targets)
        ends = await new.ends("events")
        for table in targets:
            await table.commit([], {}, ends[table.number] + 1)
    return chats


async def _copy_work(old: Log, new: Log, role: Role) -> None:
    """The records that a stage has not finished, its ledger, and its marks of what must not be done again."""
    topic = INPUT_OF[role]
    async with tables(old, role) as sources, tables(new, role) as targets:
        marks = [
            (table.number, name, decode(value, chat_queues.Mark))
            for table in sources
            for name, value in table.scan(chat_queues.DONE)
        ]
        keys: dict[tuple[int, int], str | None] = {(number, mark.offset): None for number, _, mark in marks}

        def unfinished() -> Iterator[Entry]:
            for stored in old.read(topic):
                if (stored.partition, stored.offset) in keys:
                    keys[stored.partition, stored.offset] = stored.key
                elif stored.offset >= sources[stored.partition].position:
                    yield Entry(topic, stored.key, stored.value)

        await _append(new, unfinished())
        # A mark whose record is gone names no chat, so it goes to every partition.
        rows = [(keys[number, mark.offset], name, encode(replace(mark, offset=-1))) for number, name, mark in marks]
        for table in sources:
            others = [row for row in table.scan("") if not row[0].startswith((chat_queues.DONE, budget.ROW))]
            rows += [(_chat_of(name, value), name, value) for name, value in others]
        await _spread(rows, targets)


def _chat_of(name: str, value: bytes) -> str | None:
    if name.startswith((deltas.CHAT, deltas.DELTA)):
        return deltas.chat_of(name)
    if name.startswith("wake:"):
        return name.partition(":")[2]
    if name.startswith("receipt:"):
        return decode(value, Receipt).key
    if name.startswith(guard.PREFIX):
        return decode(value, guard.Effects).key
    if name.startswith(ledger.PREFIX):
        progress = decode(value, ledger.Progress)
        return chat_key(progress.source, progress.chat)
    return None


async def _spread(rows: Iterable[Row], targets: Sequence[Table]) -> None:
    shares: list[list[tuple[str, bytes]]] = [[] for _ in targets]
    for key, name, value in rows:
        for share in shares if key is None else [shares[partition_of(key, len(targets))]]:
            share.append((name, value))
    for table, share in zip(targets, shares, strict=True):
        await write_rows(table, share)


async def _append(log: Log, entries: Iterable[Entry]) -> None:
    for chunk in chunks(entries):
        await log.append(chunk)


def _is_configuration(stored: Stored) -> bool:
    with suppress(BadRecord):
        return b"configuration" in stored.value and isinstance(decode_event(stored.value), Configuration)
    return False
