"""Learning from an owner's corrections. The commands and the console call these functions."""

from reticent.lab.training.teaching.export import scenarios
from reticent.lab.training.teaching.results import Flip, Remedy, Retrained, Reviewed, Verdict
from reticent.lab.training.teaching.retraining import retrain
from reticent.lab.training.teaching.review import correct, corrections
from reticent.streams.settings.weights import Version, apply, roll_back, versions

__all__ = [
    "Flip",
    "Remedy",
    "Retrained",
    "Reviewed",
    "Verdict",
    "Version",
    "apply",
    "correct",
    "corrections",
    "retrain",
    "roll_back",
    "scenarios",
    "versions",
]
