"""Turns a chat log into history for a deployment: decided as `reticent replay` decides it, and never answered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial

from msgspec.structs import replace

from reticent.processors.chat.configuration import NO_OVERLAY, Overlay, Profiles
from reticent.processors.engine import Models
from reticent.schemas import overrides
from reticent.schemas.events import AnyChatEvent, Configuration, End, Event, Message, SettingsChange, Snapshot
from reticent.schemas.fields import Overrides
from reticent.schemas.settings import Settings
from reticent.streams.maintenance.live_chats import LiveChats


@dataclass(slots=True)
class _Chat:
    source: str
    id: str
    ts: float = 0.0
    profiles: Profiles | None = None  # under which `temporary` was worked out
    own: Overrides = field(default_factory=dict)  # from the log's settings events
    temporary: Overrides = field(default_factory=dict)  # for the time of the import
    receipts: set[str] = field(default_factory=set)


class History:
    """The deployment's configuration stays as it is, since live chats run on it.

    Where a replay would have other settings, such as those of `--bot`, the chat gets them as overrides until the end.
    """

    def __init__(self, models: Models, logged: Configuration, overlay: Overlay, live: LiveChats) -> None:
        self._new_profiles = partial(Profiles, overlay=overlay, addressing=models.addressing)
        self._replayed = self._new_profiles(Configuration())
        self._live, self._as_live = live, self._new_profiles(Configuration(sources=live.identities))
        self._logged = Profiles(logged, NO_OVERLAY, models.addressing)
        self._chats: dict[str, _Chat] = {}

    @property
    def chats(self) -> int:
        return len(self._chats)

    def convert(self, event: Event, format: str) -> list[AnyChatEvent]:
        """Raises `BadSettings` for settings that the fold would refuse."""
        if isinstance(event, Configuration):
            self._replayed = self._new_profiles(event)
            return []
        joined = self._live.join(event, format)
        profiles, event = self._replayed if joined is event else self._as_live, joined  # a live chat knows its bot
        chat = self._chats.get(event.key) or self._chats.setdefault(event.key, _Chat(event.source, event.chat))
        if event.receipt and not isinstance(event, Message):  # the import drops the id by which the fold knows a repeat
            if event.receipt in chat.receipts:
                return []
            chat.receipts.add(event.receipt)
        chat.ts = event.ts
        if isinstance(event, SettingsChange):
            changes = overrides.flatten(event.set)
            overrides.refuse_unknown(changes)
            own = {key: value for key, value in (chat.own | changes).items() if value is not None}
            return [replace(event, set=changes | self._override(chat, own, profiles), receipt="")]
        if isinstance(event, Snapshot):
            changes = self._override(chat, event.state.overrides, profiles)
            return [_as_history(event), *_change(chat, changes)]
        changes = {} if chat.profiles is profiles else self._override(chat, chat.own, profiles)
        return [*_change(chat, changes), _as_history(event)]

    def end(self) -> Iterator[AnyChatEvent]:
        for _, chat in sorted(self._chats.items()):  # as a replay ends them
            yield End(chat=chat.id, source=chat.source, ts=chat.ts)
            yield from _change(chat, {key: chat.own.get(key) for key in chat.temporary})

    def _override(self, chat: _Chat, own: Overrides, profiles: Profiles) -> Overrides:
        """The changes that give the chat a replay's settings."""
        overrides.behaviour(own)
        wanted = _settings(profiles, chat, own)
        temporary: Overrides = {}
        for _ in range(2):  # a preset may move further keys
            temporary |= _difference(wanted, _settings(self._logged, chat, own | temporary))
        undone = {key: own.get(key) for key in chat.temporary}
        chat.profiles, chat.own, chat.temporary = profiles, own, temporary
        return undone | temporary


def _settings(profiles: Profiles, chat: _Chat, layer: Overrides) -> Settings:
    return profiles.of(chat.source, chat.id, layer).settings


@lru_cache(256)
def _difference(wanted: Settings, given: Settings) -> Overrides:
    given_values = dict(overrides.items(given))
    return {key: value for key, value in overrides.items(wanted) if value != given_values[key]}


def _change(chat: _Chat, changes: Overrides) -> list[SettingsChange]:
    """Dated 0, so that it does not move the chat's clock."""
    return [SettingsChange(chat=chat.id, source=chat.source, ts=0, set=changes)] if changes else []


def _as_history(event: AnyChatEvent) -> AnyChatEvent:
    if isinstance(event, Message):
        return replace(event, imported=True, receipt="")
    if isinstance(event, Snapshot):  # its waiting tasks were live when it was taken
        live = event.state
        state = replace(
            live,
            timekeeping=replace(live.timekeeping, imported=True),
            pacing=replace(live.pacing, tasks=tuple(replace(task, imported=True) for task in live.pacing.tasks)),
            speech=replace(live.speech, in_flight=()),
        )
        return replace(event, state=state, receipt="")
    return replace(event, receipt="")
