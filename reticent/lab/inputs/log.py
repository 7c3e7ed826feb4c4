"""What every command of the lab starts with: a log, the settings to lay over it, and a count of its bad records."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import typer

from reticent.lab.inputs.participants import Participants, cast_bot
from reticent.lab.terminal import counted, tell
from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Models
from reticent.schemas.deployment import Deployment, Storage
from reticent.schemas.errors import BadSettings, ReticentError
from reticent.schemas.events import Configuration, Speech
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import DeadLetter
from reticent.schemas.overrides import behaviour
from reticent.schemas.settings import Bot
from reticent.streams.drivers.replay import Folded, Replay
from reticent.streams.readers import LogFiles
from reticent.streams.readers.source import Batch, Source
from reticent.streams.service.garbage_collection import collect_seldom
from reticent.streams.settings.file import DEFAULT_FILE, SettingsFile, load_settings, parse_assignments
from reticent.streams.settings.models import load_models

_BAR_FROM_BYTES = 2 * 1024 * 1024


class Setup(NamedTuple):
    models: Models
    overlay: Overlay

    @classmethod
    def load(cls, config: Path | None, assignments: list[str] | None, store: Path | None = None) -> "Setup":
        """With `store`, on top of what is in force in that deployment."""
        file, forced = load_settings(config), parse_assignments(assignments or ())
        deployment = _deployment_of(store)
        models = load_models(file.deployment.models.path or deployment.models.path)
        setup = cls(models, Overlay(file.settings, file.chats, forced))
        return setup.deployed(_in_force(deployment)) if store else setup

    def changed(self, **fields: Any) -> "Setup":
        return Setup(self.models, self.overlay._replace(**fields))

    def deployed(self, logged: Configuration) -> "Setup":
        """With a deployment's settings and weights, for a conversation that is not from its log."""
        return self.changed(settings=logged.settings | self.overlay.settings, weights=logged.weights)

    @property
    def in_force(self) -> Models:
        """The models under the overlay's weights."""
        return self.models.under(self.overlay.weights) if self.overlay.weights else self.models


class Bench:
    def __init__(self, files: list[Path] | None, store: Path | None, bot: str | None, shadow: bool) -> None:
        if bool(files) == bool(store):
            raise ReticentError("name either the files of a log, or a deployment's own log with --store reticent.toml")
        self.deployment = _deployment_of(store)
        self.source = LogFiles(files, tell) if files else _stored_log(self.deployment)
        self._bot = bot
        self._speech: Speech | None = "shadow" if shadow else None
        self._participants = Participants()
        self._cast: Overrides | None = None
        self._weights_folder = ""
        self._may_expect_file = bool(files) and sys.stderr.isatty() and DEFAULT_FILE.exists()
        self.bad_records = 0

    def overlay(self, file: SettingsFile, forced: Overrides) -> Overlay:
        if self._bot is not None and self._cast is None:
            self._cast = cast_bot(self._bot, self.source.authors(), self._configured_bot(file), tell)
        return Overlay(file.settings, file.chats, (self._cast or {}) | forced, self._speech)

    @cached_property
    def logged(self) -> Configuration:
        """The configuration that the log opens with."""
        opening = (event for batch in islice(self.source.batches(quietly=True), 1) for event in batch.events)
        return next((event for event in opening if isinstance(event, Configuration)), Configuration())

    def setup(self, config: Path | None, assignments: list[str] | None) -> Setup:
        if self._may_expect_file and not config:
            tell(f"{DEFAULT_FILE} is not read here unless you add --config {DEFAULT_FILE}")
        self._may_expect_file = False
        file = load_settings(config)
        overlay = self.overlay(file, parse_assignments(assignments or ()))
        self._weights_folder = file.deployment.models.path or self.deployment.models.path
        return Setup(load_models(self._weights_folder), overlay)

    def replay(self, setup: Setup, *, traces: bool = False, prompts: bool = False) -> Replay:
        """One that tells the user of the log's faults."""
        return Replay(*setup, reject=self.reject, note=tell, traces=traces, prompts=prompts)

    def parallel_replay(self, setup: Setup, jobs: int) -> Replay:
        from reticent.streams.drivers.parallel_replay import ParallelReplay

        return ParallelReplay(self._weights_folder, setup.overlay, jobs, reject=self.reject, note=tell)

    def batches(self, *, streams: bool) -> Iterator[Batch]:
        """With a progress bar, unless the output `streams` to the same terminal and is its own sign of progress."""
        size = self.source.size
        hidden = size < _BAR_FROM_BYTES or not sys.stderr.isatty() or (streams and sys.stdout.isatty())
        with typer.progressbar(length=size, label="Replaying", file=sys.stderr, hidden=hidden) as bar:
            done = 0
            for batch in self.source.batches():
                yield batch
                bar.update(batch.done - done)
                done = batch.done

    def run(self, replay: Replay, *, streams: bool) -> Iterator[Folded]:
        for folded in replay.run(self.batches(streams=streams)):
            self.watch(folded, replay)
            yield folded

    def watch(self, folded: Folded, replay: Replay) -> None:
        self._participants.see(folded, replay.engine)

    def close(self) -> None:
        sys.stdout.flush()
        if remark := self._participants.remark():
            tell(remark)
        if self.bad_records:
            tell(f"{counted(self.bad_records, 'bad record')} skipped")
            raise typer.Exit(1)

    def _configured_bot(self, file: SettingsFile) -> Bot:
        with suppress(BadSettings):  # the replay will name that record
            return behaviour(*self.logged.sources.values(), self.logged.settings, file.settings).bot
        return behaviour(file.settings).bot

    def reject(self, letter: DeadLetter) -> None:
        self.bad_records += 1
        tell(f"{letter.where}: {letter.cause}")


@contextmanager
def batch_job() -> Iterator[None]:
    """A process that folds and prints until it is done, or until its reader has had enough."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    thresholds = gc.get_threshold()
    collect_seldom()
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it flushes at exit
    finally:
        gc.set_threshold(*thresholds)


def _deployment_of(store: Path | None) -> Deployment:
    return Deployment(storage=Storage(str(store))) if store and store.is_dir() else load_settings(store).deployment


def _stored_log(deployment: Deployment) -> Source:
    from reticent.streams.readers.store import StoredLog

    return StoredLog(deployment)


def _in_force(deployment: Deployment) -> Configuration:
    from reticent.streams.readers.store import StoredLog

    return StoredLog(deployment).configuration()
