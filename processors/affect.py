"""The state equations.

    N' = clip(N + B·X − R∘N)
    S' = clip(S + W·X + U·N' − L∘(S − S0))

Every sum is written out from left to right, since BLAS gives other bits in a batch than singly.
"""

from collections.abc import Callable

from msgspec.structs import astuple, replace

from reticent.schemas.events import Features
from reticent.schemas.settings import Affect
from reticent.schemas.state import AffectState, ChatState, Markers, Mood

CEILING = 10.0
_STRONG, _DELIGHT, _DOUBT = 0.5, 0.6, 0.9
_GRID = float(2**22)  # adding and removing it rounds to 2**-30, which hides the last bit of the machine's pow()


class Dynamics:
    __slots__ = ("_half_life", "_marker_rows", "_mood_rows", "baseline")

    def __init__(self, affect: Affect) -> None:
        self.baseline = Mood(*affect.S0)
        self._half_life = affect.idle_half_life_seconds
        self._marker_rows = [(*b, r) for b, r in zip(affect.B, affect.R, strict=True)]
        self._mood_rows = [
            (*w, *u, rate, s0) for w, u, rate, s0 in zip(affect.W, affect.U, affect.L, affect.S0, strict=True)
        ]

    def step(self, mood: Mood, markers: Markers, x: Features, idle: float, weight: float) -> tuple[Mood, Markers]:
        """Rest for `idle` seconds, then take `weight` of one step. A weight of 1 is the equations exactly."""
        kept = 0.5 ** (idle / self._half_life) + _GRID - _GRID if self._half_life else 1.0
        x0, x1, x2, x3, x4 = astuple(x)
        next_markers = []
        for n, (b0, b1, b2, b3, b4, r) in zip(astuple(markers), self._marker_rows):  # noqa: B905
            n *= kept
            n += weight * (b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3 + b4 * x4 - r * n)
            next_markers.append(0.0 if n < 1e-12 else CEILING if n > CEILING else n)
        n0, n1, n2, n3, n4 = next_markers
        next_mood = []
        for s, (w0, w1, w2, w3, w4, u0, u1, u2, u3, u4, rate, s0) in zip(astuple(mood), self._mood_rows):  # noqa: B905
            offset = (s - s0) * kept
            push = w0 * x0 + w1 * x1 + w2 * x2 + w3 * x3 + w4 * x4 + u0 * n0 + u1 * n1 + u2 * n2 + u3 * n3 + u4 * n4
            s = s0 + offset + weight * (push - rate * offset)
            next_mood.append(0.0 if s < 0.0 else CEILING if s > CEILING else s)
        return Mood(*next_mood), Markers(n0, n1, n2, n3, n4)

    def strain(self, mood: Mood) -> float:
        """How far tension stands above its baseline, from 0 to 1."""
        return max(0.0, mood.tension - self.baseline.tension) / CEILING


def hear(state: ChatState, dynamics: Dynamics, features: Features, weight: float) -> None:
    old = state.affect
    mood, markers = dynamics.step(old.mood or dynamics.baseline, old.markers, features, state.clock - old.ts, weight)
    state.affect = AffectState(mood, markers, state.clock)


def if_strong(x: Features, is_question: bool) -> Features | None:
    """The features of a message that calls for another manner. Any question scores as uncertain, so that is not one."""
    if max(x.conflict, x.support, x.risk) >= _STRONG or (x.uncertainty >= _DOUBT and not is_question):
        return x
    # Delight counts whole and alone: a question beside it lowers the tone, and great joy reads as some need of support.
    return Features(tone=1.0) if x.tone >= _DELIGHT else None


def raise_by(state: ChatState, mood: Mood, *, tension: float, empathy: float) -> None:
    raised = replace(mood, tension=min(CEILING, mood.tension + tension), empathy=min(CEILING, mood.empathy + empathy))
    state.affect = replace(state.affect, mood=raised)


def redate(state: ChatState, redated: Callable[[float], float]) -> None:
    state.affect = replace(state.affect, ts=min(state.affect.ts, state.clock))


def lowered_bar(confidence: float, mood: Mood) -> float:
    """The confidence that speaking needs: initiative moves it by 0.1 at most, and less near certainty."""
    shift = max(-0.1, min(0.1, (mood.initiative - 4.0) * 0.025))
    return confidence - shift * min(1.0, (1.0 - confidence) * 5)
