"""Waits for a condition and returns its value, so that no test sleeps for a guessed time."""

import asyncio
import time

PATIENCE_SECONDS = 120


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


async def hurry(condition):
    """As `until`, while the running loop's timeouts pass a thousand times faster. So a test needs no short ones."""
    loop = asyncio.get_running_loop()
    clock, skipped = loop.time, 0

    def skip_unless_met():
        nonlocal skipped
        if not (value := condition()):
            skipped += 10
        return value

    loop.time = lambda: clock() + skipped
    return await until(skip_unless_met)


def wait_until(condition, seconds=PATIENCE_SECONDS):
    for _ in _attempts(seconds):
        if value := condition():
            break
        time.sleep(0.05)
    return value
