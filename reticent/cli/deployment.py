"""What the commands that act on a deployment share."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from reticent.streams.log import Log
from reticent.streams.settings.file import find_settings

T = TypeVar("T")


def on_log(config: Path | None, work: Callable[[Log], Awaitable[T]]) -> T:
    """Open the deployment's log beside whatever runs on it, for one piece of work."""
    import asyncio

    from reticent.streams.drivers.factory import open_log

    async def opened() -> T:
        log = await open_log(find_settings(config).deployment, create=False)
        try:
            return await work(log)
        finally:
            await log.close()

    return asyncio.run(opened())
