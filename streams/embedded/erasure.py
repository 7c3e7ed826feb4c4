"""Removes a chat's history from the store, and then its traces from the file."""

import sqlite3
from collections.abc import Callable

from reticent.streams.embedded.store import BUSY_SECONDS, position, transact
from reticent.streams.log import INPUT_OF, Entry

_DUE = """
SELECT rowid, key, role, through FROM erasures
WHERE through < (SELECT coalesce(max(seq), 0) FROM positions WHERE positions.role = erasures.role)
"""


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
    db.execute("INSERT INTO erasures VALUES (?, 'fold', -1)", [key])  # due at once, for the file to be scrubbed
    # Answers under way, and the reply that confirms the erasure, stay until their stage is done with them.
    for role in ("llm", "delivery"):
        topic = INPUT_OF[role]
        db.execute(f"DELETE FROM {topic} WHERE key = ? AND seq < ?", [key, position(db, role)])
        db.execute(f"INSERT INTO erasures SELECT key, ?, max(seq) FROM {topic} WHERE key = ? GROUP BY key", [role, key])


def is_due(db: sqlite3.Connection) -> bool:
    return bool(db.execute(_DUE).fetchall())


def scrub(db: sqlite3.Connection, give_up: Callable[[], bool] = lambda: False) -> None:
    """Finish the erasures, as far as the stages have come. Whatever is left undone stays due.

    `secure_delete` zeroes a deleted record, but not the stale copies that SQLite leaves when it moves records between
    pages. Only rewriting the file removes those.
    """
    finished = transact(db, _drop_served_requests)
    db.set_progress_handler(give_up, 10_000)
    try:
        db.execute("VACUUM")
        db.execute("PRAGMA busy_timeout = 200")  # a long export holds the WAL, and must not hold up the bot too
        held = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.set_progress_handler(None, 0)
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    if not held:
        transact(db, lambda db: db.executemany("DELETE FROM erasures WHERE rowid = ?", finished))


def _drop_served_requests(db: sqlite3.Connection) -> list[tuple[int]]:
    due = db.execute(_DUE).fetchall()
    for _, key, role, through in due:
        db.execute(f"DELETE FROM {INPUT_OF[role]} WHERE key = ? AND seq <= ?", [key, through])
    return [(number,) for number, *_ in due]
