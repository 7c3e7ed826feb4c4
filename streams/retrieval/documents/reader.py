"""Reads each file in a process of its own, which can be stopped. So no file can stall or crash the bot."""

import asyncio
import math
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

import orjson

from reticent.streams.retrieval.documents.formats import Format, Text, Unreadable

MAX_BYTES = 20 * 1024 * 1024  # the most that Telegram lets a bot download
MAX_PAGES = 100
SECONDS = 20.0
AT_ONCE = 4

_WORKER = "reticent.streams.retrieval.documents.worker"


class DocumentReader:
    def __init__(self, *, max_pages: int = MAX_PAGES, seconds: float = SECONDS) -> None:
        self._max_pages, self._seconds = max_pages, seconds
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def read(self, data: bytes, format: Format) -> Text:
        """Raises `Unreadable`."""
        if len(data) > MAX_BYTES:
            raise Unreadable(too_large(MAX_BYTES))
        async with self._slots:
            try:
                async with asyncio.timeout(self._seconds):
                    output = await self._run_worker(data, format)
            except TimeoutError:
                raise Unreadable(f"reading it takes over {self._seconds:g} seconds") from None
        if not output:
            raise Unreadable("it is damaged")
        if fault := (result := orjson.loads(output)).get("fault"):
            raise Unreadable(fault)
        return Text(**result)

    async def _run_worker(self, data: bytes, format: Format) -> bytes:
        """Nothing, if the worker failed."""
        arguments = (format, str(self._max_pages), str(math.ceil(self._seconds) + 1))
        no_secrets = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
        worker = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", _WORKER, *arguments, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=no_secrets
        )
        try:
            output, _ = await worker.communicate(data)
        finally:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.wait()
        return output if worker.returncode == 0 else b""


def too_large(max_bytes: int) -> str:
    return f"it is over {max_bytes // 1024**2} MiB"
