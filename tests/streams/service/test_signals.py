import subprocess
import sys

import pytest

SERVICE = """
import asyncio, logging, signal, sys, threading
from reticent.streams.service import signals

async def service():
    asyncio.get_running_loop().call_soon(signal.raise_signal, signal.SIGTERM)
    try:
        await asyncio.to_thread(threading.Event().wait)
    finally:
        if sys.argv[1] == "stuck":
            await asyncio.Event().wait()

signals.DRAIN_SECONDS = 2
logging.basicConfig(level=logging.INFO, format="%(message)s")
signals.run_until_signalled(service())
"""


@pytest.mark.parametrize(("drain", "is_reported"), [("whole", False), ("stuck", True)])
def test_a_thread_that_never_returns_does_not_keep_the_process_and_is_no_failed_drain(drain, is_reported):
    done = subprocess.run([sys.executable, "-c", SERVICE, drain], capture_output=True, text=True, check=True)
    assert "Stopped" in done.stderr
    assert ("before the drain was over" in done.stderr) == is_reported
