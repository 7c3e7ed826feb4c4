"""Runs `reticent train`: adapts the shipped models, prints what changed, and saves them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reticent.lab.inputs.log import Bench
from reticent.lab.terminal import show, tell
from reticent.lab.training.addressing.command import adapt_addressing
from reticent.lab.training.figures import WORSE, arrow
from reticent.lab.training.meaning import adapt as meaning
from reticent.processors.chat.configuration import Overlay
from reticent.processors.weights import Arrays
from reticent.schemas.errors import ReticentError
from reticent.streams.readers.labelled import names_messages, read_addressed, read_labelled
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models


def adapt_models(log: Bench | None, examples: list[Path], labels: list[Path], file: SettingsFile, folder: Path) -> None:
    """Always start from the shipped weights, so that held-out examples are new to both models on every run."""
    shipped = load_models()
    # `--examples` also takes a file that labels the log's messages.
    labels = [*labels, *filter(names_messages, examples)]
    texts = [example for path in examples if path not in labels for example in read_labelled(path, tell)]
    if labels and not log:
        raise ReticentError(f"{labels[0]} names messages, so it needs the log that holds them")
    labelled = [example for example in texts if example.labels.keys() - {"addressed"}]
    addressed = [example for example in texts if "addressed" in example.labels]
    weights: dict[str, Arrays] = {}
    if labelled:
        model, changes = meaning.adapt(shipped.meaning, labelled)
        weights["meaning.npz"] = model.arrays
        show(_meaning_table(changes))
        if worse := [change.score for change in changes if change.is_worse]:
            tell(WORSE.format(", ".join(worse)))
    if log or addressed:
        by_id = {key: label for path in labels for key, label in read_addressed(path).items()}
        source, overlay = (log.source, log.overlay(file, {})) if log else (None, Overlay(file.settings))
        weights["addressing.npz"] = adapt_addressing(shipped, source, by_id, addressed, overlay).arrays
    save_models(weights, folder)


def save_models(weights: dict[str, Arrays], folder: Path) -> None:
    for name, arrays in weights.items():
        _save(arrays, folder / name)
        show([f"Wrote {folder / name}"])


def _meaning_table(changes: list[meaning.Change]) -> Iterator[str]:
    yield f"{'Meaning':14}{'examples':>9}{'held out':>10}{'mean error':>17}{'AUC':>17}"
    for name, examples, held_out, before, after in changes:
        figures = arrow(before.error, after.error) + arrow(before.auc, after.auc)
        yield f"{name:14}{examples:9,}{held_out:10,}{figures}"


def _save(arrays: Arrays, path: Path) -> None:
    """A bot that starts meanwhile finds the old file or the new one, never half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.npz")
    np.savez_compressed(partial, allow_pickle=False, **arrays)
    partial.replace(path)
