"""Loopback ports that stay free until their server starts, and while it restarts."""

import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

# Below the range from which the system serves port 0 and outgoing connections, either of which could take one of ours.
PORTS = range(20_000, 32_000)
COUNTER = Path(tempfile.gettempdir(), f"reticent-test-ports-{os.getuid()}")


def free_port():
    """All test processes share one counter, so no two get the same."""
    with FileLock(f"{COUNTER}.lock"):
        COUNTER.touch()
        taken = int(COUNTER.read_text() or 0)
        for number in range(taken, taken + len(PORTS)):
            with suppress(OSError), socket.socket() as probe:
                probe.bind(("127.0.0.1", port := PORTS[number % len(PORTS)]))
                COUNTER.write_text(str(number + 1))
                return port
    raise RuntimeError("no port is free")
