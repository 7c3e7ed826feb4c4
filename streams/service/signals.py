"""Runs a service as the process's one job, and ends the process within ten seconds of being asked to."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

DRAIN_SECONDS = 9.0

logger = logging.getLogger(__name__)


def run_until_signalled(service: Coroutine[Any, Any, None]) -> None:
    """SIGTERM or SIGINT cancels it, so that it drains. Repeats are ignored, since wrappers often send two."""
    # A thread, because the event loop may be what is stuck. Ending so is as safe as kill -9.
    deadline = threading.Timer(DRAIN_SECONDS, lambda: _give_up(drained=task.done()))
    deadline.daemon = True

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(service)

        def drain(*_: object) -> None:
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
            deadline.start()
            if not task.done():
                loop.call_soon_threadsafe(task.cancel)

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, drain)
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)
        logger.info("Stopped")


def _give_up(*, drained: bool) -> None:
    """After a whole drain, only a thread can be left, such as one whose read of an absent broker was abandoned."""
    if not drained:
        logger.warning("Stopped before the drain was over; the next start takes up what was under way")
    os._exit(0)
