"""Fits the models to the lessons of the corrections."""

from collections.abc import Collection, Iterator

from reticent.lab.training.addressing import adapt as addressing
from reticent.lab.training.addressing import kinds
from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Judged, Row, find_corrections
from reticent.lab.training.meaning import adapt as meaning
from reticent.lab.training.teaching.lessons import Lesson, lesson
from reticent.lab.training.teaching.replaying import Replayed
from reticent.lab.training.teaching.review import teachable
from reticent.processors.engine import Models
from reticent.processors.learned import addressing_arrays, meaning_changes
from reticent.schemas.weights import Weights
from reticent.streams.readers.labelled import Labelled


class Trainer:
    def __init__(self, base: Models, start: Weights, replays: list[Replayed]) -> None:
        self._base, self._start = base, base.under(start)
        self._judged: list[Judged] = []
        self._is_first = True
        self._bounds: dict[tuple[str, str], kinds.Bound] = {}
        self._examples: dict[str, Labelled] = {}
        self._others = [inputs for each in replays for inputs in self._uncorrected(each)]

    def fit(self, replays: list[Replayed], previous: int, learned: Collection[bytes]) -> Weights:
        """The first call takes every lesson. Each later one adds those that did not take, which so count double."""
        start, is_first = self._start, self._is_first
        self._is_first = False
        for found in _lessons(replays, start if is_first else None):
            # The first bound on a text stands, or each round would push it further.
            self._bounds = {(bound.text, bound.kind): bound for bound in found.kinds} | self._bounds
            self._examples |= {found.meaning.text: found.meaning} if found.meaning else {}
        # The network reads the kinds of line, so those are taught first.
        network = kinds.taught(start.addressing, self._bounds.values())
        seen = _lessons(replays, start._replace(addressing=network) if is_first else None)
        self._judged += [found.addressing for found in seen if found.addressing and (is_first or not found.is_known)]
        if is_first and self._bounds:  # also as they read without the taught phrases, as other words for them will
            self._judged += [found.addressing for found in _lessons(replays, start) if found.addressing]
        if self._judged:
            corrections = NO_CORRECTIONS._replace(judged=self._judged, others=self._others)
            network = addressing.adapt(network, corrections=corrections)
        table = meaning.refit(start.meaning, [*self._examples.values()]) if self._examples else start.meaning
        is_adapted = network is not self._base.addressing
        return Weights(
            previous=previous,
            corrections=len(learned),
            learned=b"".join(sorted(learned)),
            features=network.features if is_adapted else (),
            addressing=addressing_arrays(network) if is_adapted else (),
            meaning=meaning_changes(self._base.meaning, table),
        )

    def _uncorrected(self, replayed: Replayed) -> list[Row]:
        """The inputs of the chat's other messages, which are to keep their scores."""
        chat, overlay = replayed.chat, replayed.setup.overlay
        labels = {(chat.id, case.moment.message.id): want != "silent" for case, want in teachable(replayed)}
        return find_corrections(self._start, overlay, chat.events, labels).others


def _lessons(replays: list[Replayed], models: Models | None) -> Iterator[Lesson]:
    """For these models, or else for those of the replays."""
    for replayed in replays:
        for case, want in teachable(replayed):
            yield lesson(replayed, case, want, models or replayed.setup.in_force)
