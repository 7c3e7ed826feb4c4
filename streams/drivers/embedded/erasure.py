"""Removes a chat's history from the store, and then its traces from the file."""

import sqlite3
from collections.abc import Callable

from reticent.streams.drivers.embedded.store import BUSY_SECONDS, last_offset, position, transact
from reticent.streams.log import INPUT_OF, Entry, Role, Topic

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
    _delete(db, "events", key, before=last)
    db.execute("UPDATE events SET value = ? WHERE seq = ?", [snapshot.value, last])
    for topic in ("decisions", "windows", "dead"):
        _delete(db, topic, key, before=last_offset(db, topic) + 1)
    # A checkpoint from before the erasure holds its text. One taken since stands in for the snapshot, so it stays.
    db.execute(
        "DELETE FROM checkpoint_rows WHERE key = ? AND ? >= (SELECT seq FROM checkpoint_ends WHERE topic = 'events')",
        [f"chat:{key}", last],
    )
    db.execute("INSERT INTO erasures VALUES (?, 'fold', -1)", [key])  # due at once, for the file to be scrubbed
    # Answers under way, and the reply that confirms the erasure, stay until their stage is done with them.
    for role in ("llm", "delivery"):
        _delete_once_served(db, role, key)


def _delete_once_served(db: sqlite3.Connection, role: Role, key: str) -> None:
    topic = INPUT_OF[role]
    _delete(db, topic, key, before=position(db, role))
    unserved = f"SELECT key, ?, max(seq) FROM {topic} WHERE seq >= ? AND key = ? GROUP BY key"
    db.execute(f"INSERT INTO erasures {unserved}", [role, position(db, role), key])


def _delete(db: sqlite3.Connection, topic: Topic, key: str, before: int) -> None:
    """An index on the key would slow every write. So a chat's first erasure reads the topic, and the next its news."""
    (start,) = db.execute(
        "SELECT coalesce(max(seq), 0) FROM erased WHERE key = ? AND topic = ?", [key, topic]
    ).fetchone()
    db.execute(f"DELETE FROM {topic} WHERE seq >= ? AND seq < ? AND key = ?", [start, before, key])
    db.execute("REPLACE INTO erased VALUES (?, ?, ?)", [key, topic, max(start, before)])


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
        _delete(db, INPUT_OF[role], key, before=through + 1)
        if role == "llm":  # its response may repeat the prompt's words
            _delete_once_served(db, "delivery", key)
    return [(number,) for number, *_ in due]
