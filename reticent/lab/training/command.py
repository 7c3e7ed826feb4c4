"""Runs `reticent train`: adapts the shipped models, prints what changed, and saves them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reticent.lab.terminal import counted, show, tell
from reticent.lab.training.addressing import adapt as addressing
from reticent.processors.meaning import adapt as meaning
from reticent.processors.weights import Arrays
from reticent.schemas.events import Message
from reticent.streams.readers import LogFiles
from reticent.streams.readers.labelled import read_labelled
from reticent.streams.settings.models import load_models

_WORSE = "the held-out figures for {} got worse; compare with `reticent diff` before you use these weights"


def adapt_models(logs: list[Path], examples: list[Path], folder: Path) -> None:
    """Always start from the shipped weights, so that held-out examples are new to both models on every run."""
    shipped, source = load_models(), LogFiles(logs, tell)
    labelled = [example for path in examples for example in read_labelled(path, tell)]
    weights: dict[str, Arrays] = {}
    if labelled:
        model, changes = meaning.adapt(shipped.meaning, labelled)
        weights["meaning.npz"] = model.arrays
        show(_meaning_table(changes))
        if worse := [change.score for change in changes if change.after.error > change.before.error]:
            tell(_WORSE.format(", ".join(worse)))
    if logs:
        adapted = addressing.adapt(shipped.addressing, _messages(source))
        weights["addressing.npz"] = adapted.model.arrays
        show(_addressing_table(adapted))
        if adapted.after.f1 < adapted.before.f1:
            tell(_WORSE.format("addressing"))
    for name, arrays in weights.items():
        _save(arrays, folder / name)
        show([f"Wrote {folder / name}"])


def _messages(source: LogFiles) -> Iterator[Message]:
    bad = 0
    for batch in source.batches():
        bad += len(batch.bad)
        yield from (event for event in batch.events if isinstance(event, Message))
    if bad:
        tell(f"skipped {counted(bad, 'unreadable record')}; `reticent replay` lists the causes")


def _meaning_table(changes: list[meaning.Change]) -> Iterator[str]:
    yield f"{'Meaning':14}{'examples':>9}{'held out':>10}{'mean error':>17}{'AUC':>17}"
    for name, examples, held_out, before, after in changes:
        figures = _arrow(before.error, after.error) + _arrow(before.auc, after.auc)
        yield f"{name:14}{examples:9,}{held_out:10,}{figures}"


def _addressing_table(adapted: addressing.Adapted) -> Iterator[str]:
    yield f"{'':14}{'replies':>9}{'held out':>10}{'precision':>17}{'recall':>17}{'F1':>17}"
    figures = "".join(map(_arrow, adapted.before, adapted.after))
    yield f"{'Addressing':14}{adapted.learned + adapted.held_out:9,}{adapted.held_out:10,}{figures}"


def _arrow(before: float | None, after: float | None) -> str:
    return ("-" if before is None else f"{before:.3f} -> {after:.3f}").rjust(17)


def _save(arrays: Arrays, path: Path) -> None:
    """A bot that starts meanwhile finds the old file or the new one, never half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.npz")
    np.savez_compressed(partial, allow_pickle=False, **arrays)
    partial.replace(path)
