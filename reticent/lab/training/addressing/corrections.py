"""Finds what the model saw of each message that an owner has labelled, by replaying the log that holds it."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Engine, Models
from reticent.processors.routing import AddressingModel
from reticent.processors.routing.features import Features
from reticent.processors.routing.router import LIKELY
from reticent.processors.routing.screen import Position
from reticent.schemas.events import Configuration, Event, Message
from reticent.schemas.settings import Routing
from reticent.schemas.weights import Weights

Row = NDArray[np.int8]  # one message's inputs
Labels = Mapping[tuple[str, str], bool]  # whether a message was for the bot, by its chat and id. A chat of "" is any.


class Judged(NamedTuple):
    inputs: Row
    addressed: bool
    position: Position | None

    def is_held_by(self, model: AddressingModel, confidence: float = Routing().confidence) -> bool:
        """Whether the model gets it right, be it for `addressed` or for speaking."""
        score = model.judge(self.inputs) if self.position is None or model.reaches(self.position) else 0
        return score >= max(confidence, LIKELY) if self.addressed else score < LIKELY


class Corrections(NamedTuple):
    judged: list[Judged]
    others: list[Row]  # the inputs of the log's unlabelled messages, whose scores should stay as they are
    ruled: list[str]  # the ids of labelled messages that a rule decides, which no weights can change
    missing: list[str]  # those that the log lacks
    far: list[str]  # those of `ruled` that are only too far from the bot

    def held_by(self, model: AddressingModel) -> int:
        return sum(each.is_held_by(model) for each in self.judged)


NO_CORRECTIONS = Corrections([], [], [], [], [])


class _Recorder(AddressingModel):
    """Keeps the inputs of each judgment. While `is_watching`, it judges a message however far it is from the bot."""

    def __init__(self, model: AddressingModel) -> None:
        super().__init__(model.arrays, model.kinds)
        self.is_watching = self.is_far = False
        self.position: Position | None = None
        self.seen: list[Row] = []

    def reaches(self, position: Position | None) -> bool:
        self.position, self.is_far = position, position is None
        return super().reaches(position) or self.is_watching

    def probability(self, features: Features) -> float:
        self.seen.append(self.inputs(features))
        return super().probability(features)


def find_corrections(models: Models, overlay: Overlay, events: Iterable[Event], labels: Labels) -> Corrections:
    recorder = _Recorder(models.addressing)
    engine = Engine(models._replace(addressing=recorder), overlay=overlay._replace(weights=None))
    judged, far, ruled, met = [], [], [], set()

    def label_key(event: Event) -> tuple[str, str] | None:
        keys = ((event.chat, event.id), ("", event.id)) if isinstance(event, Message) else ()
        return next((key for key in keys if key in labels), None)

    for key, run in groupby(map(_without_weights, events), label_key):
        recorder.is_watching, recorder.position, recorder.is_far = key is not None, None, False
        before = len(recorder.seen)
        engine.fold(list(run))
        inputs = recorder.seen.pop() if key and len(recorder.seen) > before else None
        if key and inputs is not None and not recorder.is_far:
            judged.append(Judged(inputs, labels[key], recorder.position))
        elif key and key not in met:
            ruled.append(key[1])
            far += [] if inputs is None else [key[1]]
        met.add(key)
    return Corrections(judged, recorder.seen, ruled, [key[1] for key in labels if key not in met], far)


def _without_weights(event: Event) -> Event:
    """So that the engine keeps the models that it is given."""
    return replace(event, weights=Weights()) if isinstance(event, Configuration) else event
