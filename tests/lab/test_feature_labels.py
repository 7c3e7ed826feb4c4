from reticent.lab.replay.feature_labels import LABELS
from reticent.processors.routing.features import feature_names
from reticent.streams.settings.models import load_models


def test_every_feature_has_plain_words_of_its_own():
    names = feature_names(load_models("").addressing.kinds)
    assert names - LABELS.keys() == set()
    assert len({LABELS[name] for name in names}) == len(names)
