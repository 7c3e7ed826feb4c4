"""The addressing part of `reticent train`."""

from collections.abc import Iterator
from pathlib import Path

from reticent.lab.terminal import counted, plain, show, tell
from reticent.lab.training.addressing.adapt import NO_LINKS, Links, TooFewReplies, adapt, find_links
from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Corrections, find_corrections
from reticent.lab.training.figures import WORSE, arrow
from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Models
from reticent.processors.routing import AddressingModel
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message
from reticent.streams.readers.labelled import read_addressed
from reticent.streams.readers.source import Source

_NAMED_IDS = 10


def adapt_addressing(shipped: Models, log: Source, label_files: list[Path], overlay: Overlay) -> AddressingModel:
    labels = {key: label for path in label_files for key, label in read_addressed(path).items()}
    events = (event for batch in log.batches(quietly=True) for event in batch.events)
    corrections = find_corrections(shipped, overlay, events, labels) if labels else NO_CORRECTIONS
    _tell_unusable(corrections)
    try:
        links = find_links(shipped.addressing, _messages(log))
    except TooFewReplies:
        if not labels:
            raise
        if not corrections.judged:
            raise ReticentError(
                "none of the labelled messages comes to the model, so there is nothing to learn"
            ) from None
        links = NO_LINKS
    adapted = adapt(shipped.addressing, links, corrections)
    if links.testing:
        _show_links(links, shipped.addressing, adapted)
    if corrections.judged:
        before, after = (corrections.held_by(model) for model in (shipped.addressing, adapted))
        show([f"Labels that the model agrees with: {before} -> {after} of {len(corrections.judged)}"])
    return adapted


def _messages(log: Source) -> Iterator[Message]:
    bad = 0
    for batch in log.batches():
        bad += len(batch.bad)
        yield from (event for event in batch.events if isinstance(event, Message))
    if bad:
        tell(f"skipped {counted(bad, 'unreadable record')}; `reticent replay` lists the causes")


def _tell_unusable(corrections: Corrections) -> None:
    by_rule = "decided by a rule, which no weights change (see `reticent explain`, and check `bot.names`)"
    for cause, ids in (("not in the log", corrections.missing), (by_rule, corrections.ruled)):
        if ids:
            tell(f"skipped {counted(len(ids), 'label')} of messages {cause}: {plain(', '.join(ids[:_NAMED_IDS]), 400)}")


def _show_links(links: Links, shipped: AddressingModel, adapted: AddressingModel) -> None:
    before, after = links.score(shipped), links.score(adapted)
    heading = f"{'':14}{'replies':>9}{'held out':>10}{'precision':>17}{'recall':>17}{'F1':>17}"
    counts = f"{'Addressing':14}{links.learned + links.held_out:9,}{links.held_out:10,}"
    show([heading, counts + "".join(map(arrow, before, after))])
    if after.f1 < before.f1:
        tell(WORSE.format("addressing"))
