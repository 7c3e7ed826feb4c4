"""Turns the state into guidance on the manner of a reply, since a model does little with bare numbers.

The state belongs to the chat, but a reply goes to one person. So the dials read the state as the asker's own messages
alone would have made it, and the chat's state adds one line when the room is in another mood.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import asdict

from reticent.processors.affect import Dynamics, if_strong
from reticent.processors.context import wording
from reticent.processors.context.user_turn import words_of
from reticent.processors.languages import LANGUAGES, language_of
from reticent.schemas.events import Features
from reticent.schemas.settings import Affect, Settings
from reticent.schemas.state import ChatState, Markers, Mood, Task

_ROOM_GAP = 1.3  # ordinary talk mostly moves the chat less, so a baseline at the edge of a band stays calm


class Dial(NamedTuple):
    name: str
    level: Callable[[Mood, Markers], float]
    low_below: float
    high_from: float
    low: str
    middle: str
    high: str

    def guidance(self, mood: Mood, markers: Markers) -> str:
        level = self.level(mood, markers)
        advice = self.low if level < self.low_below else self.high if level >= self.high_from else self.middle
        return f"{self.name}: {advice}"

    def is_raised(self, asker: tuple[Mood, Markers], baseline: tuple[Mood, Markers]) -> bool:
        return self.level(*baseline) < self.high_from <= self.level(*asker)

    def is_raised_by_others(self, chat: tuple[Mood, Markers], asker: tuple[Mood, Markers]) -> bool:
        own = self.level(*asker)
        return own < self.high_from and self.level(*chat) >= max(self.high_from, own + _ROOM_GAP)


# The default baseline lies in the middle band of each dial. The outer bands give orders about what to write.
# fmt: off
SOFTNESS = Dial(
    # Someone in pain lowers valence, and must still be met gently.
    "Softness", lambda s, n: max((s.valence + s.empathy) / 2, s.empathy - 0.5), 4.3, 5.7,
    "be dry and formal, with no jokes or exclamations.",
    "be friendly and plain.",
    "be gentle and warm. Use kind words, and end with a good wish.",
)
CONFIDENCE = Dial(
    "Confidence", lambda s, n: s.confidence, 5.3, 6.4,
    "say what you are unsure of, and ask if the request is unclear.",
    "be direct, and mark a guess as a guess.",
    "give one firm recommendation, without hedging.",
)
CAUTION = Dial(
    # Adrenaline counts before tension has built up.
    "Caution", lambda s, n: s.tension + n.pseudo_adrenaline / 2, 1.6, 3.2,
    "skip warnings unless the danger is real.",
    "mention a risk only where it matters.",
    "stay calm and do not argue. Name any risk, and decline anything harmful.",
)
INITIATIVE = Dial(
    "Initiative", lambda s, n: s.initiative, 3.3, 4.4,
    "answer only what was asked, in one or two short sentences.",
    "answer what was asked, and add a tip only if it is needed.",
    "after the answer, suggest one next step.",
)
SUPPORT = Dial(
    "Support", lambda s, n: s.empathy + n.pseudo_endorphin, 4.3, 6.6,
    "keep to the facts.",
    "be considerate, without fuss.",
    "first acknowledge, in one sentence, that this is hard for the writer. Then reassure them, and help.",
)
# fmt: on
DIALS = (SOFTNESS, CONFIDENCE, CAUTION, INITIATIVE, SUPPORT)
# The first whose dial is high for the chat, and not for the asker, is given.
ROOM = (
    (SUPPORT, "Room: someone else here is upset. Make no jokes, and answer this writer as usual."),
    (CAUTION, "Room: the chat has been tense, but this writer is not to blame. Take no sides, and answer as usual."),
)
ALL_GUIDANCE = [
    *(f"{dial.name}: {advice}" for dial in DIALS for advice in (dial.low, dial.middle, dial.high)),
    *(line for _, line in ROOM),
]
_CALM = Features()


def state_block(state: ChatState, task: Task, own: tuple[Mood, Markers], affect: Affect) -> str:
    mood, markers = state.affect.mood or Mood(*affect.S0), state.affect.markers
    values = json.dumps({"state": _rounded(mood), "pseudo_markers": _rounded(markers)})
    guidance = [dial.guidance(*own) for dial in DIALS]
    if not task.private:
        guidance += [line for dial, line in ROOM if dial.is_raised_by_others((mood, markers), own)][:1]
    return "\n".join([wording.STATE, values, wording.NOT_FEELINGS, *guidance])


def request(task: Task, own: tuple[Mood, Markers], settings: Settings) -> str:
    """The gist of the guidance, to follow the target message. It is empty while the asker's dials are as usual.

    A small model ignores guidance in the system turn, loses track of more than two requests, and answers in the
    language of the last one.
    """
    baseline = Mood(*settings.affect.S0), Markers()
    comforts, warms, is_wary = (dial.is_raised(own, baseline) for dial in (SUPPORT, SOFTNESS, CAUTION))
    if not (task.distress or comforts or warms or is_wary):
        return ""
    asked = words_of(task.parts)
    requests = (language_of(asked, settings.bot.language) if asked else LANGUAGES[settings.bot.language]).requests
    if task.distress:
        return requests.safety
    opening = requests.comfort if comforts else requests.warmth if warms and not is_wary else ""
    return f"{opening} {requests.caution if is_wary else requests.answer}".strip()


def askers_state(state: ChatState, task: Task, affect: Affect) -> tuple[Mood, Markers]:
    """Run the equations from the baseline over the asker's recent messages. One that is not strong counts as calm."""
    first = task.first
    earlier = [
        (line.ts, line.features)
        for line in state.history.recent
        if line.author == first.author and not line.own and line.id != first.id and line.ts <= first.ts
    ]
    asked = [
        (first.ts, if_strong(task.features, first.question)),
        *((part.ts, part.features) for part in task.parts[1:]),
    ]
    # Further parts of the same turn add to it, but do not calm it.
    messages = [*earlier, asked[0], *(each for each in asked[1:] if each[1])]
    mood, markers = Mood(*affect.S0), Markers()
    if any(features for _, features in messages):
        dynamics, then = Dynamics(affect), messages[0][0]
        for ts, features in messages:
            mood, markers = dynamics.step(mood, markers, features or _CALM, max(0.0, ts - then), 1.0)
            then = ts
    return mood, markers


def _rounded(values: Mood | Markers) -> dict[str, float]:
    return {name: round(value, 3) for name, value in asdict(values).items()}
