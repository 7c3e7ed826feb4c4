from random import Random

import numpy as np
import pytest

from reticent.lab.training.addressing import fitting
from reticent.lab.training.addressing.adapt import adapt
from reticent.lab.training.addressing.examples import examples_for
from reticent.processors.routing import AddressingModel
from reticent.processors.routing.first_features import FIRST_FEATURES
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Message
from reticent.streams.settings.models import load_models
from tests.support.chat import START, Chat

MODEL = load_models().addressing
PEOPLE = [Author(name.lower(), name) for name in ("Ada", "Bo", "Cy", "Dee", "Johnny")]
TEXTS = ["why is that?", "ok, thanks", "Ada: try a reboot", "Bo, no", "Johnny, help", "it fails", "да, а потом?", "lol"]


def chatter(count, answers=None, seed=0):
    """Random talk. If `answers` is given, most messages reply to the one that is so many lines back."""
    random, messages = Random(seed), []
    for number in range(count):
        linked = answers and number >= answers and random.random() < 0.7
        fields = {"author": random.choice(PEOPLE), "text": random.choice(TEXTS)}
        parent = str(number - answers) if linked else None
        messages.append(Message(chat="c", id=str(number), ts=START + 20 * number, reply_to=parent, **fields))
    return messages


def test_the_probability_is_that_of_exact_integer_arithmetic():
    random = Random(0)
    hidden, bias, output, curve = (
        MODEL.arrays[name].astype(object) for name in ("hidden", "hidden_bias", "output", "curve")
    )
    seen = set()
    for _ in range(300):
        features = {name: random.choice((0, 0, 0, 1)) for name in FIRST_FEATURES}
        total = np.maximum(np.array(list(features.values()), object) @ hidden + bias, 0) @ output
        seen.add(exact := sum(step <= total for step in curve) / 1000)
        assert MODEL.probability(features) == exact
    assert len(seen) > 50


def test_weights_survive_the_way_to_real_numbers_and_back():
    again = fitting.quantised(fitting.unquantised(MODEL))
    for example in examples_for(PEOPLE[-1], chatter(300), {str(number): set() for number in range(300)}, MODEL):
        assert example.confidence(again) == pytest.approx(example.confidence(MODEL), abs=0.002)


@pytest.mark.parametrize("damage", [{"format": np.array(2)}, {"hidden": np.zeros((3, 3), np.int16)}])
def test_other_weights_are_refused(damage):
    with pytest.raises(ValueError, match="addressing weights"):
        AddressingModel(MODEL.arrays | damage)


def test_training_sees_what_the_fold_sees(monkeypatch):
    messages = chatter(300)
    examples = examples_for(PEOPLE[-1], messages, {message.id: set() for message in messages}, MODEL)
    in_training = [example.evidence for example in examples if isinstance(example.evidence, dict)]
    in_the_fold = []
    monkeypatch.setattr(MODEL, "probability", lambda features: in_the_fold.append(features) or 0.0)
    chat = Chat({"bot.id": "johnny"}, speech="shadow")
    for message in messages:
        chat.fold(message)
    assert len(in_training) > 30
    assert in_the_fold == in_training


def test_adapting_learns_a_groups_own_habit():
    adapted = adapt(MODEL, chatter(1500, answers=2))
    assert adapted.learned == pytest.approx(4 * adapted.held_out, rel=0.05)
    assert adapted.after.f1 > adapted.before.f1 + 0.05


def test_a_log_without_replies_cannot_be_learned_from():
    with pytest.raises(ReticentError, match="has 0 replies"):
        adapt(MODEL, chatter(200))
