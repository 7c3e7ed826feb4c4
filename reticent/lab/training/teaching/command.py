"""The log that the teaching commands work on, and what they print."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reticent.lab.inputs.log import Bench, Setup
from reticent.lab.terminal import bold, counted, paint, plain
from reticent.lab.training.teaching.results import Retrained, Reviewed, Verdict
from reticent.processors.chat.configuration import Overlay
from reticent.schemas.errors import ReticentError
from reticent.streams.readers.source import Source
from reticent.streams.readers.store import StoredLog
from reticent.streams.settings.file import find_settings
from reticent.streams.settings.models import load_models
from reticent.streams.settings.template import toml_value

_SHOWN_FLIPS = 20


def opened(
    files: list[Path] | None, config: Path | None, assignments: list[str] | None, bot: str | None, shadow: bool
) -> tuple[Source, Setup]:
    """Files with replay's options, or else the deployment's own log, which holds its settings."""
    if files:
        bench = Bench(files, None, bot, shadow)
        setup = bench.setup(config, assignments)
        for batch in bench.batches(streams=False):
            for letter in batch.bad:
                bench.reject(letter)
        return bench.source, setup
    if assignments or bot or shadow:
        raise ReticentError("--set, --bot and --shadow go with the files of a log")
    deployment = find_settings(config).deployment
    return StoredLog(deployment), Setup(load_models(deployment.models.path), Overlay())


def review_lines(found: Sequence[Reviewed]) -> Iterator[str]:
    if not found:
        yield "There are no corrections. An admin makes one by replying /wrong or /missed, and so does the console."
    for each in found:
        yield f"{each.status:<10}{_place(each.chat, each.message, each.author, each.text)}"
        yield f"{'':<10}wanted {each.want}" + (f", and it gets {_verdict(each.now)}" if each.now else "")
        if each.advice:
            yield f"{'':<10}{each.advice}"
        for remedy in each.remedies:
            yield f"{'':<10}{remedy.setting} = {toml_value(remedy.value)} gives {_verdict(remedy.gives)}"


def retraining_lines(result: Retrained) -> Iterator[str]:
    if (unmet := [each for each in result.corrections if each.status != "holds"]) or not result.corrections:
        yield from (*review_lines(unmet), "")
    for flip in result.flips[-_SHOWN_FLIPS:]:
        yield f"{'flips':<10}{_place(flip.chat, flip.message, flip.author, flip.text)}"
        yield f"{'':<10}{_verdict(flip.before)}  →  {_verdict(flip.after)}"
    yield from (f"{'breaks':<10}{line}" for line in result.broken)
    yield from [""] * bool(result.flips or result.broken)
    total = counted(len(result.corrections), "correction")
    yield bold(f"{result.held:,} of {total} hold, and {result.held_before:,} did before.")
    yield f"Of {counted(result.messages, 'decision')}, {result.flipped:,} flip that nobody corrected."


def _place(chat: str, message: str, author: str, text: str) -> str:
    return plain(f"{chat} · #{message}" + (f" · {author}: {text}" if author else ""), 140)


def _verdict(verdict: Verdict) -> str:
    return paint(f"{verdict.action} ({verdict.reason})", verdict.action)
