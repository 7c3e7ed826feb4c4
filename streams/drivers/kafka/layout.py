"""What a deployment records about its topics, and how it notices that they are no longer those."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from kafka.admin import KafkaAdminClient
from msgspec import Struct

from reticent.schemas.deployment import Kafka
from reticent.streams.drivers.kafka.reader import Progress, Reader
from reticent.streams.drivers.kafka.topics import (
    NOTES,
    POLICIES,
    Found,
    WrongTopics,
    configs_of,
    full_name,
    partition_count,
    table_of,
)
from reticent.streams.log import INPUT_OF, Role

COUNT_NOTE = "layout"  # the number of partitions, which is all that the first release recorded
LAYOUT_NOTE = "layout:topics"
FIRST_RELEASE_TOPICS = (
    *("events", "decisions", "prompts", "responses", "windows", "receipts", "dead", "snapshots", "notes"),
    *("fold-table", "llm-table", "delivery-table", "insights-table"),
)


class Fault(NamedTuple):
    topic: str
    kind: Literal["missing", "recreated", "truncated", "grown"]
    detail: str = ""


class Layout(Struct, frozen=True):
    ids: dict[str, str]  # of the topics that the deployment was made with; empty where none is known
    # Records before these offsets were gone already when the layout was recorded. The key is a compacted topic, or a
    # role, which stands for its input.
    starts: dict[str, list[int]] = {}
    repairing: list[Fault] = []  # so that a repair that breaks off leaves no empty topic that looks sound
    ts: float = 0.0  # when it was first recorded
    v: int = 1


UNRECORDED = Layout(dict.fromkeys(FIRST_RELEASE_TOPICS, ""))

_WHAT = {"missing": "is missing", "recreated": "was deleted and made again", "truncated": "was truncated", "grown": ""}


def refusal(settings: Kafka, faults: Sequence[Fault]) -> WrongTopics:
    """Names each topic, and the way back."""
    named = "; ".join(" ".join(filter(None, [full_name(settings, f.topic), _WHAT[f.kind], f.detail])) for f in faults)
    if any(fault.kind != "grown" for fault in faults):
        return WrongTopics(
            f"{named}. Running on could lose state or send replies twice. Stop every process and run "
            "`reticent repair`, which restores what it can from the other topics and sends nothing again"
        )
    return WrongTopics(
        f"{named}. A chat's state cannot follow it to another partition. Stop every process, copy the settings file to "
        "new.toml, set a new kafka.prefix and the kafka.partitions that you want in it, and run "
        "`reticent move --to new.toml`"
    )


class Inspection:
    """Compares the topics that were `found` with a layout. It blocks."""

    def __init__(self, settings: Kafka, admin: KafkaAdminClient, reader: Reader, found: Mapping[str, Found]) -> None:
        self._settings, self._admin, self._reader, self._found = settings, admin, reader, found
        self._count = settings.partitions

    def was_used(self) -> bool:
        """Whether a deployment has run here. Events alone do not show it, since a producer may have come first."""
        counts = {topic: found.partitions for topic, found in self._found.items()}
        if any(any(self._reader.ends(topic, counts[topic])) for topic in counts.keys() - {"events", NOTES}):
            return True
        return "events" in counts and self._has_configuration(0)

    def current_layout(self, recorded: Layout | None) -> Layout:
        """`recorded`, extended by the topics and roles that it does not know yet."""
        starts, ts = (dict(recorded.starts), recorded.ts) if recorded else ({}, time.time())
        for name, topic in {NOTES: NOTES, **INPUT_OF, **{table: table for table in map(table_of, INPUT_OF)}}.items():
            if name not in starts:
                starts[name] = self._reader.starts(topic, partition_count(self._settings, topic))
        return Layout({topic: self._found[topic].id for topic in POLICIES}, starts, ts=ts)

    def faults(self, layout: Layout, roles: Collection[Role]) -> list[Fault]:
        """Every topic's identity and size is checked, and the positions of these roles."""
        faults = [*layout.repairing, *self._changed_topics(layout)]
        intact = layout.ids.keys() - {fault.topic for fault in faults if fault.kind != "grown"}
        for topic in intact & {NOTES, *map(table_of, roles)} if roles else ():
            if any(map(int.__gt__, self._starts(topic), self._accepted(layout, topic))):
                faults.append(Fault(topic, "truncated"))
                intact -= {topic}
        for role in roles:
            if {table_of(role), INPUT_OF[role]} <= intact:
                faults += self._lost_records(layout, role)
        return sorted({(fault.topic, fault.kind == "grown"): fault for fault in reversed(faults)}.values())

    def _changed_topics(self, layout: Layout) -> Iterator[Fault]:
        for topic in layout.ids.keys() & POLICIES.keys():
            found, count = self._found.get(topic), partition_count(self._settings, topic)
            if found is None:
                yield Fault(topic, "missing")
                continue
            if found.partitions < count or layout.ids[topic] not in ("", found.id):
                yield Fault(topic, "recreated")
            if found.partitions > count:
                yield Fault(topic, "grown", f"has {found.partitions} partitions where {count} are expected")

    def _lost_records(self, layout: Layout, role: Role) -> Iterator[Fault]:
        topic, table = INPUT_OF[role], table_of(role)
        # In this order, so that a stage and a prune that run meanwhile cannot make a sound partition look wrong.
        starts, progress = self._starts(topic), self._reader.progress(table, self._count)
        ends, accepted = self._reader.ends(topic, self._count), self._accepted(layout, role)
        if not layout.ids[topic]:
            reported = self._group_offsets(role)
            accepted = list(map(max, accepted, reported))  # the first release's positions lay before the last marker
            yield from self._recreated_unseen(role, list(map(range, starts, reported)), progress)
        for number, (start, end, done) in enumerate(zip(starts, ends, progress, strict=True)):
            where = f"the {role} role had read partition {number} up to offset {done.position}"
            if done.position > end:
                yield Fault(topic, "truncated" if layout.ids[topic] else "recreated", f"({where}; it ends at {end})")
            elif start > max(done.position, accepted[number]) and not self._expired(layout, topic, start, done):
                yield Fault(topic, "truncated", f"({where}; it now starts at {start})")

    def _expired(self, layout: Layout, topic: str, start: int, done: Progress) -> bool:
        """Work that waited for a stopped stage leaves by the topic's own retention. It was past its deadline."""
        if topic == "events":
            return False
        config = configs_of(self._admin, self._settings, [topic]).get(topic, {})
        retention_seconds = int(config.get("retention.ms", -1)) / 1000
        only_a_marker = start == done.position + 1  # work is written in transactions, and each ends with a marker
        return only_a_marker or 0 < retention_seconds / 2 < time.time() - max(done.ts, layout.ts)

    def _recreated_unseen(self, role: Role, reported: Sequence[range], progress: Sequence[Progress]) -> Iterator[Fault]:
        """With no ids to compare, a recreated topic shows only in what the others hold."""
        decided = self._reader.ends("decisions", self._count) if role == "fold" and self._fits("decisions") else None
        for number, done in enumerate(progress):
            if not done.ts and done.forwarded < 0:
                read = self._has_records(INPUT_OF[role], number, reported[number])
                if read or (decided and self._has_records("decisions", number, range(decided[number]))):
                    yield Fault(table_of(role), "recreated")
            elif role == "fold" and reported[number].start == 0 and not self._has_configuration(number):
                yield Fault("events", "recreated")

    def _has_configuration(self, number: int) -> bool:
        """Every deployment logs one, with its engine's version, before it folds anything."""
        span = self._reader.span("events", number)
        values = (record.value or b"" for record in self._reader.records("events", {number: span}))
        return any(value.startswith(b'{"type":"configuration"') and b'"engine":' in value for value in values)

    def _has_records(self, topic: str, number: int, span: range) -> bool:
        span = range(span.start, min(span.stop, self._reader.span(topic, number).stop)) if span else span
        return next(self._reader.records(topic, {number: span}), None) is not None

    def _group_offsets(self, role: Role) -> list[int]:
        group, topic = full_name(self._settings, role), full_name(self._settings, INPUT_OF[role])
        offsets = self._admin.list_group_offsets(group)[group]
        return [offsets[topic, number].offset if (topic, number) in offsets else 0 for number in range(self._count)]

    def _starts(self, topic: str) -> list[int]:
        return self._reader.starts(topic, partition_count(self._settings, topic))

    def _accepted(self, layout: Layout, name: str) -> list[int]:
        return layout.starts.get(name) or [0] * self._count

    def _fits(self, topic: str) -> bool:
        return topic in self._found and self._found[topic].partitions >= self._count
