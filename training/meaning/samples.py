"""What every source of training data produces."""

from typing import NamedTuple

WITH_PUBLIC_DATA = ("en", "ru", "zh")
WITHOUT_PUBLIC_DATA = ("es", "de", "pt", "uk")  # these learn from translations of it
LANGUAGES = (*WITH_PUBLIC_DATA, *WITHOUT_PUBLIC_DATA)
NEUTRAL = 0.5  # the tone label of a text that is neither warm nor cold
Labels = dict[str, float]


class Sample(NamedTuple):
    text: str
    labels: Labels  # a head that is absent learns nothing from this text
    weight: float = 1.0


def no(heads: str) -> Labels:
    return dict.fromkeys(heads.split(), 0)


def yes(heads: str) -> Labels:
    return dict.fromkeys(heads.split(), 1)
