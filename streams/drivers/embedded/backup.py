"""Copies the store to one file while it runs, and brings such a copy back."""

import os
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.embedded import schema
from reticent.streams.drivers.embedded.driver import lock_store
from reticent.streams.drivers.embedded.store import FILE_NAME, MARKER_NAME, Store, StoreError, explained, remove_archive
from reticent.streams.stages.delivery.ledger import LOST_ROW


def back_up(folder: Path, target: Path) -> None:
    """The copy is one consistent moment, and appears whole or not at all."""
    if target.exists():
        raise ReticentError(f"{target} exists already; name a new file")
    if not target.parent.is_dir():
        raise ReticentError(f"there is no folder {target.parent}")
    with closing(Store(folder, create=False)) as store:
        if not _is_sound(store.reader):
            advice = "no backup was made; `reticent restore` brings an earlier one back"
            raise StoreError(f"the store {store.path} is damaged: {advice}")
        _copy(store.reader, target)


def restore(folder: Path, source: Path) -> Path | None:
    """Returns the folder to which the replaced store was moved, if there was one."""
    if not source.is_file():
        raise ReticentError(f"there is no file {source}")
    lock = lock_store(folder)
    try:
        incoming = folder / "restoring.db"
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as backup:
            _check(backup, source)
            _copy(backup, incoming)
        _carry_ledger(folder / FILE_NAME, incoming)
        kept = _set_aside(folder)
        remove_archive(folder)
        incoming.replace(folder / FILE_NAME)
        return kept
    finally:
        lock.release()


def _is_sound(db: sqlite3.Connection) -> bool:
    try:
        db.execute("SELECT count(*) FROM stage_rows, checkpoint_ends WHERE 0")
        return bool(db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)])
    except sqlite3.DatabaseError:
        return False


def _check(backup: sqlite3.Connection, source: Path) -> None:
    if not _is_sound(backup):
        raise ReticentError(f"{source} is damaged, or is not a backup of Reticent")
    if schema.version_of(backup) > schema.VERSION:
        raise ReticentError(f"a newer Reticent wrote {source}")


def _copy(db: sqlite3.Connection, target: Path) -> None:
    partial = target.with_name(target.name + ".partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with explained(target):
            db.execute("VACUUM INTO ?", [str(partial.resolve())])
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _carry_ledger(replaced: Path, incoming: Path) -> None:
    """What was sent since the backup must not be sent again. If the replaced store cannot tell, all is in doubt."""
    if not (replaced.exists() or replaced.with_name(MARKER_NAME).exists()):  # no bot has run here
        return
    with closing(sqlite3.connect(incoming.resolve().as_uri(), uri=True)) as db, db:
        try:
            db.execute("ATTACH ? AS replaced", [f"{replaced.resolve().as_uri()}?mode=rw"])
            db.execute("REPLACE INTO stage_rows SELECT * FROM replaced.stage_rows WHERE role = 'delivery'")
        except sqlite3.DatabaseError:
            db.execute("REPLACE INTO stage_rows VALUES ('delivery', ?, ?)", [LOST_ROW, b"%f" % time.time()])


def _set_aside(folder: Path) -> Path | None:
    if not (files := list(folder.glob(f"{FILE_NAME}*"))):
        return None
    kept = Path(tempfile.mkdtemp(prefix="before-restore-", dir=folder))
    for file in files:
        file.replace(kept / file.name)
    return kept
