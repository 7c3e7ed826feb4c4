"""Removes the bytes of erased words from the store's files, in two steps that many erasures share.

`secure_delete` zeroes a record where it lies, so emptying the write-ahead log removes nearly every copy, cheaply. But
SQLite can leave a stale copy behind when it moves a record between pages. Only rewriting the file removes those, and
the larger the file is, the longer that waits.
"""

import sqlite3
from collections.abc import Callable

from reticent.streams.drivers.embedded.store import BUSY_SECONDS, transact

LEAST_WAIT_SECONDS = 2.0
WAIT_SECONDS_PER_MB = 5.0  # a rewrite takes about 10 ms for each, so it gets about 0.2% of the time


def request(db: sqlite3.Connection) -> None:
    db.execute("UPDATE scrubbing SET requested = requested + 1")


def requested(db: sqlite3.Connection) -> int:
    """The number of the latest request, or 0 if the file has been rewritten since."""
    return int(db.execute("SELECT iif(requested > done, requested, 0) FROM scrubbing").fetchone()[0])


def rewrite_wait_seconds(db: sqlite3.Connection) -> float:
    (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    return max(LEAST_WAIT_SECONDS, WAIT_SECONDS_PER_MB * int(size) / 1e6)


def empty_wal(db: sqlite3.Connection) -> bool:
    """False if a reader, such as a long export, still needs it. That must not hold up the bot."""
    db.execute("PRAGMA busy_timeout = 200")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def rewrite(db: sqlite3.Connection, give_up: Callable[[], bool] = lambda: False) -> None:
    """If it is cut short, it stays requested."""
    number = requested(db)
    db.set_progress_handler(give_up, 10_000)
    try:
        db.execute("VACUUM")
    finally:
        db.set_progress_handler(None, 0)
    if empty_wal(db):
        transact(db, lambda db: db.execute("UPDATE scrubbing SET done = max(done, ?)", [number]))
