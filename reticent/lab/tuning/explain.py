"""One message's path through the layers, and the settings that would change it."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from reticent.lab.inputs.log import Bench, Setup
from reticent.lab.replay.feature_labels import label_of
from reticent.lab.replay.messages import EVERYTHING, Joiner, MessageKey, Moment, Selection
from reticent.lab.replay.timeline import chat_name, quote, verdict
from reticent.lab.terminal import bold, moment_of, paint, plain
from reticent.lab.tuning.suggestions import candidates, hint
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration, Event, Message, Tick
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Action
from reticent.schemas.settings import Settings
from reticent.streams.drivers.replay import Replay
from reticent.streams.readers.source import Batch, Source

_SHOWN_BEFORE = 3
KEPT_EVENTS = 400


class Case(NamedTuple):
    moment: Moment
    settings: Settings  # as they were then
    history: list[Event]  # of its chat, ending with the message
    is_shadow: bool = False  # only the recorded messages of the bot counted as its speech

    def means_at_once(self, want: Action) -> bool:
        """To want what the message got after a wait is to want it without the wait."""
        return want == "pending" or (self.moment.ends_as(want) and not self.moment.is_arrival)

    def is_met(self, want: Action | None, moment: Moment) -> bool:
        return want is None or (moment.arrival.action == want if self.means_at_once(want) else moment.ends_as(want))


def find(source: Source, message: str, selection: Selection) -> MessageKey:
    found = {
        (event.source, event.chat, event.id): None
        for batch in source.batches(quietly=True)
        for event in batch.events
        if type(event) is Message and event.id == message and selection.has_chat(event.chat, source.titles)
    }
    if not found:
        where = "that chat" if selection.chats else "the log"
        raise ReticentError(f"{where} has no message {message!r}; `reticent replay` shows each id after a #")
    if len(found) > 1:
        chats = ", ".join(chat_name(chat, source.titles) for _, chat, _ in list(found)[:10])
        raise ReticentError(f"{len(found)} chats have a message {message!r}; choose one with --chat: {chats}")
    return next(iter(found))


def investigate(bench: Bench, setup: Setup, key: MessageKey) -> Case:
    follower = _Follower(bench.replay(setup, traces=True), key)
    history: deque[Event] = deque(maxlen=KEPT_EVENTS)
    settings = None
    for batch in _own_batches(bench.batches(streams=False), key):
        follower.follow(batch)
        if settings is None:
            history.extend(event for event in batch.events if not isinstance(event, Tick | Configuration))
            settings = follower.replay.engine.settings_of(*key[:2]) if follower.moment else None
        if follower.is_done:
            break
    if not (moment := follower.end()) or not settings:
        raise ReticentError(f"the message {key[2]!r} got no decision: its record is bad, or a snapshot holds it")
    return Case(moment, settings, list(history), follower.replay.engine.speech == "shadow")


def remedies(source: Source, setup: Setup, case: Case, want: Action | None = None) -> dict[str, tuple[object, Moment]]:
    """For each setting, the nearest value that gives the wanted action, or any other. A replay proves each."""
    key, forced = case.moment.key, setup.overlay.forced
    trials = [
        (name, value, _Follower(Replay(*setup.changed(forced=forced | {name: value})), key))
        for name, value in candidates(case.moment, case.settings, widely=bool(want))
    ]
    for batch in _own_batches(source.batches(quietly=True), key):
        if not (running := [follower for _, _, follower in trials if not follower.is_done]):
            break
        for follower in running:
            follower.follow(batch)
    found: dict[str, tuple[object, Moment]] = {}
    for name, value, follower in trials:
        if (moment := follower.end()) and _actions(moment) != _actions(case.moment) and case.is_met(want, moment):
            found.setdefault(name, (value, moment))
    return found


def lines(
    case: Case, changes: Mapping[str, tuple[object, Moment]], titles: Mapping[str, str], want: Action | None = None
) -> Iterator[str]:
    moment, arrival = case.moment, case.moment.arrival
    yield bold(f"{chat_name(arrival.chat, titles)} · {moment_of(arrival.ts)} UTC · #{plain(arrival.message)}")
    for earlier in [event for event in case.history[:-1] if isinstance(event, Message)][-_SHOWN_BEFORE:]:
        yield paint("  " + plain(quote(earlier), 110), "silent")
    yield "> " + plain(quote(moment.message), 1000)
    yield ""
    yield bold(f"{'layer':<10}{'rule':<15}{'holds':<7}{'value':>7}{'limit':>9}  setting")
    for layer, checks in groupby(moment.checks, lambda check: check.reason.layer):
        for position, check in enumerate(checks):
            yield f"{'' if position else layer:<10}{_check_line(check)}"
    yield ""
    yield f"{'decision':<10}" + paint(verdict(moment), moment.decision.action)
    yield from (f"{'':<10}{reason.meaning}" for reason in dict.fromkeys((arrival.reason, moment.decision.reason)))
    yield ""
    if judgment := moment.judgment:
        yield f"{'model':<10}{judgment.probability:.2f} that it is for the bot. It weighed most:"
        yield from (f"{'':<10}{logit:+5.2f}  {label_of(name)} ({name})" for name, logit in judgment.weighed)
    yield f"{'message':<10}{_values(arrival.features)}, low value {arrival.low_value:.2f}"
    yield f"{'state':<10}{_values(arrival.state)}"
    yield f"{'share':<10}{arrival.bot_share:.2f}"
    yield ""
    yield bold(f"What would make it {want}" if want else "What would change it")
    for name, (value, changed) in changes.items():
        yield f"  --set {f'{name}={str(value).lower()}':<30} " + paint(verdict(changed), changed.decision.action)
    if want and case.is_met(want, moment):
        yield "  It is that already."
    elif advice := hint(moment, want) or ("" if changes else "No single setting near its present value does."):
        yield f"  {advice}"


class _Follower:
    """A replay that looks out for one message."""

    def __init__(self, replay: Replay, key: MessageKey) -> None:
        self.replay, self._key = replay, key
        self.moment: Moment | None = None
        self._joiner = Joiner(EVERYTHING, {})

    @property
    def is_done(self) -> bool:
        return self.moment is not None and self.moment.is_final

    def follow(self, batch: Batch | None) -> None:
        for moment in self._joiner.join(self.replay.finish() if batch is None else self.replay.fold(batch)):
            if moment.key == self._key and not self.is_done:
                self.moment = moment

    def end(self) -> Moment | None:
        self.follow(None)
        return self.moment


def _own_batches(batches: Iterable[Batch], key: MessageKey) -> Iterator[Batch]:
    """Chats are independent, so only the message's own is folded. A batch ends with the message itself."""
    for batch in batches:
        taken = []
        for number, event in zip(batch.numbers, batch.events, strict=True):
            if isinstance(event, Configuration) or (event.source, event.chat) == key[:2]:
                taken.append((number, event))
                if isinstance(event, Message) and event.id == key[2]:
                    yield Batch.of(taken, batch.origin, partition=batch.partition)
                    taken = []
        yield Batch.of(taken, batch.origin, partition=batch.partition)._replace(bad=batch.bad)


def _actions(moment: Moment) -> tuple[str, str]:
    return moment.arrival.action, moment.decision.action


def _check_line(check: Check) -> str:
    value, limit = _number(check.value), _number(check.limit)
    line = f"{check.reason:<15}{'YES' if check.holds else 'no':<7}{value:>7}{limit:>9}  {check.setting}".rstrip()
    return bold(line) if check.holds else line


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.2f}".rstrip("0").rstrip(".")


def _values(values: Struct) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in asdict(values).items())
