"""The app as a role of `reticent run`."""

import asyncio
import logging

from reticent.schemas.deployment import Deployment
from reticent.streams.faust.app import TablesApp, require_kafka

RESTART_SECONDS = 1.0

logger = logging.getLogger(__name__)


class FaustRole:
    def __init__(self, deployment: Deployment) -> None:
        require_kafka(deployment)
        self._deployment = deployment
        self._app: TablesApp | None = None

    def ready(self) -> bool:
        """Its tables are recovered."""
        return bool(self._app and self._app.tables.actives_ready)

    async def run(self) -> None:
        """Until cancelled. An app that fails is built again, and the process's other roles go on meanwhile."""
        while True:
            app = self._app = TablesApp(self._deployment)
            try:
                await app.start()
                await app.wait_until_stopped()
                raise app.crash_reason or RuntimeError("Faust stopped")
            except Exception as error:
                logger.warning("Starting the Faust app again after: %r", error)
            finally:
                self._app = None
                await app.stop()
            await asyncio.sleep(RESTART_SECONDS)
