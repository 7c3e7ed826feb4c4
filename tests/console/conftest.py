import asyncio
import json
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest

from reticent.console import launcher, server
from reticent.console.console import Console
from reticent.console.follower import history_of_files
from reticent.lab.inputs.log import Bench
from reticent.schemas import overrides
from tests.operations.conftest import bot, llm, telegram  # noqa: F401
from tests.support.console import ConsoleClient


@contextmanager
def _served(console):
    loop = asyncio.new_event_loop()
    with launcher.listen(console.deployment.console) as listener:
        task = loop.create_task(server.serve(console, listener))

        def run():
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)

        (thread := threading.Thread(target=run)).start()
        try:
            yield ConsoleClient(launcher.address_of(listener))
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()


@pytest.fixture
def on_file(tmp_path):
    """Serves a console on these events, as `reticent console` does, from a thread of this process."""
    with ExitStack() as consoles:

        def serve(events, *assignments, deployment=None):
            (path := tmp_path / "log.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
            bench = Bench([path], None, "Johnny", shadow=False)
            history = history_of_files(bench, bench.setup(None, list(assignments)))
            return consoles.enter_context(_served(Console(overrides.deployment(deployment or {}), "log", history)))

        yield serve
