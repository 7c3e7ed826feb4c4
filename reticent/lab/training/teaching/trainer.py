"""Fits both models to the lessons of the corrections."""

from collections.abc import Collection

from reticent.lab.training.addressing import adapt as addressing
from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Judged, Row, find_corrections
from reticent.lab.training.meaning import adapt as meaning
from reticent.lab.training.teaching.lessons import lesson, without_weights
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
        self._examples: dict[str, Labelled] = {}
        self._others = [inputs for each in replays for inputs in self._uncorrected(each)]

    def fit(self, replays: list[Replayed], previous: int, learned: Collection[bytes]) -> Weights:
        """The first call takes every lesson. Each later one adds those that did not take, which so count double."""
        is_first = not (self._judged or self._examples)
        for replayed in replays:
            models = self._start if is_first else replayed.setup.in_force
            for case, want in teachable(replayed):
                judged, example, is_known = lesson(replayed, case, want, models)
                if judged and (is_first or not is_known):
                    self._judged.append(judged)
                if example:
                    self._examples[example.text] = example
        corrections = NO_CORRECTIONS._replace(judged=self._judged, others=self._others)
        network, table = self._start.addressing, self._start.meaning
        network = addressing.adapt(network, corrections=corrections) if self._judged else network
        table = meaning.refit(table, [*self._examples.values()]) if self._examples else table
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
        chat, overlay = replayed.chat, replayed.setup.overlay._replace(weights=None)
        labels = {(chat.id, case.moment.message.id): want != "silent" for case, want in teachable(replayed)}
        return find_corrections(self._start, overlay, without_weights(chat.events), labels).others
