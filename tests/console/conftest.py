import json
from contextlib import ExitStack
from functools import partial

import pytest

from reticent.console import server
from reticent.console.console import Console
from reticent.console.follower import history_of_files
from reticent.lab.inputs.log import Bench
from reticent.schemas import overrides
from tests.operations.conftest import bot, llm, telegram  # noqa: F401
from tests.support.console import served


@pytest.fixture
def on_file(tmp_path):
    """Serves a console on these events, as `reticent console` does."""
    with ExitStack() as consoles:

        def serve(events, *assignments, deployment=None):
            (path := tmp_path / "log.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
            bench = Bench([path], None, "Johnny", shadow=False)
            history = history_of_files(bench, bench.setup(None, list(assignments)))
            console = Console(overrides.deployment(deployment or {}), "log", history)
            return consoles.enter_context(served(partial(server.serve, console)))

        yield serve
