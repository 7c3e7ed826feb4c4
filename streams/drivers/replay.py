"""The replay driver: it folds a log that is already written, and has no means to send anything."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from cachetools import FIFOCache
from msgspec.structs import replace

from reticent.processors.chat.configuration import Overlay, Profiles
from reticent.processors.engine import Engine, Models
from reticent.schemas.codec import dead_letter, encode
from reticent.schemas.errors import BadSettings
from reticent.schemas.events import Configuration, Erasure, Event
from reticent.schemas.outputs import DeadLetter, Decision, Output, Prompt, Trace
from reticent.streams.readers.base import Note
from reticent.streams.readers.source import Batch

_LIVE_ANSWERS = 100_000  # the latest ones, whose outcomes may still come


class Folded(NamedTuple):
    events: Sequence[Event]
    decisions: list[Decision]
    traces: list[Trace]  # one for each decision, when they were asked for
    prompts: Sequence[Prompt] = ()  # one for each answer, likewise, and always for a call made by an edit


class Replay:
    """`reject` gets each record that cannot be read or folded, and `note` each remark about the log as a whole."""

    def __init__(
        self,
        models: Models,
        overlay: Overlay,
        *,
        reject: Callable[[DeadLetter], None] = lambda _: None,
        note: Note = lambda _: None,
        traces: bool = False,
        prompts: bool = False,
    ) -> None:
        self._live_run = _LiveRun(models, overlay)
        overlay = overlay._replace(live_answers=self._live_run.answers)
        self._new_engine = partial(Engine, models, overlay=overlay, traces=traces, prompts=prompts)
        self.engine = self._new_engine()
        self._reject, self._note = reject, note
        self._partition = 0
        self._said: set[str] = set()

    def run(self, batches: Iterable[Batch]) -> Iterator[Folded]:
        yield from map(self.fold, batches)
        yield self.finish()

    def fold(self, batch: Batch) -> Folded:
        outputs: list[Output] = []
        if batch.partition != self._partition:  # each has its own chats, and its own history of the configuration
            outputs = self.engine.finish()
            self.engine, self._partition = self._new_engine(), batch.partition
            self._live_run.engine = None
        return self._report([*outputs, *chain.from_iterable(self.fold_each(batch.events))], batch)

    def fold_each(self, events: Sequence[Event]) -> list[list[Output]]:
        if Configuration in map(type, events):
            self._live_run.begin_if_needed(self.engine, events)
        self._live_run.fold(events)
        return self.engine.fold_each(events)

    def finish(self) -> Folded:
        return self._report(self.engine.finish(), Batch((), (), (), ""))

    def _report(self, outputs: Sequence[object], batch: Batch) -> Folded:
        kinds = set(map(type, batch.events))
        if Erasure in kinds:
            self._say("words were erased from this log: a chat's decisions before its latest erasure may differ")
        if Configuration in kinds:
            self._remark(event for event in batch.events if type(event) is Configuration)
        decisions = [output for output in outputs if type(output) is Decision]
        others = [output for output in outputs if type(output) is not Decision] if len(decisions) < len(outputs) else []
        for letter in (*batch.bad, *_located([other for other in others if type(other) is DeadLetter], batch)):
            self._reject(letter)
        prompts = [other for other in others if type(other) is Prompt]
        return Folded(batch.events, decisions, [other for other in others if type(other) is Trace], prompts)

    def _remark(self, configurations: Iterable[Configuration]) -> None:
        ours = self.engine.models.version
        remarks = [
            f"engine {logged.engine} wrote this log and this is {ours}, so decisions may differ from the recorded ones"
            for logged in configurations
            if logged.engine not in ("", ours)
        ]
        if self.engine.speech == "what_if":
            remarks.append(
                "this is a what-if: the settings differ from the live run's, so an answer that it did not give counts "
                "as spoken at once"
            )
        for remark in remarks:
            self._say(remark)

    def _say(self, remark: str) -> None:
        if remark not in self._said:
            self._said.add(remark)
            self._note(remark)


class _LiveRun:
    """A what-if needs to know which answers were really given, so the log is also folded as it was recorded."""

    def __init__(self, models: Models, overlay: Overlay) -> None:
        self._models, self._overlay = models, overlay
        self.engine: Engine | None = None
        self.answers: FIFOCache[tuple[str, str], float] = FIFOCache(_LIVE_ANSWERS)

    def begin_if_needed(self, beside: Engine, coming: Sequence[Event]) -> None:
        """Until a configuration makes it a what-if, the replay itself is the live run."""
        if not self.engine and any(self._differs(event) for event in coming if type(event) is Configuration):
            self.engine = Engine(self._models, chats=dict(beside.chats))
            self.engine.fold([beside.configuration])

    def fold(self, events: Sequence[Event]) -> None:
        for output in self.engine.fold(events) if self.engine else ():
            decision = output.late_call if type(output) is Prompt else output
            if type(decision) is Decision and decision.action == "answer":
                self.answers[decision.key, decision.reply_to] = decision.ts

    def _differs(self, logged: Configuration) -> bool:
        with suppress(BadSettings):  # the replay will name that record
            return Profiles(logged, self._overlay, self._models.addressing).speech == "what_if"
        return False


def _located(letters: list[DeadLetter], batch: Batch) -> Iterator[DeadLetter]:
    """The fold knows no lines, but its dead letters quote their events, in order."""
    if not letters:
        return
    waiting = deque(letters)
    for number, event in zip(batch.numbers, batch.events, strict=True):
        if waiting and dead_letter(encode(event), "").record == waiting[0].record:
            yield replace(waiting.popleft(), where=f"{batch.origin} {number}")
    yield from (replace(letter, where="at the end of the log") for letter in waiting)
