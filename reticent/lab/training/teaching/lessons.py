"""What a correction has to teach each of the two models."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from reticent.lab.training.addressing.corrections import Judged, find_corrections
from reticent.lab.training.teaching.replaying import Replayed
from reticent.lab.tuning.explain import Case
from reticent.processors.engine import Models
from reticent.processors.routing import Router
from reticent.schemas.events import Configuration, Event, Want
from reticent.schemas.weights import Weights
from reticent.streams.readers.labelled import Labelled

_MAYBE_LOW_VALUE = 0.3  # below it a text is safe from an emoji, and teaching it would only make the weights larger


class Lesson(NamedTuple):
    addressing: Judged | None  # None if a rule decides whom the message is for
    meaning: Labelled | None
    is_known: bool  # the models say so already


def lesson(replayed: Replayed, case: Case, want: Want, models: Models) -> Lesson:
    message, settings = case.moment.message, case.settings
    scene = without_weights(replayed.scene(message.id))
    overlay = replayed.setup.overlay._replace(weights=None)
    found = find_corrections(models, overlay, scene, {(message.chat, message.id): want != "silent"})
    judged = next(iter(found.judged), None)
    is_known = judged is None or judged.is_held_by(models.addressing, settings.routing.confidence)

    words = Router(settings.bot, models.addressing).spot(message).text
    [meaning] = models.meaning.read([words])
    # Where a rule says that the message is not for the bot, its meaning decides nothing.
    is_heard = bool(words.strip()) and (judged is not None or case.moment.arrival.addressed)
    if not is_heard or want == "silent" or (want == "answer" and meaning.low_value < _MAYBE_LOW_VALUE):
        return Lesson(judged, None, is_known)
    is_enough = meaning.low_value >= settings.reaction.confidence or case.moment.arrival.layer == "reaction"
    label = Labelled(words, {"low_value": float(want == "reaction")})
    return Lesson(judged, label, is_known and is_enough == (want == "reaction"))


def without_weights(events: Iterable[Event]) -> list[Event]:
    """So that an engine keeps the models that it is given."""
    return [replace(event, weights=Weights()) if isinstance(event, Configuration) else event for event in events]
