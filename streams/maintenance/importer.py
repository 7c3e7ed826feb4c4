"""Loads chat logs into a deployment's events."""

import asyncio
from collections.abc import Callable, Iterable
from typing import NamedTuple

from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Models
from reticent.schemas.codec import dead_letter, encode
from reticent.schemas.errors import BadSettings
from reticent.schemas.events import AnyChatEvent, Message
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.intake import SOURCE_NOTES, admitted
from reticent.streams.drivers.embedded import StoreInUse
from reticent.streams.drivers.factory import open_driver, open_log
from reticent.streams.log import Driver, Log
from reticent.streams.maintenance.history import History
from reticent.streams.maintenance.live_chats import LiveChats
from reticent.streams.readers.base import Note
from reticent.streams.readers.source import Batch
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.tasks import stop

Reject = Callable[[DeadLetter], None]


class Imported(NamedTuple):
    messages: int
    chats: int
    decided: bool  # otherwise the running fold decides them, or the next one to start


async def import_batches(
    file: SettingsFile, overlay: Overlay, batches: Iterable[Batch], reject: Reject, source: str | None, say: Note
) -> Imported:
    """A record that cannot be taken goes to the dead letters, and to `reject`. `source` is as `--source` gives it."""
    models = load_models(file.deployment.models.path)
    driver = await _idle_embedded_driver(file)
    log = driver.log if driver else await open_log(file.deployment)
    try:
        await configuration.refuse_if_barred(log)
        if driver or not await configuration.current(log):
            await configuration.start_with(log, file, models.version, None)
        logged = (await configuration.require_current(log)).configuration
        history = History(
            models, logged, overlay, LiveChats(logged.sources, await log.notes(SOURCE_NOTES), source, say)
        )
        messages = 0
        try:
            for batch in batches:
                messages += await _append(log, history, batch, reject)
        finally:  # also when a file breaks off, so that no chat is left with a task or with temporary settings
            await log.append([admitted(event) for event in history.end()])
        if driver:
            await fold_backlog(driver, models)
        return Imported(messages, history.chats, decided=driver is not None)
    finally:
        await log.close()


async def fold_backlog(driver: Driver, models: Models) -> None:
    """The stage's clock stands still, so that no tick is added: what falls due is for the next run."""
    folding = asyncio.create_task(driver.run({"fold": lambda partition: FoldStage(partition, models, lambda: 0.0)}))
    try:
        while not folding.done() and (not driver.ready() or driver.lag()["fold"]):
            await asyncio.sleep(0.02)
    finally:
        await stop(folding)


async def _idle_embedded_driver(file: SettingsFile) -> Driver | None:
    try:
        return None if file.deployment.kafka.brokers else await open_driver(file.deployment)
    except StoreInUse:
        return None


async def _append(log: Log, history: History, batch: Batch, reject: Reject) -> int:
    events: list[AnyChatEvent] = []
    bad = list(batch.bad)
    for number, event in zip(batch.numbers, batch.events, strict=True):
        try:
            events += history.convert(event, batch.format)
        except BadSettings as error:
            bad.append(dead_letter(encode(event), str(error), where=f"{batch.origin} {number}"))
    for letter in bad:
        reject(letter)
    await log.append([*map(admitted, events), *map(admitted, bad)])
    return sum(type(event) is Message for event in events)
