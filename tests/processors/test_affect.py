import numpy as np
import pytest
from msgspec.structs import astuple

from reticent.schemas import overrides
from reticent.schemas.errors import BadSettings
from reticent.schemas.presets import PRESETS
from tests.support.chat import Chat

NAMES = ("tone", "conflict", "uncertainty", "support", "risk")
BASELINE = overrides.behaviour().affect.S0


def feel(chat, times=1, after=20, text="Johnny, why?", **features):
    return [chat.say("Ada", text, after, features=features) for _ in range(times)][-1].state


@pytest.mark.parametrize("seed", range(5))
def test_the_equations_match_matrix_arithmetic(seed):
    random = np.random.default_rng(seed)
    b, w, u = random.uniform(-2, 3, (5, 5)), random.uniform(-2, 2, (6, 5)), random.uniform(-0.3, 0.3, (6, 5))
    r, rates, s0 = random.uniform(0.05, 1.9, 5), random.uniform(0.05, 1.9, 6), random.uniform(0, 10, 6)
    named = {"B": b, "R": r, "W": w, "U": u, "L": rates, "S0": s0, "idle_half_life_seconds": np.array(0)}
    chat = Chat({f"affect.{name}": value.tolist() for name, value in named.items()})
    n, s = np.zeros(5), s0
    for _ in range(40):
        x = random.uniform([-1, 0, 0, 0, 0], 1)
        n = np.clip(n + b @ x - r * n, 0, 10)
        s = np.clip(s + w @ x + u @ n - rates * (s - s0), 0, 10)
        decision = chat.say("Ada", "Johnny, why?", after=30, features=dict(zip(NAMES, x.tolist(), strict=True)))
        assert astuple(decision.pseudo_markers) == pytest.approx(n, abs=1e-9)
        assert astuple(decision.state) == pytest.approx(s, abs=1e-9)


def test_hostility_raises_tension_and_lowers_valence():
    mood = feel(Chat(), 3, tone=-0.8, conflict=0.9)
    assert mood.tension > 3
    assert mood.valence < 4.5


def test_distress_raises_empathy():
    assert feel(Chat(), 3, tone=-0.6, support=0.9).empathy > 6


def test_risk_lowers_initiative():
    assert feel(Chat(), 3, risk=0.9).initiative < 3.5


@pytest.mark.parametrize("preset", PRESETS["affect.preset"])
def test_an_ordinary_day_pins_nothing_and_calm_brings_all_back(preset):
    chat, random = Chat({"affect.preset": preset, "affect.idle_half_life_seconds": 0}), np.random.default_rng(1)
    for _ in range(500):
        x = [random.uniform(-0.6, 0.9), *random.beta(1, [5, 2, 5, 10])]
        mood = feel(chat, **{name: float(value) for name, value in zip(NAMES, x, strict=True)})
        assert all(0.2 < value < 9.8 for value in astuple(mood))
    baseline = chat.engine.settings_of("", "c").affect.S0
    assert astuple(feel(chat, 80, tone=0)) == pytest.approx(baseline, abs=0.01)


def test_background_chatter_moves_the_state_by_its_weight():
    addressed, overheard = feel(Chat(), conflict=1), feel(Chat(), text="Bo, why?", conflict=1)
    assert 0 < overheard.tension - BASELINE[3] < 0.11 * (addressed.tension - BASELINE[3])


def test_idle_time_halves_the_distance_to_the_baseline():
    chat = Chat({"affect.idle_half_life_seconds": 100, "affect.background_weight": 0})
    tense = feel(chat, 5, after=0, conflict=1)
    rested = chat.say("Bo", "hello", after=100).state
    assert rested.tension - BASELINE[3] == pytest.approx((tense.tension - BASELINE[3]) / 2)


def test_tension_lengthens_the_cooldown_by_half_at_most():
    def wait(conflict):
        chat = Chat({"cooldown.seconds": 100, "affect.L": [0.01] * 6})
        chat.say("Ada", "Johnny, why?", features={"conflict": conflict})
        waiting = chat.say("Bo", "Johnny, how?", after=0, features={"conflict": conflict})
        chat.finish()
        return chat.final(waiting).ts - waiting.ts

    assert wait(0) == 100
    assert 103 < wait(1) <= 150


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("affect.R", [0, 1, 1, 1, 1]),
        ("affect.L", [1, 1, 1, 1, 1, 2]),
        ("affect.B", [[1] * 5] * 4),
        ("affect.S0", [11] * 6),
    ],
)
def test_unusable_coefficients_are_refused(key, value):
    with pytest.raises(BadSettings, match=key):
        overrides.behaviour({key: value})
