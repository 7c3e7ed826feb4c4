"""What a correction has to teach each of the models."""

from typing import NamedTuple

from reticent.lab.training.addressing import kinds
from reticent.lab.training.addressing.corrections import Judged, find_corrections
from reticent.lab.training.teaching.replaying import Replayed
from reticent.lab.tuning.explain import Case
from reticent.processors.engine import Models
from reticent.processors.routing import Router
from reticent.schemas.events import Want
from reticent.streams.readers.labelled import Labelled

_TELLING_WORDS = 3  # whom a shorter text is for depends on the moment alone
_MAYBE_LOW_VALUE = 0.3  # below it a text is safe from an emoji, and teaching it would only make the weights larger


class Lesson(NamedTuple):
    addressing: Judged | None  # None if a rule decides whom the message is for
    kinds: list[kinds.Bound]
    meaning: Labelled | None
    is_known: bool  # the models say all this already


def lesson(replayed: Replayed, case: Case, want: Want, models: Models) -> Lesson:
    message, arrival, settings = case.moment.message, case.moment.arrival, case.settings
    scene, overlay = replayed.scene(message.id), replayed.setup.overlay
    is_for_bot = want != "silent"
    judged = next(iter(find_corrections(models, overlay, scene, {("", message.id): is_for_bot}).judged), None)
    bounds = []
    if is_for_bot and (kind := kinds.KIND_OF.get(arrival.reason)):
        bounds = kinds.is_not_of_kind(models.addressing.kinds, settings.bot, message, kind)
    elif not judged and arrival.addressed != is_for_bot and (is_for_bot or not (message.private or message.mentions)):
        bounds = kinds.calls_by_name(models.addressing.kinds, settings.bot, message, is_call=is_for_bot)
    is_held = not judged or judged.is_held_by(models.addressing, settings.routing.confidence)
    is_known = is_held and not bounds
    if not is_held:
        bounds += kinds.reads_as_for_bot(models.addressing.kinds, settings.bot, message, is_for_bot, _TELLING_WORDS)

    words = Router(settings.bot, models.addressing).spot(message).text
    [meaning] = models.meaning.read([words])
    # The meaning decides nothing for a message that is not for the bot.
    is_heard = is_for_bot and bool(words.strip()) and (judged is not None or arrival.addressed)
    if not is_heard or (want == "answer" and meaning.low_value < _MAYBE_LOW_VALUE):
        return Lesson(judged, bounds, None, is_known)
    is_enough = meaning.low_value >= settings.reaction.confidence or arrival.layer == "reaction"
    label = Labelled(words, {"low_value": float(want == "reaction")})
    return Lesson(judged, bounds, label, is_known and is_enough == (want == "reaction"))
