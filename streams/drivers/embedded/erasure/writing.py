"""The one way into the topics, which lets no erased words in."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

from reticent.schemas.events import Erasure
from reticent.streams.drivers.embedded.erasure import events, others, scrub
from reticent.streams.drivers.embedded.erasure.index import ChatIndex
from reticent.streams.drivers.embedded.store import insert
from reticent.streams.log import Entry, Stored, read_row


def append(db: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    """From outside the stages. An erasure is then a copy from another deployment, and only guards what comes later."""
    _write(db, entries, lambda index, erasure: index.mark_erased(erasure.messages))


def commit(db: sqlite3.Connection, entries: Sequence[Entry], snapshots: Sequence[Stored]) -> None:
    db.executemany("REPLACE INTO snapshots VALUES (?, ?, ?)", [snapshot[:3] for snapshot in snapshots])
    applied: defaultdict[str, list[Erasure]] = defaultdict(list)
    _write(db, entries, lambda index, erasure: applied[index.key].append(events.erase(index, erasure)))
    for key, erasures in applied.items():
        others.erase(ChatIndex.ensured(db, key), erasures)
        scrub.request(db)
    for snapshot in snapshots:
        events.clear_states_before(ChatIndex.ensured(db, snapshot.key), snapshot.offset)


def _write(db: sqlite3.Connection, entries: Sequence[Entry], follow: Callable[[ChatIndex, Erasure], None]) -> None:
    checked = {entry.key for entry in entries if entry.topic == "erasures"}
    if db.execute("SELECT 1 FROM indexed_chats LIMIT 1").fetchone():
        checked |= {key for key in {entry.key for entry in entries} if ChatIndex.of(db, key)}
    if not checked:
        insert(db, entries)
        return
    for is_checked, run in groupby(entries, lambda entry: entry.key in checked):
        if not is_checked:
            insert(db, list(run))
            continue
        for entry in run:
            if entry.topic == "erasures" and (erasure := read_row(entry.key, entry.value, Erasure)):
                follow(ChatIndex.ensured(db, entry.key, erasure.bot), erasure)
            _insert_checked(db, entry)


def _insert_checked(db: sqlite3.Connection, entry: Entry) -> None:
    """A new prompt or window needs no check, since the fold made it from a state without the words."""
    index = ChatIndex.of(db, entry.key)
    if index and entry.topic == "events":
        events.insert(index, entry.value)
    else:
        insert(db, [entry._replace(value=others.screened(index, entry)) if index else entry])
