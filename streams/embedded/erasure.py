"""Removes a chat's history from the store, and then its traces from the file."""

import sqlite3

from reticent.streams.embedded.store import BUSY_SECONDS, last_offset, position, transact
from reticent.streams.log import INPUT_OF, Entry


def replace_history(db: sqlite3.Connection, snapshot: Entry, through: int) -> None:
    """The snapshot is the chat's state after `through`, the last event that the fold has committed."""
    key = snapshot.key
    (last,) = db.execute("SELECT max(seq) FROM events WHERE key = ? AND seq <= ?", [key, through]).fetchone()
    if last is None:
        return
    db.execute("DELETE FROM events WHERE key = ? AND seq < ?", [key, last])
    db.execute("UPDATE events SET value = ? WHERE seq = ?", [snapshot.value, last])
    for table in ("decisions", "windows", "dead"):
        db.execute(f"DELETE FROM {table} WHERE key = ?", [key])
    db.execute("DELETE FROM checkpoint_rows WHERE key = ?", [f"chat:{key}"])
    # Answers under way, and the reply that confirms the erasure, stay until their stage is done with them.
    for role in ("llm", "delivery"):
        db.execute("INSERT INTO erasures VALUES (?, ?, ?)", [key, role, last_offset(db, INPUT_OF[role])])


def is_due(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT count(*) FROM erasures").fetchone()[0])


def scrub(db: sqlite3.Connection) -> None:
    """Finish the erasures, as far as the stages have come.

    `secure_delete` zeroes a deleted record, but not the stale copies that SQLite leaves when it moves records between
    pages. Only rewriting the file removes those.
    """
    finished = transact(db, _drop_served_requests)
    db.execute("VACUUM")
    db.execute("PRAGMA busy_timeout = 200")  # a long export holds the WAL, and must not hold up the bot too
    try:
        held = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    if not held:
        transact(db, lambda db: db.executemany("DELETE FROM erasures WHERE rowid = ?", finished))


def _drop_served_requests(db: sqlite3.Connection) -> list[tuple[int]]:
    finished = []
    for number, key, role, through in db.execute("SELECT rowid, key, role, through FROM erasures").fetchall():
        topic = INPUT_OF[role]
        db.execute(f"DELETE FROM {topic} WHERE key = ? AND seq <= ? AND seq < ?", [key, through, position(db, role)])
        if not db.execute(f"SELECT count(*) FROM {topic} WHERE key = ? AND seq <= ?", [key, through]).fetchone()[0]:
            finished.append((number,))
    return finished
