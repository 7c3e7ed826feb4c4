"""Waits for a condition and returns its value, so that no test sleeps for a guessed time."""

import asyncio
import time

PATIENCE_SECONDS = 60


def _attempts(seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
    raise AssertionError(f"the condition did not hold within {seconds} seconds")


async def until(condition, seconds=PATIENCE_SECONDS):
    for _ in _attempts(seconds):
        if value := condition():
            break
        await asyncio.sleep(0.01)
    return value


def wait_until(condition, seconds=PATIENCE_SECONDS):
    for _ in _attempts(seconds):
        if value := condition():
            break
        time.sleep(0.05)
    return value
