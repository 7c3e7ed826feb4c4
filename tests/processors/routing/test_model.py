from random import Random

import numpy as np
import pytest

from reticent.processors.routing import AddressingModel
from reticent.processors.routing.features import feature_names
from reticent.processors.routing.first_format import FIRST_FEATURES
from reticent.processors.routing.kinds import KindModel
from reticent.streams.settings.models import SHIPPED, load_models
from tests.support.release import FIXTURES

MODEL = load_models().addressing


def test_the_probability_is_that_of_exact_integer_arithmetic():
    names = ("hidden", "hidden_bias", "output", "curve")
    hidden, bias, output, curve = (MODEL.arrays[name].astype(object) for name in names)
    seen = set()
    for inputs in MODEL.arrays["anchors"][:60]:
        total = np.maximum(inputs.astype(object) @ hidden + bias, 0) @ output
        seen.add(exact := sum(step <= total for step in curve) / 1000)
        assert MODEL.judge(inputs) == exact
    assert len(seen) > 20


def test_no_input_can_take_a_sum_beyond_what_floats_hold_exactly():
    hidden, bias, output = (np.abs(MODEL.arrays[name].astype(object)) for name in ("hidden", "hidden_bias", "output"))
    assert (128 * hidden.sum(axis=0) + bias) @ output < 2**53


def test_the_contributions_add_up_to_the_change_of_the_logit():
    anchors = MODEL.arrays["anchors"]
    average = MODEL.judge(np.rint(anchors.mean(0)).astype(np.int8))
    for inputs in [row for row in anchors[:100] if 0.1 < MODEL.judge(row) < 0.9]:
        moved = sum(MODEL.contributions(dict(zip(MODEL.features, inputs.tolist(), strict=True))).values())
        assert 1 / (1 + (1 / average - 1) * np.exp(-moved)) == pytest.approx(MODEL.judge(inputs), abs=0.08)


def test_a_text_scores_the_same_whatever_was_read_before():
    random, fresh = Random(0), KindModel(MODEL.kinds.arrays)
    texts = ["".join(random.choices("ab ?ё好\0\n😀'", k=random.randrange(400))) for _ in range(200)]
    assert [*map(MODEL.kinds.score, texts)] == [*map(fresh.score, reversed(texts))][::-1]


@pytest.mark.parametrize(
    "damage",
    [
        {"format": np.array(3)},
        {"hidden": np.zeros((3, 3), np.int16)},
        {"features": np.array(["sign_of_the_zodiac", *MODEL.features[1:]])},
        {"reach": np.zeros(1, np.uint8)},
    ],
)
def test_other_weights_are_refused(damage):
    with pytest.raises(ValueError, match="addressing weights"):
        AddressingModel(MODEL.arrays | damage, MODEL.kinds)


def test_weights_of_the_first_release_read_their_features_by_name():
    old = load_models(str(FIXTURES / "weights")).addressing
    assert (old.is_outdated, MODEL.is_outdated) == (True, False)
    assert old.features == FIRST_FEATURES
    assert len(feature_names(MODEL.kinds) & set(FIRST_FEATURES)) == 111


def test_the_weights_take_at_most_15_mb():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.npz")) <= 15e6
