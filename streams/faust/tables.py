"""The rows of the three tables, and the rule that a row is only ever replaced by a later one."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from faust.types import TP, EventT
from msgspec import to_builtins

from reticent.schemas.outputs import Decision, StatusUpdate
from reticent.streams.faust.internals.app import OwnedTable

Row = dict[str, Any]


class ChatRows(NamedTuple):
    """Each field is named for its table."""

    state: Row
    markers: Row
    bot_share: Row


def rows_of_status(status: StatusUpdate) -> ChatRows:
    window = {
        "window": [to_builtins(line) for line in status.window],
        "window_seconds": status.window_seconds,
        "window_messages": status.window_messages,
    }
    return _rows(status, window, [status.number])


def rows_of_decision(decision: Decision, offset: int) -> ChatRows:
    """They stand until the chat's first status, which tells more: every status has a higher version."""
    return _rows(decision, dict.fromkeys(["window", "window_seconds", "window_messages"]), [0, decision.ts, offset])


def _rows(record: Decision | StatusUpdate, window: Row, version: list[float]) -> ChatRows:
    stamp = {"ts": record.ts, "version": version}
    return ChatRows(
        state=to_builtins(record.state) | stamp,
        markers=to_builtins(record.pseudo_markers) | stamp,
        bot_share={"share": record.bot_share} | window | stamp,
    )


class VersionedTable(OwnedTable):
    """Nothing fences a Faust changelog, so a worker that wakes after a takeover may add an old row behind a new one.

    Recovery keeps the new row, and writes it again, since compaction would keep the old one.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, key_type=str, **options)
        self.key_serializer = "raw"  # as in the other topics, so that Faust's router finds a chat's worker
        self._outdated: dict[str, int] = {}  # the keys whose last record is an old row, with their partitions

    def put(self, key: str, row: Row) -> None:
        if key not in self or row["version"] > self[key]["version"]:
            self[key] = row

    def apply_changelog_batch(self, batch: Iterable[EventT[Any]]) -> None:
        for event in batch:
            key: Any = event.key
            row: Any = event.value
            if row and key in self and row["version"] < self[key]["version"]:
                self._outdated[key] = event.message.partition
            else:
                self._outdated.pop(key, None)
                super().apply_changelog_batch([event])

    async def on_recovery_completed(self, active_tps: set[TP], standby_tps: set[TP]) -> None:
        await super().on_recovery_completed(active_tps, standby_tps)
        outdated, self._outdated = self._outdated, {}
        for key, partition in outdated.items():
            if key in self:
                self.send_changelog(partition, key, self[key])
