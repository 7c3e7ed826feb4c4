"""Reads a log's corrections, and the chats that they are about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reticent.lab.inputs.erased import erased_messages
from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import MessageKey
from reticent.processors.engine import Engine
from reticent.processors.erasure import redact
from reticent.schemas.deployment import Deployment
from reticent.schemas.events import Configuration, Correction, Erasure, Event, Message, Outcome
from reticent.schemas.fields import chat_key
from reticent.streams.readers.source import Source
from reticent.streams.settings.file import SettingsFile

# Chats that nobody corrected are replayed too, up to these limits, to see what a retraining does to them.
OTHER_CHATS, OTHER_EVENTS = 100, 20_000

_CORRECTING = re.compile(r"/(?:wrong|missed)", re.IGNORECASE).search


class Chat(NamedTuple):
    source: str
    id: str
    events: list[Event]  # with the configurations among them, and without erased words
    corrections: dict[str, Correction]  # by message: the latest, which may be a withdrawal

    @property
    def key(self) -> str:
        return chat_key(self.source, self.id)


class Reading(NamedTuple):
    chats: list[Chat]
    configuration: Configuration  # the one in force


def read(
    source: Source, setup: Setup, extra: Sequence[Correction], only: MessageKey | None = None, *, others: bool = False
) -> Reading:
    """The corrected chats, or `only` that of one message. With `others`, a sample of the rest too."""
    wanted, latest = _choose(source, extra, others)
    wanted = {chat_key(*only[:2])} if only else wanted
    events: dict[str, list[Event]] = {}
    configurations: dict[int, list[Event]] = defaultdict(list)
    chats_of: dict[int, list[list[Event]]] = defaultdict(list)
    for batch in source.batches(quietly=True):
        for event in batch.events:
            if isinstance(event, Configuration):
                for kept in (configurations[batch.partition], *chats_of[batch.partition]):
                    kept.append(event)
            elif (key := event.key) in wanted:
                if key not in events:
                    events[key] = configurations[batch.partition][-1:]
                    chats_of[batch.partition].append(events[key])
                events[key].append(event)
    for correction in extra:
        if correction.key in wanted:
            events.setdefault(correction.key, []).append(correction)
    chats = [_chat(each, setup) for each in events.values()]
    if only:
        chats = [chat._replace(corrections=_only(chat.corrections, only[2])) for chat in chats]
    return Reading(chats, latest)


def _only(corrections: dict[str, Correction], message: str) -> dict[str, Correction]:
    return {message: corrections[message]} if message in corrections else {}


def _choose(source: Source, extra: Sequence[Correction], others: bool) -> tuple[set[str], Configuration]:
    corrected, latest = {correction.key for correction in extra}, Configuration()
    sizes: dict[str, int] = {}  # the latest to speak comes last
    for batch in source.batches(quietly=True):
        for event in batch.events:
            if isinstance(event, Configuration):
                latest = event
            elif isinstance(event, Correction) or (isinstance(event, Message) and _CORRECTING(event.text)):
                corrected.add(event.key)
            elif others:
                sizes[event.key] = sizes.pop(event.key, 0) + 1
    sample, room = set[str](), OTHER_EVENTS
    for key, size in reversed(sizes.items()):
        if key not in corrected and size <= room and len(sample) < OTHER_CHATS:
            sample.add(key)
            room -= size
    return corrected | sample, latest


def _chat(events: list[Event], setup: Setup) -> Chat:
    first = next(event for event in events if not isinstance(event, Configuration))
    answered = {sent: event.message for event in events if isinstance(event, Outcome) for sent in event.sent}
    corrections = {answered.get(each.message, each.message): each for each in _corrections(events, setup)}
    return Chat(first.source, first.chat, _without_erased(events, setup), corrections)


def _corrections(events: list[Event], setup: Setup) -> Iterator[Correction]:
    """A live bot logs one for each `/wrong` and `/missed`. In any other log, a replay has to find those."""
    logged = {event.command for event in events if isinstance(event, Correction)}
    typed = {event.id for event in events if isinstance(event, Message) and _CORRECTING(event.text)} - logged
    produced = Engine(setup.models, overlay=setup.overlay).fold_each(events) if typed else [[]] * len(events)
    for event, outputs in zip(events, produced, strict=True):
        yield from (each for each in outputs if isinstance(each, Correction) and each.command in typed)
        if isinstance(event, Correction):
            yield event


def _without_erased(events: list[Event], setup: Setup) -> list[Event]:
    logged = next((event for event in reversed(events) if isinstance(event, Configuration)), Configuration())
    file = SettingsFile(Deployment(), setup.overlay.settings | setup.overlay.forced, setup.overlay.chats)
    chat_events = (event for event in events if not isinstance(event, Configuration))
    erased = set[str]().union(*erased_messages(chat_events, logged, file).values())
    bot = next((event.bot for event in events if isinstance(event, Erasure)), "")
    return [redact(event, erased, bot) for event in events] if erased else events
