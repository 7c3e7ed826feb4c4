"""What a correction has to teach each of the models."""

from typing import NamedTuple

from reticent.lab.training.addressing import kinds
from reticent.lab.training.addressing.corrections import Judged, find_corrections
from reticent.lab.training.teaching.replaying import Replayed
from reticent.lab.tuning.explain import Case
from reticent.processors.engine import Models
from reticent.processors.routing import Router
from reticent.processors.routing.taught_kinds import SHIFT, words_of
from reticent.schemas.events import Want
from reticent.schemas.reasons import Reason
from reticent.streams.readers.labelled import Labelled

_TELLING_WORDS = 3  # whom a shorter text is for depends on the moment alone
_DISTINCT_WORDS = 6  # so long a text hardly comes again in another sense
_MAYBE_LOW_VALUE = 0.3  # below it a text is safe from an emoji, and teaching it would only make the weights larger


class Lesson(NamedTuple):
    addressing: Judged | None  # None if a rule decides whom the message is for
    kinds: list[kinds.Bound]
    meaning: Labelled | None
    is_known: bool  # the models say all this already


def lesson(replayed: Replayed, case: Case, want: Want, models: Models) -> Lesson:
    found = _for_addressing(replayed, case, want != "silent", models)
    message, arrival, settings = case.moment.message, case.moment.arrival, case.settings
    words = Router(settings.bot, models.addressing).spot(message).text
    [meaning] = models.meaning.read([words])
    # The meaning decides nothing for a message that is not for the bot.
    is_heard = want != "silent" and bool(words.strip()) and (found.addressing is not None or arrival.addressed)
    if not is_heard or (want == "answer" and meaning.low_value < _MAYBE_LOW_VALUE):
        return found
    is_enough = meaning.low_value >= settings.reaction.confidence or arrival.layer == "reaction"
    label = Labelled(words, {"low_value": float(want == "reaction")})
    return found._replace(meaning=label, is_known=found.is_known and is_enough == (want == "reaction"))


def _for_addressing(replayed: Replayed, case: Case, is_for_bot: bool, models: Models) -> Lesson:
    message, arrival, bot, read = case.moment.message, case.moment.arrival, case.settings.bot, models.addressing.kinds
    found = find_corrections(models, replayed.setup.overlay, replayed.scene(message.id), {("", message.id): is_for_bot})
    judged = next(iter(found.judged), None)
    by_its_words = kinds.reads_as_for_bot(read, bot, message, is_for_bot, _TELLING_WORDS)
    bounds = []
    if is_for_bot and (kind := kinds.KIND_OF.get(arrival.reason)):
        bounds = kinds.is_not_of_kind(read, bot, message, kind)
    elif is_for_bot and found.far and arrival.reason is not Reason.ABOUT_BOT:
        bounds = _always(by_its_words)
    elif not judged and arrival.addressed != is_for_bot and (is_for_bot or not (message.private or message.mentions)):
        bounds = kinds.calls_by_name(read, bot, message, is_call=is_for_bot)
    is_held = not judged or judged.is_held_by(models.addressing, case.settings.routing.confidence)
    by_its_words += _always([bound for bound in by_its_words if len(words_of(bound.text)) >= _DISTINCT_WORDS])
    return Lesson(judged, bounds if is_held else bounds + by_its_words, None, is_held and not bounds)


def _always(bounds: list[kinds.Bound]) -> list[kinds.Bound]:
    return [bound._replace(kind="always", score=SHIFT if bound.is_least else -SHIFT) for bound in bounds]
