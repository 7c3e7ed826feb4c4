"""Drops old history behind snapshots, so that what remains still replays exactly.

A checkpoint is a copy of the fold's table, with the point that each topic had reached. Once it is old enough, the
history before it is replaced by its snapshots, and the next one is taken. Nothing is folded again, so this holds across
engine versions too.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from reticent.schemas.codec import decode_state
from reticent.streams.drivers.embedded import erasure
from reticent.streams.drivers.embedded.store import TOPICS, Store, explained, last_offset, position, transact
from reticent.streams.log import INPUT_OF, snapshot_of


def is_due(db: sqlite3.Connection, now: float, keep_seconds: float) -> bool:
    (taken,) = db.execute("SELECT max(ts) FROM checkpoint_ends").fetchone()
    return bool(taken is None or taken <= now - keep_seconds)


def advance_if_due(db: sqlite3.Connection, now: float, keep_seconds: float) -> None:
    """Ask again inside the transaction: a second advance straight after a first would drop all history."""
    if is_due(db, now, keep_seconds):
        advance(db, now)


def advance(db: sqlite3.Connection, now: float) -> None:
    _drop_history_before_checkpoint(db)
    db.execute(
        "INSERT INTO checkpoint_rows SELECT key, value FROM stage_rows"
        " WHERE role = 'fold' AND (key GLOB 'chat:*' OR key = 'configuration')"
    )
    for topic in TOPICS:
        end = position(db, "fold") if topic == "events" else last_offset(db, topic) + 1
        db.execute("REPLACE INTO checkpoint_ends VALUES (?, ?, ?)", [topic, end, now])


def prune(folder: Path, now: float) -> None:
    """Drop all history at once, and give its space back."""
    with closing(Store(folder, create=False)) as store, explained(store.path):
        transact(store.reader, lambda db: advance(db, now))
        transact(store.reader, _drop_history_before_checkpoint)
        erasure.scrub(store.reader)


def _drop_history_before_checkpoint(db: sqlite3.Connection) -> None:
    ends: dict[str, int] = dict(db.execute("SELECT topic, seq FROM checkpoint_ends"))
    if not ends:
        return
    for role, topic in INPUT_OF.items():  # what a stage has not read is not history yet
        ends[topic] = min(ends[topic], position(db, role))
    for name, end in ends.items():
        db.execute(f"DELETE FROM {name} WHERE seq < ?", [end])
    # Each row came of an event of its own, so there are enough free offsets. They are filled from the end.
    rows = db.execute("SELECT key, value FROM checkpoint_rows ORDER BY key = 'configuration', key DESC")
    events = ((ends["events"] - 1 - n, *_as_event(key, value)) for n, (key, value) in enumerate(rows))
    db.executemany("INSERT INTO events VALUES (?, ?, ?)", events)
    for table in ("checkpoint_rows", "checkpoint_ends", "erased"):  # a snapshot may now lie below an erasure's mark
        db.execute(f"DELETE FROM {table}")


def _as_event(key: str, value: bytes) -> tuple[str, bytes]:
    if key == "configuration":
        return "", value
    return snapshot_of(decode_state(value))[1:]
