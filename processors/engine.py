"""The fold over many chats and batches of events. Replay, the embedded driver and Kafka all run this."""

from collections import defaultdict
from collections.abc import MutableMapping, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

from reticent.processors.chat.configuration import NO_OVERLAY, Overlay, Profiles
from reticent.processors.chat.step import Wanted
from reticent.processors.fold import Input, event_of, fold
from reticent.processors.learned import laid_over
from reticent.processors.meaning import MeaningModel
from reticent.processors.reading import read, read_transcript
from reticent.processors.routing import AddressingModel, Router
from reticent.processors.service import receipts
from reticent.schemas.codec import dead_letter, encode
from reticent.schemas.errors import BadSettings, ReticentError
from reticent.schemas.events import (
    AnyChatEvent,
    Configuration,
    Correction,
    End,
    Event,
    Message,
    SettingsChange,
    Snapshot,
    Speech,
    Tick,
    Transcript,
)
from reticent.schemas.fields import chat_key
from reticent.schemas.outputs import ChatStatus, Output
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState
from reticent.schemas.weights import Weights

CHANGE_SETTINGS = (Configuration, SettingsChange, Snapshot)
_MAKE_NO_CHAT = (Tick, Correction)


class Models(NamedTuple):
    meaning: MeaningModel
    addressing: AddressingModel
    version: str  # of the code and the weights: replay is exact within one

    def under(self, weights: Weights) -> "Models":
        return Models(*laid_over(self.meaning, self.addressing, weights), self.version)


class Engine:
    def __init__(
        self,
        models: Models,
        *,
        chats: MutableMapping[str, ChatState] | None = None,
        overlay: Overlay = NO_OVERLAY,
        prompts: bool = False,
        traces: bool = False,
    ) -> None:
        self._own_models = models
        self.models = models.under(overlay.weights) if overlay.weights else models
        self.chats: MutableMapping[str, ChatState] = {} if chats is None else chats
        self._overlay = overlay
        self._wanted = Wanted(prompts, traces)
        self._profiles = Profiles(Configuration(), overlay, self.models.addressing)

    @property
    def configuration(self) -> Configuration:
        return self._profiles.configuration

    @property
    def speech(self) -> Speech:
        return self._profiles.speech

    def settings_of(self, source: str, chat: str) -> Settings:
        state = self.chats.get(chat_key(source, chat))
        return self._profiles.of(source, chat, state.overrides if state else {}).settings

    def settings_for(self, state: ChatState) -> Settings:
        return self._profiles.of(state.source, state.chat, state.overrides).settings

    def status(self, key: str) -> ChatStatus | None:
        state = self.chats.get(key)
        return receipts.status(state, self.settings_of(state.source, state.chat)) if state else None

    def fold(self, events: Sequence[Event]) -> list[Output]:
        """An event on which the fold raises becomes a dead letter, and leaves its chat as it was."""
        return list(chain.from_iterable(self.fold_each(events)))

    def fold_each(self, events: Sequence[Event]) -> list[list[Output]]:
        """The same, with the outputs of each event apart."""
        produced: list[list[Output]] = []
        for alone, run in groupby(events, key=self._stands_alone):
            for together in ([event] for event in run) if alone else [list(run)]:
                produced += self._fold_run(together)
        return produced

    def finish(self) -> list[Output]:
        """At the end of a file, time runs on until nothing is pending. A live log replays with nothing added."""
        if self.speech == "reported":
            return []
        waiting = [self.chats[key] for key in sorted(self.chats) if self.chats[key].pacing.tasks]
        return self.fold([End(chat=state.chat, source=state.source, ts=state.clock) for state in waiting])

    def _stands_alone(self, event: Any) -> bool:
        """The texts of a run of events are read together, before the fold, so none of them may rename the bot."""
        return type(event) in CHANGE_SETTINGS or (type(event) in _MAKE_NO_CHAT and event.key not in self.chats)

    def _fold_run(self, events: list[Any]) -> list[list[Output]]:
        """Chat by chat, so that each state is copied once and stays in the CPU's cache."""
        try:
            if isinstance(first := events[0], Configuration):
                return [self._configure(first)]
            if isinstance(first, _MAKE_NO_CHAT) and first.key not in self.chats:
                return [[receipts.receipt(first, [])] if first.receipt else []]
            keys = [event.key for event in events]
            batches = self._read_by_chat(keys, events)
        except Exception as error:
            if half := len(events) // 2:  # nothing has changed yet, so each half can be tried alone
                return [*self._fold_run(events[:half]), *self._fold_run(events[half:])]
            return [_failure(events[0], error)]
        produced = {key: iter(self._fold_chat(key, batch)) for key, batch in batches.items()}
        return [next(produced[key]) for key in keys]  # in the events' order

    def _read_by_chat(self, keys: list[str], events: list[AnyChatEvent]) -> dict[str, list[Input]]:
        routers = {key: self._router(key, event) for key, event in dict(zip(keys, events, strict=True)).items()}
        messages = [event for event in events if type(event) is Message]
        calls = [routers[key].spot(event) for key, event in zip(keys, events, strict=True) if type(event) is Message]
        readings = read(self.models.meaning, messages, calls)
        batches: dict[str, list[Input]] = defaultdict(list)
        for key, event in zip(keys, events, strict=True):
            if type(event) is Transcript:
                batches[key].append(read_transcript(self.models.meaning, routers[key], event))
            else:
                batches[key].append(next(readings) if type(event) is Message else event)
        return batches

    def _fold_chat(self, key: str, batch: list[Input]) -> list[list[Output]]:
        first = event_of(batch[0])
        state = self.chats.get(key) or ChatState(source=first.source, chat=first.chat)
        try:
            self.chats[key], produced = fold(state, batch, self._profiles, self._wanted)
        except Exception as error:
            if len(batch) == 1:
                return [_failure(first, error)]
            return [outputs for item in batch for outputs in self._fold_chat(key, [item])]
        return produced

    def _router(self, key: str, event: AnyChatEvent) -> Router:
        state = self.chats.get(key)
        return self._profiles.of(event.source, event.chat, state.overrides if state else {}).router

    def _configure(self, configuration: Configuration) -> list[Output]:
        if self.speech == "what_if":  # once history has diverged, nothing is really carried out again
            self._overlay = self._overlay._replace(speech="what_if")
        models, letters = self._own_models, []
        try:
            models = models.under(self._overlay.weights or configuration.weights)
        except BadSettings as error:  # the settings must hold all the same
            letters = _failure(configuration, error)
        self._profiles, self.models = Profiles(configuration, self._overlay, models.addressing), models
        return letters


def _failure(event: Event, error: Exception) -> list[Output]:
    cause = str(error) if isinstance(error, ReticentError) else f"the fold failed: {type(error).__name__}: {error}"
    if isinstance(event, Configuration):
        return [dead_letter(encode(event), cause)]
    letter = dead_letter(encode(event), cause, key=event.key)
    return [letter, receipts.receipt(event, [letter])] if event.receipt else [letter]
