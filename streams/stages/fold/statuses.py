"""Writes each chat's status to the optional topic that the Faust tables follow.

Decisions alone do not tell it: an outcome, an insight, a deletion or the passing of time moves a chat's values with no
decision. So while the topic exists, each commit holds an update for every chat that it touched.

A row says for which topic and settings every chat has been written, and any commit without updates takes that back.
Whenever the row does not hold, every chat is written again, in the background.
"""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import blake2b

from msgspec import Struct

from reticent.processors.engine import Engine
from reticent.processors.service.receipts import status_update
from reticent.schemas.codec import encode
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.schemas.state import ChatState
from reticent.streams.log import Entry, Partition, Rows, read_row
from reticent.streams.stages.fold.rows import stored_chats, stored_state

ROW = "statuses"
CHATS_AT_ONCE = 500  # so that new events never wait for long
CATCH_UP_SECONDS = 1.0  # nor do ticks
_SHOWN_SETTINGS = ("share.window_", "affect.")


class Written(Struct, frozen=True):
    number: int  # of the latest updates
    complete_for: str
    v: Version = FORMAT_VERSION


class Statuses:
    def __init__(
        self, partition: Partition, engine: Engine, topic_id: Callable[[], str], now: Callable[[], float]
    ) -> None:
        self._partition, self._engine, self._topic_id, self._now = partition, engine, topic_id, now
        stored = partition.get(ROW)
        self._written = (stored and read_row(ROW, stored, Written)) or Written(0, "")
        self._target = self._written.complete_for
        self._missing: list[str] | None = [] if self._target else None  # chats; None until they are listed
        self._settings: tuple[Configuration | None, str] = None, ""

    def updates(self, keys: Iterable[str], rows: Rows) -> list[Entry]:
        """For the commit that has changed these chats."""
        if self._retarget():
            return self._entries(filter(None, map(self._engine.chats.get, keys)), rows)
        if self._written.complete_for:
            self._written = Written(self._written.number, "")
            rows[ROW] = encode(self._written)
        return []

    async def catch_up(self, folding: asyncio.Lock) -> None:
        """Write the chats that the topic lacks, for a while."""
        until = time.monotonic() + CATCH_UP_SECONDS
        while time.monotonic() < until and self._topic_id():
            async with folding:
                if not self._retarget() or self._missing == []:
                    return
                if self._missing is None:
                    self._missing = list({*self._engine.chats, *stored_chats(self._partition)})
                keys, self._missing = self._missing[-CHATS_AT_ONCE:], self._missing[:-CHATS_AT_ONCE]
                rows: Rows = {}
                await self._partition.commit(self._entries(filter(None, map(self._state, keys)), rows), rows)

    def _retarget(self) -> bool:
        """Start again if the topic or the settings are new, and say whether there is a topic."""
        target = (topic := self._topic_id()) and f"{topic} {self._settings_checksum()}"
        if target != self._target:
            self._target, self._missing = target, None
        return bool(target)

    def _entries(self, states: Iterable[ChatState], rows: Rows) -> list[Entry]:
        number = max(self._written.number + 1, int(self._now() * 1e6))  # so that it also grows when the row was lost
        self._written = Written(number, self._target if self._missing == [] else "")
        rows[ROW] = encode(self._written)
        entries = []
        for state in states:
            with suppress(ReticentError):  # the fold refuses this chat's events too, as dead letters
                update = status_update(state, self._engine.settings_for(state), number)
                entries.append(Entry("statuses", update.key, encode(update)))
        return entries

    def _state(self, key: str) -> ChatState | None:
        with suppress(ReticentError):  # it is damaged, and after `reticent rebuild` all chats are written again
            return self._engine.chats.get(key) or stored_state(self._partition, key)
        return None

    def _settings_checksum(self) -> str:
        """Of those that change an idle chat's status."""
        if self._settings[0] is not (configuration := self._engine.configuration):
            layers = [("", configuration.settings), *configuration.sources.items(), *configuration.chats.items()]
            shown = [(name, *item) for name, layer in layers for item in layer.items() if _is_shown(item[0])]
            self._settings = configuration, blake2b(encode([configuration.engine, shown]), digest_size=8).hexdigest()
        return self._settings[1]


def _is_shown(setting: str) -> bool:
    return setting.startswith(_SHOWN_SETTINGS)
