"""The addressing part of `reticent train`."""

from collections.abc import Iterator, Sequence

from reticent.lab.terminal import counted, plain, show, tell
from reticent.lab.training.addressing.adapt import NO_LINKS, Links, TooFewReplies, adapt, find_links
from reticent.lab.training.addressing.corrections import NO_CORRECTIONS, Corrections, Labels, find_corrections
from reticent.lab.training.addressing.examples import staged, with_phrases
from reticent.lab.training.figures import WORSE, arrow
from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Models
from reticent.processors.routing import AddressingModel
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Message
from reticent.schemas.overrides import behaviour
from reticent.streams.readers.labelled import Labelled
from reticent.streams.readers.source import Source

_NAMED_IDS = 10


def adapt_addressing(
    shipped: Models, log: Source | None, labels: Labels, examples: Sequence[Labelled], overlay: Overlay
) -> AddressingModel:
    bot = behaviour(overlay.settings, overlay.forced).bot
    start = with_phrases(shipped.addressing, bot, examples)
    in_log, texts = _in_log(shipped._replace(addressing=start), log, labels, overlay), staged(start, bot, examples)
    corrections = in_log._replace(judged=in_log.judged + texts.judged, ruled=in_log.ruled + texts.ruled)
    _tell_unusable(corrections)
    try:
        links = find_links(shipped.addressing, _messages(log)) if log else NO_LINKS
    except TooFewReplies:
        if not (labels or examples):
            raise
        links = NO_LINKS
    if not (links.learning or corrections.judged):
        raise ReticentError("none of the labelled messages comes to the model, so there is nothing to learn")
    adapted = adapt(start, links, corrections)
    if links.testing:
        _show_links(links, shipped.addressing, adapted)
    if in_log.judged:
        before, after = (in_log.held_by(model) for model in (shipped.addressing, adapted))
        show([f"Labels that the model agrees with: {before} -> {after} of {len(in_log.judged)}"])
    if texts.judged:
        before, after = staged(shipped.addressing, bot, examples).held_by(shipped.addressing), texts.held_by(adapted)
        share = f"{before / len(texts.judged):.0%} -> {after / len(texts.judged):.0%}"
        show([f"Texts that the model agrees with, when they follow an answer of the bot: {share}"])
    return adapted


def _in_log(models: Models, log: Source | None, labels: Labels, overlay: Overlay) -> Corrections:
    if not (log and labels):
        return NO_CORRECTIONS
    events = (event for batch in log.batches(quietly=True) for event in batch.events)
    return find_corrections(models, overlay, events, labels)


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
