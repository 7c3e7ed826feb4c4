"""Works the chats' states out again from the events. Nothing is decided, called or sent a second time.

The events of a chat that the fold has held, because its state was damaged, get their first decisions here.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from reticent.processors.engine import Models
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.streams.log import Entry, Rows, Stored, read_row
from reticent.streams.maintenance.tables import Scratch, Table, chunks, stopped, tables, write_rows
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import deltas, statuses
from reticent.streams.stages.fold.rows import HELD, DamagedState, stored_chats, stored_state
from reticent.streams.stages.fold.stage import FoldStage

_REBUILT = ("wake:", "configuration", statuses.ROW)  # besides the states


class Rebuilt(NamedTuple):
    chats: int
    differing: int


class _Scratch(Scratch):
    """It keeps the outputs while `deciding`."""

    def __init__(self) -> None:
        super().__init__()
        self.deciding = False
        self.outputs: list[Entry] = []
        self.snapshots: list[Stored] = []

    async def commit(
        self,
        entries: Sequence[Entry],
        rows: Mapping[str, bytes | None],
        position: int | None = None,
        snapshots: Sequence[Stored] = (),
    ) -> None:
        await super().commit(entries, rows, position)
        if self.deciding:
            self.outputs += entries
            self.snapshots += snapshots


async def rebuild(deployment: Deployment, *, write: bool) -> Rebuilt:
    models = load_models(deployment.models.path)
    async with stopped(deployment) as driver, tables(driver.log, "fold") as partitions:
        folded = {table.number: _Scratch() for table in partitions}
        for number, records in groupby(driver.log.read("events"), lambda stored: stored.partition):
            await _fold(models, records, partitions[number], folded[number])
        changes = [_changes(table, folded[table.number]) for table in partitions]
        if write:
            for table, rows in zip(partitions, changes, strict=True):
                await write_rows(table, rows.items())
                if held := [name for name, _ in table.scan(HELD)]:
                    scratch = folded[table.number]
                    await table.commit(scratch.outputs, dict.fromkeys(held), None, scratch.snapshots)
    chats = sum(1 for scratch in folded.values() for _ in stored_chats(scratch))
    return Rebuilt(chats, sum(key.startswith(deltas.CHAT) for rows in changes for key in rows))


async def _fold(models: Models, records: Iterator[Stored], table: Table, scratch: _Scratch) -> None:
    """Fold the records that the table's stage has read."""
    stage, end = FoldStage(scratch, models), table.position
    held_from = {name.removeprefix(HELD): read_row(name, value, int) or end for name, value in table.scan(HELD)}
    read = (stored for stored in records if stored.offset < end)
    if first := next(read, None):
        await stage.take([first])
        if not scratch.get("configuration"):
            raise _incomplete()
    for is_held, run in groupby(read, lambda stored: stored.offset >= held_from.get(stored.key, end)):
        scratch.deciding = is_held
        for batch in chunks(run):
            await stage.take(batch)


def _changes(table: Table, scratch: _Scratch) -> Rows:
    chats = set(stored_chats(scratch))
    if not chats.issuperset(stored_chats(table)):
        raise _incomplete()
    stored, rebuilt = ({key: row for prefix in _REBUILT for key, row in side.scan(prefix)} for side in (table, scratch))
    rows = {key: rebuilt.get(key) for key in stored.keys() | rebuilt.keys() if stored.get(key) != rebuilt.get(key)}
    for key in chats:
        if _differs(table, scratch, key):
            rows |= {name: scratch.get(name) for name in deltas.names_of(key) if scratch.get(name) != table.get(name)}
            rows[deltas.CHAT + key] = scratch.get(deltas.CHAT + key)
    return rows


def _differs(table: Table, scratch: _Scratch, key: str) -> bool:
    """States are compared by value, since 0 and 0.0 encode differently."""
    try:
        return stored_state(table, key) != stored_state(scratch, key)
    except DamagedState:
        return True


def _incomplete() -> ReticentError:
    return ReticentError("the events no longer reach back to their start, so a rebuild would lose state; none was made")
