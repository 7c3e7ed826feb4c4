"""What every source of training data produces."""

from typing import NamedTuple
from zlib import crc32

LANGUAGES = ("en", "ru", "zh")
NEUTRAL = 0.5  # the tone label of a text that is neither warm nor cold
Labels = dict[str, float]


class Sample(NamedTuple):
    text: str
    labels: Labels  # a head that is absent learns nothing from this text
    weight: float = 1.0


def is_held_out(text: str, one_in: int) -> bool:
    """Choose by the text itself, so that adding examples moves no other across the split."""
    return crc32(text.lower().encode()) % one_in == 0


def no(heads: str) -> Labels:
    return dict.fromkeys(heads.split(), 0)


def yes(heads: str) -> Labels:
    return dict.fromkeys(heads.split(), 1)
