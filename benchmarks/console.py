"""How quick the console's list is among many chats: `python -m benchmarks.console [CHATS]`.

It folds three messages for each of 100,000 chats into an embedded store, opens `reticent console --store` on it, and
asks over HTTP. Times are by the wall clock, and each is the slowest of five requests.
"""

import asyncio
import re
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import get_args

from benchmarks.speed import load
from reticent.console.index import Order
from reticent.schemas.outputs import Decision
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.log import entry
from reticent.streams.settings import configuration
from tests.support.console import ConsoleClient
from tests.support.deployed import RETICENT

MESSAGES_IN_A_CHAT = 3


async def write_store(folder: Path, chats: int) -> None:
    log, engine = EmbeddedLog(folder), load.new_engine()
    await configuration.publish(log, load.CONFIGURATION)
    messages = load.messages(MESSAGES_IN_A_CHAT * chats, chats)
    while batch := list(islice(messages, 5000)):
        decisions = [entry("decisions", output) for output in engine.fold(batch) if isinstance(output, Decision)]
        await log.append([*(entry("events", message) for message in batch), *decisions])
    await log.close()


def slowest(ask) -> str:
    def once() -> float:
        began = time.perf_counter()
        ask()
        return time.perf_counter() - began

    return f"{1000 * max(once() for _ in range(5)):,.0f} ms"


def measure(console: ConsoleClient, process: int, chats: int):
    began = time.perf_counter()
    while console.get("chats")["indexing"]:
        time.sleep(0.5)
    assert console.get("chats")["total"] == chats
    yield f"Reading the log of {chats:,} chats, once", f"{time.perf_counter() - began:.1f} s"
    for order in get_args(Order):
        yield f"The list, by {order}", slowest(lambda order=order: console.get("chats", sort=order))
    yield "Its last page", slowest(lambda: console.get("chats", offset=chats - 50))
    yield "A search", slowest(lambda: console.get("chats", search="777"))
    keys = iter(chat["key"] for chat in console.get("chats")["chats"])
    yield "Opening a chat", slowest(lambda: console.get("chat", key=next(keys)))
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]
    yield "The console's peak memory", f"{int(peak) / 1024:,.0f} MB"
    change = {"cooldown.seconds": 60}
    yield "The preview of a change to all chats", slowest(lambda: console.post("settings/preview", set=change))


def main(chats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(write_store(Path(folder), chats))
        command = [RETICENT, "console", "--store", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                console = ConsoleClient(re.search(r"http://\S+", process.stdout.readline())[0])
                print("| Measure | Measured |\n|---|---|")
                for name, value in measure(console, process.pid, chats):
                    print(f"| {name} | {value} |", flush=True)
            finally:
                process.terminate()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
