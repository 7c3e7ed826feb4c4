"""The worked examples that every agent is shown."""

from collections.abc import Sequence
from typing import NamedTuple

from reticent.processors.aspects.answers import Quadruple
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.languages import Language
from reticent.schemas.state import Line


class Example(NamedTuple):
    dialogue: Dialogue
    result: Sequence[Quadruple]


def examples(language: Language) -> list[Example]:
    """The last is in the dialogue's language, or models translate their spans."""
    if language.code == "en":
        return _ENGLISH
    own = language.opinions
    result = [Quadruple(*own.praise, "positive"), Quadruple(*own.complaint, "negative")]
    return [*_ENGLISH, Example(_dialogue(*own.dialogue), result)]


def _dialogue(*said: tuple[str, str]) -> Dialogue:
    return Dialogue([Line(str(number), 0, name, name, text) for number, (name, text) in enumerate(said, 1)])


_ENGLISH = [
    Example(
        _dialogue(
            ("Kim", "does anybody have the Aria kettle?"),
            ("Lou", "got one in May, been using it daily"),
            ("Lou", "it's really quiet, you hardly hear it"),
            ("Max", "mine was a Bosko and I regret it"),
            ("Kim", "ok, ordering today, tell me if you see a sale"),
            ("Max", "they added fees again, Shoply is a ripoff"),
        ),
        [
            Quadruple(3, "Aria kettle", "it", "really quiet", "positive"),
            Quadruple(4, "Bosko", "it", "regret", "negative"),
            Quadruple(6, "Shoply", None, "ripoff", "negative"),
        ],
    ),
    Example(
        _dialogue(
            ("Ann", "the bus leaves at 9, is that ok?"),
            ("Bob", "yes, but hurry, no refunds on the tickets"),
            ("Ann", "thanks, see you there"),
        ),
        [],
    ),
    Example(
        _dialogue(
            ("Eva", "I joined the new FitHub last week"),
            ("Tim", "how is it?"),
            ("Eva", "that gym is very crowded"),
            ("Joe", "the sauna was pretty good when I went"),
            ("Tim", "I go to Nadia for pilates"),
            ("Joe", "oh, she is alright"),
        ),
        [
            Quadruple(3, "FitHub", "that gym", "very crowded", "negative"),
            Quadruple(4, "sauna", None, "pretty good", "positive"),
            Quadruple(6, "Nadia", "she", "alright", "neutral"),
        ],
    ),
]
