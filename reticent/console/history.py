"""All that the console knows of one log: its records, the list of its chats, and replays of any of them."""

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice

from msgspec.structs import replace

from reticent.console.index import Chat, Index
from reticent.console.records import Records, configuration_key
from reticent.lab.inputs.log import Setup
from reticent.processors.chat.history import reason_of
from reticent.processors.engine import Engine
from reticent.processors.handlers.erasing import snapshot
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration, Delete, Erasure, Event, Message
from reticent.schemas.outputs import Decision
from reticent.schemas.reasons import Reason
from reticent.streams.drivers.embedded.erasure.index import event_of
from reticent.streams.drivers.replay import Replay
from reticent.streams.log import Entry, Stored, entry
from reticent.streams.readers.source import BATCH_EVENTS, Batch, Source

_FORGET = re.compile(r"[^/]*/forget\b", re.IGNORECASE)


class NotFound(ReticentError):
    """There is no such chat or message."""


class History:
    def __init__(self, records: Records, setup: Setup, partition_of: Callable[[str], int] = lambda _: 0) -> None:
        self.records, self.setup, self.partition_of = records, setup, partition_of
        self.index = Index()
        self._last_event = self._last_decision = -1
        self._run = secrets.token_hex(4)  # offsets mean nothing in another copy of the log

    def chat(self, key: str) -> Chat:
        if chat := self.index.chats.get(key):
            return chat
        raise NotFound("there is no such chat")

    def mark(self) -> str:
        """Taken before people's words are read, so that `erased_since` can tell whether they may still be shown."""
        return f"{self._run}.{self.records.last_erasure()}"

    def erased_since(self, mark: str) -> list[str] | None:
        """The chats that have had an erasure. None means that any may have."""
        run, _, offset = mark.partition(".")
        return self.records.erased_after(int(offset)) if run == self._run and offset.isdecimal() else None

    def advance(self) -> bool:
        """Take the next records into the index. Returns whether there were any."""
        events = self.records.page("events", self._last_event)
        for stored in events:
            if event := event_of(stored.value):
                self.index.add_event(event)
            self._last_event = stored.offset
        decisions = self.records.page("decisions", self._last_decision)
        for stored in decisions:
            with suppress(BadRecord):
                self.index.add_decision(stored.offset, decode(stored.value, Decision))
            self._last_decision = stored.offset
        return bool(events or decisions)

    def copy(self, events: Iterable[Event], partition: int = 0) -> None:
        """Add events to temporary records, and erase in them as the embedded store would."""
        entries = []
        for event in events:
            key = configuration_key(partition) if isinstance(event, Configuration) else event.key
            entries.append(Entry("events", key, encode(event)))
            if isinstance(event, Erasure | Delete) or (isinstance(event, Message) and _FORGET.match(event.text)):
                self.records.add(entries)
                entries.clear()
                self._erase(event)
        self.records.add(entries)

    def add(self, events: Iterable[Event], decisions: Iterable[Decision] = ()) -> None:
        """For a log that this process folds itself."""
        self.copy(events)
        self.records.add([entry("decisions", decision) for decision in decisions])
        while self.advance():
            pass

    def busiest(self, messages: int) -> list[str]:
        """The most recently active chats that hold about so many messages together."""
        keys = []
        for chat in self.index.find():
            if messages <= 0:
                break
            keys.append(chat.key)
            messages -= chat.messages
        return keys

    def source(self, keys: Collection[str]) -> Source:
        return _Chats(self, keys)

    def _erase(self, event: Erasure | Delete | Message) -> None:
        """A deletion or `/forget` acts at once: its erasure comes later or, in a file or an old log, never."""
        engine = self._replayed(event.key)
        if not (state := engine.chats.get(event.key)):
            return
        bot = engine.settings_of(event.source, event.chat).bot.id
        erasure = Erasure(chat=event.chat, source=event.source, ts=event.ts, number=state.erased.count, bot=bot)
        if isinstance(event, Erasure):
            self.records.erase(event, snapshot(state))
        elif isinstance(event, Delete):
            self.records.erase(replace(erasure, messages=(event.id,)), snapshot(state))
        elif reason_of(state, event.id) is Reason.COMMAND:
            self.records.erase(erasure := replace(erasure, user=event.author.id, command=event.id), snapshot(state))
            self.index.add_event(erasure)

    def _replayed(self, key: str) -> Engine:
        """An engine that has folded the chat up to now. It starts at the latest erasure, whose snapshot is exact."""
        since, own = self.records.erased_at(key), [key]
        configurations = self.records.event_offsets([configuration_key(self.partition_of(key))])
        in_force = [offset for offset in configurations if offset <= since][-1:]
        later = [*self.records.event_offsets(own, since), *(offset for offset in configurations if offset > since)]
        replay = Replay(*self.setup)
        for batch in batches_of(self.records.events(own, in_force + sorted(later))):
            replay.fold(batch)
        return replay.engine


class _Chats(Source):
    """Some of the chats, with the configurations that they ran under."""

    def __init__(self, history: History, keys: Collection[str]) -> None:
        super().__init__()
        self._history, self._keys = history, sorted(keys, key=history.partition_of)
        self.titles = {chat.chat: chat.title for key in keys if (chat := history.index.chats.get(key)) and chat.title}

    def batches(self, *, quietly: bool = False) -> Iterator[Batch]:
        records = self._history.records
        for partition, chats in groupby(self._keys, self._history.partition_of):
            keys = [*chats, configuration_key(partition)]
            for batch in batches_of(records.events(keys, records.event_offsets(keys))):
                yield batch._replace(partition=partition)


def batches_of(records: Iterable[Stored]) -> Iterator[Batch]:
    numbered = ((stored.offset, event) for stored in records if (event := event_of(stored.value)))
    while taken := list(islice(numbered, BATCH_EVENTS)):
        yield Batch.of(taken, "offset")
