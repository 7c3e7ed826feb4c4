"""The whole service inside a test's own event loop."""

import asyncio
from contextlib import asynccontextmanager

from reticent.connectors.testing.harness import Harness
from reticent.schemas import overrides
from reticent.streams.service.wiring import Service
from reticent.streams.settings.file import SettingsFile


@asynccontextmanager
async def running_bot(folder, monkeypatch, llm, *groups, settings=None, deployment=None, down=()):
    """Entered once it hears these groups' platforms. It is set up for those that are `down` as well."""
    deployment = {"storage.path": str(folder), "metrics.port": 0} | (deployment or {})
    deployment |= {"llm.base_url": llm.base_url, "llm.model": "fake"}
    for group in (*groups, *down):
        deployment |= group.settings
        for variable, secret in group.secrets.items():
            monkeypatch.setenv(variable, secret)
    bot = Harness(folder)
    bot.task = asyncio.create_task(Service(SettingsFile(overrides.deployment(deployment), settings or {}, {})).run())
    try:
        await bot.until(lambda: all(group.is_listening() for group in groups))
        yield bot
    finally:
        await bot.close()
