"""Replays one corrected chat, and keeps what is needed to look at each corrected moment again."""

from itertools import pairwise
from typing import NamedTuple

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import EVERYTHING, Joiner, Moment
from reticent.lab.training.teaching.reading import Chat
from reticent.lab.tuning.explain import KEPT_EVENTS, Case
from reticent.processors.engine import Engine
from reticent.schemas.events import Configuration, Event, Message, SettingsChange, Snapshot, Speech, Tick
from reticent.schemas.fields import Overrides
from reticent.schemas.overrides import items
from reticent.schemas.settings import Settings
from reticent.schemas.weights import Weights
from reticent.streams.drivers.replay import Replay
from reticent.streams.readers.source import BATCH_EVENTS, Batch

_LEAD_IN, _LEAD_OUT = 100, 100  # the events around a message over which another setting is tried


class _Point(NamedTuple):
    """Where the replay stood before an event."""

    opening: list[Event]  # the configuration and the chat's state, which stand in for all the earlier events
    settings: Settings
    speech: Speech


class Replayed:
    def __init__(self, chat: Chat, setup: Setup) -> None:
        self.chat, self.setup = chat, setup
        self.moments: dict[str, Moment] = {}
        self._places = {
            event.id: place
            for place, event in reversed(list(enumerate(chat.events)))
            if isinstance(event, Message) and event.id in chat.corrections
        }
        self._points: dict[int, _Point] = {}
        self._run()

    def scene(self, message: str) -> list[Event]:
        """The shortest log in which the message is decided as it was here."""
        place = self._places[message]
        return [*self._points[place].opening, self.chat.events[place]]

    def surroundings(self, message: str) -> list[Event]:
        return self._around(self._places[message], self._places[message])

    def cropped(self) -> Chat:
        """The chat from shortly before its first corrected message until shortly after its last."""
        places = self._places.values()
        if not places:
            return self.chat._replace(events=[])
        return self.chat._replace(events=self._around(min(places), max(places)))

    def as_logged(self, setup: Setup) -> "Replayed":
        """The same chat with the settings and weights that it had at each time."""
        configurations = [event for event in self.chat.events if isinstance(event, Configuration)] or [Configuration()]
        is_same = self.setup.overlay.forced == setup.overlay.forced and all(
            each.weights == self.setup.overlay.weights for each in configurations
        )
        return self if is_same else Replayed(self.chat, setup)

    def case(self, message: str) -> Case | None:
        """None if the log lacks the message, or a decision on it."""
        if message not in self._places or message not in self.moments:
            return None
        place = self._places[message]
        earlier = self.chat.events[max(place - KEPT_EVENTS, 0) : place + 1]
        history: list[Event] = [event for event in earlier if not isinstance(event, Tick | Configuration)]
        point = self._points[place]
        return Case(self.moments[message], point.settings, history, point.speech == "shadow")

    def with_checks(self, case: Case) -> Case:
        """Traces are too slow for a whole chat, so the one moment is replayed with them."""
        moment, scene = case.moment, self.scene(case.moment.message.id)
        folded = Replay(*self.setup, traces=True).fold(Batch(scene, range(len(scene)), (), "event"))
        trace = next((trace for trace in folded.traces if trace.message == moment.message.id), None)
        return case._replace(moment=moment._replace(checks=trace.checks, judgment=trace.judgment)) if trace else case

    def _around(self, first: int, last: int) -> list[Event]:
        start = max(first - _LEAD_IN, 0)
        return [*self._points[start].opening, *self.chat.events[start : last + _LEAD_OUT]]

    def _run(self) -> None:
        events, places = self.chat.events, self._places.values()
        marks = {*places, *(max(place - _LEAD_IN, 0) for place in places)}
        replay, joiner = Replay(*self.setup), Joiner(EVERYTHING, {})
        for start, end in pairwise([*sorted({*marks, *range(0, len(events), BATCH_EVENTS)}), len(events)]):
            if start in marks:
                self._points[start] = self._point(replay.engine)
            folded = replay.fold(Batch(events[start:end], range(start, end), (), "event"))
            self.moments |= {moment.decision.message: moment for moment in joiner.join(folded)}
        self.moments |= {moment.decision.message: moment for moment in joiner.join(replay.finish())}

    def _point(self, engine: Engine) -> _Point:
        chat, opening = self.chat, list[Event]([engine.configuration])
        if state := engine.chats.get(chat.key):
            opening.append(Snapshot(source=chat.source, chat=chat.id, ts=state.clock, state=state))
        return _Point(opening, engine.settings_of(chat.source, chat.id), engine.speech)


def as_of_today(chat: Chat, setup: Setup, weights: Weights) -> Setup:
    """These weights, and the chat's latest settings, from its first message on."""
    return setup.changed(weights=weights, forced=_changed_settings(chat, setup) | setup.overlay.forced)


def _changed_settings(chat: Chat, setup: Setup) -> Overrides:
    engine, used = Engine(setup.models, overlay=setup.overlay), set[Settings]()
    latest = engine.settings_of(chat.source, chat.id)
    for event, following in pairwise([Configuration(), *chat.events, None]):
        if isinstance(event, Configuration | SettingsChange | Snapshot):
            engine.fold([event])
            latest = engine.settings_of(chat.source, chat.id)
        if isinstance(following, Message):
            used.add(latest)
    values = dict(items(latest))
    changed = {key: values[key] for settings in used for key, value in items(settings) if value != values[key]}
    # In imported history, somebody else may have played the bot.
    return {key: value for key, value in changed.items() if not (key.startswith("bot.") and "bot.id" in changed)}
