"""All that the console knows of one log: its records, the list of its chats, and replays of any of them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice

from msgspec.structs import replace

from reticent.console.index import Chat, Index
from reticent.console.records import Records, configuration_key
from reticent.lab.inputs.log import Setup
from reticent.processors.handlers.erasing import snapshot
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration, Delete, Erasure, Event, Message
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Decision
from reticent.schemas.reasons import Reason
from reticent.streams.drivers.embedded.erasure.index import event_of
from reticent.streams.drivers.replay import Folded, Replay
from reticent.streams.log import Entry, Stored, entry
from reticent.streams.readers.source import BATCH_EVENTS, Batch, Source


class NotFound(ReticentError):
    """There is no such chat or message."""


class History:
    def __init__(self, records: Records, setup: Setup, partition_of: Callable[[str], int] = lambda _: 0) -> None:
        self.records, self.setup, self.partition_of = records, setup, partition_of
        self.index = Index()
        self._last_event = self._last_decision = -1

    def chat(self, key: str) -> Chat:
        if chat := self.index.chats.get(key):
            return chat
        raise NotFound("there is no such chat")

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
        """Add events to temporary records, and carry their erasures out."""
        entries = []
        for event in events:
            key = configuration_key(partition) if isinstance(event, Configuration) else event.key
            entries.append(Entry("events", key, encode(event)))
            if isinstance(event, Erasure):
                self.records.add(entries)
                entries.clear()
                if state := self.replayed(key).engine.chats.get(key):
                    self.records.erase(event, snapshot(state))
        self.records.add(entries)

    def copy_replayed(self, folded: Folded, replay: Replay) -> None:
        """Only a live run logs its erasures, so here the deletions and `/forget`s get theirs."""
        commands = {(each.key, each.message) for each in folded.decisions if each.reason is Reason.COMMAND}
        erasures = (_erasure_after(event, commands, replay) for event in folded.events)
        self.copy(each for pair in zip(folded.events, erasures, strict=True) for each in pair if each)
        self.records.add([entry("decisions", decision) for decision in folded.decisions])

    def replayed(self, key: str) -> Replay:
        """A replay that has folded the chat up to now. It starts at the latest erasure, whose snapshot is exact."""
        since, own = self.records.erased_at(key), [key]
        configurations = self.records.event_offsets([configuration_key(self.partition_of(key))])
        in_force = [offset for offset in configurations if offset <= since][-1:]
        later = [*self.records.event_offsets(own, since), *(offset for offset in configurations if offset > since)]
        replay = Replay(*self.setup)
        for batch in batches_of(self.records.events(own, in_force + sorted(later))):
            replay.fold(batch)
        return replay

    def own_settings(self, key: str) -> Overrides:
        """What settings events and commands have set in the chat."""
        state = self.replayed(key).engine.chats.get(key)
        return state.overrides if state else {}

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


def _erasure_after(event: Event, commands: Collection[tuple[str, str]], replay: Replay) -> Erasure | None:
    if not (isinstance(event, Delete) or (isinstance(event, Message) and (event.key, event.id) in commands)):
        return None
    settings = replay.engine.settings_of(event.source, event.chat)
    erasure = Erasure(chat=event.chat, source=event.source, ts=event.ts, number=0, bot=settings.bot.id)
    if isinstance(event, Delete):
        return replace(erasure, messages=(event.id,))
    is_forget = event.text.partition("/")[2].lower().startswith("forget")
    return replace(erasure, user=event.author.id, command=event.id) if is_forget else None
