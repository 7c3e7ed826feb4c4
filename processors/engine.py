"""The fold over many chats and batches of events. Replay, the embedded driver and Kafka all run this."""

from collections.abc import MutableMapping, Sequence
from itertools import groupby
from typing import NamedTuple

from reticent.processors.chat import history
from reticent.processors.chat.step import Wanted
from reticent.processors.fold import fold_message, fold_other
from reticent.processors.meaning import Meaning, MeaningModel
from reticent.processors.policy import NO_OVERLAY, Overlay, Policy
from reticent.processors.routing import AddressingModel, Call
from reticent.schemas.codec import dead_letter, encode
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import (
    AnyChatEvent,
    Configuration,
    End,
    Event,
    Message,
    SettingsChange,
    Snapshot,
    Speech,
    Tick,
)
from reticent.schemas.fields import chat_key
from reticent.schemas.outputs import ChatStatus, DeadLetter, Decision, Output, Receipt
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState

_MAY_RENAME_THE_BOT = (Configuration, SettingsChange, Snapshot)


class Models(NamedTuple):
    meaning: MeaningModel
    addressing: AddressingModel
    version: str  # of the code and the weights: replay is exact within one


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
        self.models = models
        self.chats: MutableMapping[str, ChatState] = {} if chats is None else chats
        self._overlay = overlay
        self._wanted = Wanted(prompts, traces)
        self._policy = Policy(Configuration(), overlay, models.addressing)

    @property
    def configuration(self) -> Configuration:
        return self._policy.configuration

    @property
    def speech(self) -> Speech:
        return self._policy.speech

    def settings_of(self, source: str, chat: str) -> Settings:
        state = self.chats.get(chat_key(source, chat))
        return self._policy.rules(source, chat, state.overrides if state else "").settings

    def status(self, key: str) -> ChatStatus | None:
        if (state := self.chats.get(key)) is None:
            return None
        return ChatStatus(
            clock=state.clock,
            messages=state.count,
            state=state.mood,
            pseudo_markers=state.markers,
            bot_share=history.bot_share(state, self.settings_of(state.source, state.chat).share),
            pending=tuple(part.id for task in state.tasks for part in task.parts),
            answering=tuple(flight.message for flight in state.flights),
            next_deadline=state.wake,
            muted_until=state.muted_until,
        )

    def fold(self, events: Sequence[Event]) -> list[Output]:
        """An event on which the fold raises becomes a dead letter, and leaves its chat as it was."""
        outputs: list[Output] = []
        for _, group in groupby(events, key=lambda event: type(event) in _MAY_RENAME_THE_BOT):
            self._fold_run(list(group), outputs)
        return outputs

    def finish(self) -> list[Output]:
        """At the end of a file, time runs on until nothing is pending. A live log replays with nothing added."""
        if self.speech == "reported":
            return []
        waiting = [state for state in self.chats.values() if state.tasks]
        return self.fold([End(chat=state.chat, source=state.source, ts=state.clock) for state in waiting])

    def _fold_run(self, events: list[Event], outputs: list[Output]) -> None:
        chats, wanted = self.chats, self._wanted
        readings = iter(self._read([event for event in events if isinstance(event, Message)]))
        for event in events:
            try:
                if isinstance(event, Configuration):
                    self._configure(event)
                    continue
                key = event.key
                state = chats.get(key) or ChatState(source=event.source, chat=event.chat)
                if isinstance(event, Message):
                    call, meaning = next(readings) or self._read_one(event)
                    chats[key], produced = fold_message(state, event, call, meaning, self._policy, wanted)
                elif isinstance(event, Tick) and key not in chats:
                    produced = []  # asking about a chat must not create it
                else:
                    chats[key], produced = fold_other(state, event, self._policy, wanted)
            except Exception as error:
                produced = [_dead_letter(event, error)]
            outputs += produced
            if not isinstance(event, Configuration) and event.receipt:
                status = self.status(event.key) if isinstance(event, Tick) else None
                outputs.append(_receipt(event, produced, status))

    def _read(self, messages: list[Message]) -> Sequence[tuple[Call, Meaning] | None]:
        """Spot the bot's name and read the meaning of many messages at once, which is much the cheaper way."""
        try:
            calls = [self._spot(message) for message in messages]
            return list(zip(calls, self.models.meaning.read([call.text for call in calls]), strict=True))
        except Exception:
            return [None] * len(messages)  # each is read alone, so that only the culprit fails

    def _read_one(self, message: Message) -> tuple[Call, Meaning]:
        call = self._spot(message)
        return call, self.models.meaning.read([call.text])[0]

    def _spot(self, message: Message) -> Call:
        state = self.chats.get(message.key)
        return self._policy.rules(message.source, message.chat, state.overrides if state else "").router.spot(message)

    def _configure(self, configuration: Configuration) -> None:
        if self.speech == "what_if":  # once history has diverged, its recorded outcomes never apply again
            self._overlay = self._overlay._replace(speech="what_if")
        self._policy = Policy(configuration, self._overlay, self.models.addressing)


def _dead_letter(event: Event, error: Exception) -> DeadLetter:
    cause = str(error) if isinstance(error, ReticentError) else f"the fold failed: {type(error).__name__}: {error}"
    return dead_letter(encode(event), cause, key="" if isinstance(event, Configuration) else event.key)


def _receipt(event: AnyChatEvent, produced: list[Output], status: ChatStatus | None) -> Receipt:
    return Receipt(
        chat=event.chat,
        source=event.source,
        id=event.receipt,
        ts=event.ts if event.received_ts is None else event.received_ts,
        decisions=tuple(output for output in produced if isinstance(output, Decision)),
        error=next((output.cause for output in produced if isinstance(output, DeadLetter)), ""),
        status=status,
    )
