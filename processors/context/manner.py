"""Turns the state into guidance on the manner of a reply, since a model does little with bare numbers."""

import json
from typing import NamedTuple

from msgspec.structs import asdict

from reticent.processors.context import wording
from reticent.schemas.state import Markers, Mood


class Dial(NamedTuple):
    name: str
    low_below: float
    high_from: float
    low: str
    middle: str
    high: str

    def guidance(self, level: float) -> str:
        advice = self.low if level < self.low_below else self.high if level >= self.high_from else self.middle
        return f"{self.name}: {advice}"


# The default baseline lies in the middle band of each dial, and a few like messages in a row carry it out.
SOFTNESS = Dial(
    "Softness", 4.3, 5.7,
    "be dry and formal, with no jokes or exclamations.",
    "be friendly and plain.",
    "be gentle and warm.",
)  # fmt: skip
CONFIDENCE = Dial(
    "Confidence", 5.3, 6.4,
    "say what you are unsure of, and ask if the request is unclear.",
    "be direct, and mark a guess as a guess.",
    "give one firm recommendation, without hedging.",
)  # fmt: skip
CAUTION = Dial(
    "Caution", 1.6, 3.2,
    "skip warnings unless the danger is real.",
    "mention a risk only where it matters.",
    "stay calm, do not argue, name the risks, and decline anything harmful.",
)  # fmt: skip
INITIATIVE = Dial(
    "Initiative", 3.3, 4.4,
    "answer only what was asked, as briefly as you can.",
    "answer what was asked, and add a tip only if it is needed.",
    "after the answer, suggest one next step.",
)  # fmt: skip
SUPPORT = Dial(
    "Support", 4.3, 6.2,
    "keep to the facts.",
    "be considerate, without fuss.",
    "first acknowledge the writer's difficulty and reassure them, then help.",
)  # fmt: skip
ALL_GUIDANCE = [
    dial.guidance(level)
    for dial in (SOFTNESS, CONFIDENCE, CAUTION, INITIATIVE, SUPPORT)
    for level in (0, dial.low_below, dial.high_from)
]


def guidance(mood: Mood, markers: Markers) -> list[str]:
    return [
        SOFTNESS.guidance((mood.valence + mood.empathy) / 2),
        CONFIDENCE.guidance(mood.confidence),
        CAUTION.guidance(mood.tension + markers.pseudo_adrenaline / 2),  # alarm counts before tension has built up
        INITIATIVE.guidance(mood.initiative),
        SUPPORT.guidance(mood.empathy + markers.pseudo_endorphin / 2),
    ]


def state_block(mood: Mood, markers: Markers) -> str:
    values = json.dumps({"state": _rounded(mood), "pseudo_markers": _rounded(markers)})
    return "\n".join([wording.STATE, values, wording.NOT_FEELINGS, *guidance(mood, markers)])


def _rounded(values: Mood | Markers) -> dict[str, float]:
    return {name: round(value, 3) for name, value in asdict(values).items()}
