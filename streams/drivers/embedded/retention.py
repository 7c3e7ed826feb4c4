"""Drops old history behind snapshots, so that what remains still replays exactly.

A checkpoint is a copy of the fold's table, with the point that each topic had reached. Once it is old enough, the
history before it is replaced by its snapshots, and the next one is taken. Nothing is folded again, so this holds across
engine versions too.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.embedded.erasure import scrub
from reticent.streams.drivers.embedded.erasure.index import SNAPSHOT
from reticent.streams.drivers.embedded.schema import TOPICS
from reticent.streams.drivers.embedded.store import (
    HISTORY_START,
    VALUE,
    Store,
    explained,
    last_offset,
    position,
    transact,
)
from reticent.streams.log import INPUT_OF, snapshot_of
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold.rows import HELD, explained_damage, read_configuration, whole_state, why_held

_STATES = "FROM stage_rows WHERE role = 'fold' AND (key GLOB 'chat:*' OR key = 'configuration')"


def is_due(db: sqlite3.Connection, now: float, keep_seconds: float) -> bool:
    (taken,) = db.execute("SELECT max(ts) FROM checkpoint_ends").fetchone()
    return bool(taken is None or taken <= now - keep_seconds)


def advance_if_due(db: sqlite3.Connection, now: float, keep_seconds: float) -> None:
    """Ask again inside the transaction: a second advance straight after a first would drop all history."""
    if is_due(db, now, keep_seconds):
        advance(db, now)


def advance(db: sqlite3.Connection, now: float) -> None:
    _merge_deltas(db)
    _refuse_damaged_states(db)
    _drop_history_before_checkpoint(db)
    db.execute(f"INSERT INTO checkpoint_rows SELECT key, value {_STATES}")
    for topic in TOPICS:
        end = position(db, "fold") if topic == "events" else last_offset(db, topic) + 1
        db.execute("REPLACE INTO checkpoint_ends VALUES (?, ?, ?)", [topic, end, now])


def prune(folder: Path, now: float) -> None:
    """Drop all history at once, and give its space back."""
    with closing(Store(folder, create=False)) as store, explained(store.path):
        transact(store.reader, lambda db: advance(db, now))
        transact(store.reader, _drop_history_before_checkpoint)
        scrub.rewrite(store.reader)


def _merge_deltas(db: sqlite3.Connection) -> None:
    """A checkpoint needs whole states. The deltas are history too, since they hold lines that a state no longer has."""

    def get(name: str) -> bytes | None:
        row = db.execute(f"SELECT {VALUE} FROM stage_rows WHERE role = 'fold' AND key = ?", [name]).fetchone()
        return row[0] if row else None

    of_deltas = f"FROM stage_rows WHERE role = 'fold' AND key GLOB '{deltas.DELTA}*'"
    for key in {deltas.chat_of(name) for (name,) in db.execute(f"SELECT key {of_deltas}")}:
        with explained_damage(key):
            saved = deltas.read(get, key)
        if saved:
            db.execute("REPLACE INTO stage_rows VALUES ('fold', ?, ?)", [deltas.CHAT + key, deltas.as_whole(saved)])
    db.execute(f"DELETE {of_deltas}")


def _refuse_damaged_states(db: sqlite3.Connection) -> None:
    """A damaged state can be rebuilt only while its history is there."""
    held = db.execute("SELECT key FROM stage_rows WHERE role = 'fold' AND key GLOB ?", [f"{HELD}*"]).fetchall()
    if held:
        raise ReticentError(why_held(held[0][0].removeprefix(HELD)))
    for key, value in db.execute(f"SELECT key, {VALUE} {_STATES}"):
        _as_event(key, value)


def _drop_history_before_checkpoint(db: sqlite3.Connection) -> None:
    """A checkpoint with a damaged row is dropped instead."""
    if ends := dict(db.execute("SELECT topic, seq FROM checkpoint_ends")):
        db.execute("SAVEPOINT history")
        try:
            _replace_history(db, ends)
        except ReticentError:
            db.execute("ROLLBACK TO history")
    for table in ("checkpoint_rows", "checkpoint_ends"):
        db.execute(f"DELETE FROM {table}")


def _replace_history(db: sqlite3.Connection, ends: dict[str, int]) -> None:
    for role, topic in INPUT_OF.items():  # what a stage has not read is not history yet
        ends[topic] = min(ends.get(topic, 0), position(db, role))
    # Work that waits must still be checked against the erasures.
    if any(position(db, role) <= last_offset(db, INPUT_OF[role]) for role in ("llm", "delivery")):
        ends.pop("erasures", None)
    for name, end in (ends | dict.fromkeys(("snapshots", "event_terms"), ends["events"])).items():
        db.execute(f"DELETE FROM {name} WHERE seq < ?", [end])
    db.execute("REPLACE INTO positions VALUES (?, ?)", [HISTORY_START, ends["events"]])
    # Each row came of an event of its own, so there are enough free offsets. They are filled from the end.
    rows = db.execute(f"SELECT key, {VALUE} FROM checkpoint_rows ORDER BY key = 'configuration', key DESC")
    events = ((ends["events"] - 1 - n, *_as_event(key, value)) for n, (key, value) in enumerate(rows))
    db.executemany("INSERT INTO events VALUES (?, ?, ?)", events)
    db.execute(
        "INSERT INTO event_terms SELECT key, ?, seq FROM events JOIN indexed_chats USING (key) WHERE seq < ?",
        [SNAPSHOT, ends["events"]],
    )


def _as_event(key: str, value: bytes) -> tuple[str, bytes]:
    if key == "configuration":
        read_configuration(value)
        return "", value
    return snapshot_of(whole_state(deltas.chat_of(key), value))[1:]
