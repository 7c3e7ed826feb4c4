"""The store's tables, as the steps that lead from an empty file to the present version."""

import sqlite3
from collections.abc import Callable
from typing import get_args

from reticent.schemas.codec import decode_state
from reticent.streams.log import INPUT_OF, Topic, snapshot_of

TOPICS: tuple[Topic, ...] = get_args(Topic)


def upgrade(db: sqlite3.Connection) -> None:
    """Call it in a transaction, since another process may be doing the same."""
    for version, step in enumerate(_STEPS, 1):
        if version_of(db) < version:
            step(db)
            db.execute(f"PRAGMA user_version = {version}")


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create_topic(db: sqlite3.Connection, name: str) -> None:
    # AUTOINCREMENT, so that an offset is never used again after its record is deleted.
    db.execute(f"CREATE TABLE {name} (seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, value BLOB)")


def _to_version_1(db: sqlite3.Connection) -> None:
    for topic in ("events", "decisions", "prompts", "responses", "windows", "receipts", "dead"):
        _create_topic(db, topic)
    db.execute("CREATE TABLE stage_rows (role TEXT, key TEXT, value BLOB, PRIMARY KEY (role, key))")
    db.execute("CREATE TABLE positions (role TEXT PRIMARY KEY, seq INTEGER)")
    db.execute("CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB)")
    db.execute("CREATE TABLE erasures (key TEXT, role TEXT, through INTEGER)")
    db.execute("CREATE TABLE erased (key TEXT, topic TEXT, seq INTEGER, PRIMARY KEY (key, topic))")
    db.execute("CREATE TABLE checkpoint_ends (topic TEXT PRIMARY KEY, seq INTEGER, ts REAL)")
    db.execute("CREATE TABLE checkpoint_rows (key TEXT PRIMARY KEY, value BLOB)")


def _to_version_2(db: sqlite3.Connection) -> None:
    """Version 1 erased by dropping a chat's whole history. Version 2 finds the events, and takes out their words."""
    db.execute("CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, key TEXT UNIQUE, value BLOB)")
    db.execute("CREATE TABLE indexed_chats (key TEXT PRIMARY KEY, bot TEXT)")
    db.execute("CREATE TABLE erased_ids (key TEXT, id TEXT, PRIMARY KEY (key, id)) WITHOUT ROWID")
    db.execute(
        "CREATE TABLE event_terms (key TEXT, term TEXT, seq INTEGER, PRIMARY KEY (key, term, seq)) WITHOUT ROWID"
    )
    db.execute("CREATE TABLE scrubbing (requested INTEGER, done INTEGER)")
    db.execute("INSERT INTO scrubbing VALUES (?, 0)", [_finish_version_1_erasures(db)])
    db.execute("DROP TABLE erasures")
    db.execute("DROP TABLE erased")
    _create_topic(db, "erasures")
    for topic in ("events", "prompts", "responses", "windows", "dead", "erasures"):
        db.execute(f"CREATE INDEX {topic}_by_key ON {topic} (key)")


def _finish_version_1_erasures(db: sqlite3.Connection) -> int:
    """Those that a crash or a stop had cut short. Returns how many chats they were in."""
    begun = db.execute("SELECT substr(key, 7), value FROM stage_rows WHERE role = 'fold' AND key GLOB 'erase:*'")
    chats = {key: int(through) for key, through in begun.fetchall()}
    for key, through in chats.items():
        (state,) = db.execute("SELECT value FROM stage_rows WHERE key = ?", [f"chat:{key}"]).fetchone()
        db.execute("INSERT INTO snapshots VALUES (?, ?, ?)", [through, *snapshot_of(decode_state(state))[1:]])
        db.execute("DELETE FROM events WHERE key = ? AND seq <= ?", [key, through])
        db.execute("DELETE FROM stage_rows WHERE key = ?", [f"erase:{key}"])
        db.execute("DELETE FROM checkpoint_rows WHERE key = ?", [f"chat:{key}"])
        for topic in ("decisions", "prompts", "responses", "windows", "dead"):
            db.execute(f"DELETE FROM {topic} WHERE key = ?", [key])
    waiting = db.execute("SELECT key, role, through FROM erasures").fetchall()
    for key, role, through in waiting:
        if role in INPUT_OF.keys() - {"fold"}:  # its work from before the `/forget` still has the words
            db.execute(f"DELETE FROM {INPUT_OF[role]} WHERE key = ? AND seq <= ?", [key, through])
    return len(chats) + len(waiting)


def _to_version_3(_db: sqlite3.Connection) -> None:
    """No table changes. The fold's rows now include deltas, which an older Reticent would not see."""


_STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (_to_version_1, _to_version_2, _to_version_3)
VERSION = len(_STEPS)
