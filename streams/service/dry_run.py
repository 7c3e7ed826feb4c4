"""A dry run on a throw-away store, which takes nothing from the live bot and leaves nothing in its log.

While the live bot runs, the platform is its alone, and the dry run reads what arrives in the live log. Otherwise it
listens to the platform itself, from a copy of the live cursors, through connectors that are told to be read-only.
"""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from reticent.schemas.codec import decode_event
from reticent.schemas.deployment import Deployment, Http, Kafka, Metrics, Storage
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Delete, Edit, Message, SettingsChange
from reticent.streams.connectors.intake import copy_notes
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.driver import is_running
from reticent.streams.drivers.factory import open_log
from reticent.streams.log import Entry, Log, Stored
from reticent.streams.service.platforms import Platforms
from reticent.streams.service.wiring import Service
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.tasks import together

POLL_SECONDS = 0.25

logger = logging.getLogger(__name__)


async def rehearse(file: SettingsFile) -> None:
    deployment = file.deployment
    live = await open_log(deployment)
    try:
        with TemporaryDirectory(prefix="reticent-dry-run-") as folder:
            apart = replace(
                deployment,
                kafka=Kafka(),
                storage=Storage(folder),
                metrics=Metrics(port=0),  # the ports are the live bot's
                http=Http(),
            )
            await _copy_cursors(live, Path(folder))
            listener = DryRunIntake(deployment, live, await live.ends("events"))
            logger.info("This is a dry run: nothing is sent, and its history is thrown away at the end")
            await Service(file._replace(deployment=apart), dry_run=True, listen=listener.listen).run()
    finally:
        await live.close()


async def _copy_cursors(live: Log, folder: Path) -> None:
    copy = EmbeddedLog(folder)
    try:
        await copy_notes(live, copy)
    finally:
        await copy.close()


class DryRunIntake:
    def __init__(self, deployment: Deployment, live: Log, after: dict[int, int]) -> None:
        self._deployment, self._live, self._after = deployment, live, after

    async def listen(self, log: Log, platforms: Platforms) -> None:
        await together([self._follow_live_log(log), self._listen_while_free(platforms)])

    async def _follow_live_log(self, log: Log) -> None:
        while True:
            arrived = await asyncio.to_thread(lambda: list(self._live.read("events", self._after)))
            self._after |= {stored.partition: stored.offset for stored in arrived}
            if heard := [Entry("events", stored.key, stored.value) for stored in arrived if _is_from_people(stored)]:
                await log.append(heard)
            await asyncio.sleep(POLL_SECONDS)

    async def _listen_while_free(self, platforms: Platforms) -> None:
        if not await self._platform_is_taken():
            for each in platforms.supervisors:
                if warning := each.connector.dry_run_warning:
                    logger.warning("Before the dry run listens to %s: %s", each.name.capitalize(), warning)
            with suppress(_Taken):
                await together([platforms.listen(), self._watch_for_live_bot()])
        logger.info("The platform is left to the live bot, and the dry run reads what arrives in its log")

    async def _watch_for_live_bot(self) -> None:
        while not await self._platform_is_taken():
            await asyncio.sleep(POLL_SECONDS)
        raise _Taken

    async def _platform_is_taken(self) -> bool:
        if self._deployment.telegram.webhook_url:  # what a webhook receives, it confirms
            return True
        if self._deployment.kafka.brokers:  # nothing shows whether an intake runs now, so one that ever ran counts
            logged = await configuration.current(self._live)
            return bool(logged and logged.configuration.sources)
        return is_running(Path(self._deployment.storage.path))


class _Taken(Exception):
    """The live bot has started."""


def _is_from_people(stored: Stored) -> bool:
    """Ticks and outcomes belong to the live run: the dry run makes its own."""
    try:
        return isinstance(decode_event(stored.value), Message | Edit | Delete | SettingsChange)
    except BadRecord:
        return False
