"""Prompts made by hand, and a stage that works on them over the real embedded store."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress

from reticent.schemas.codec import decode, decode_event
from reticent.schemas.outputs import DeadLetter, Prompt, Response
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.drivers.embedded.store import position
from reticent.streams.log import entry


def prompt(message="1", chat="c", seconds=60, **fields):
    now = time.time()
    request = {"id": f"{chat}/{message}", "kind": "answer", "message": message, "reply_to": message}
    words = {"author": "ada", "system": "Be brief.", "user": f"question {message} in {chat}"}
    return Prompt(chat=chat, ts=now, deadline=now + seconds, **request | words | fields)


class PromptTopic:
    def __init__(self, folder):
        self.log = EmbeddedLog(folder)

    def partition(self):
        return EmbeddedPartition(self.log.store, "llm")

    async def post(self, *prompts):
        """Returns them as stored."""
        before = len(self.stored)
        await self.log.append([entry("prompts", one) for one in prompts])
        return self.stored[before:]

    @property
    def stored(self):
        return list(self.log.read("prompts"))

    @property
    def unread(self):
        """What a restarted stage would be given."""
        return [stored for stored in self.stored if stored.offset >= position(self.log.store.reader, "llm")]

    @property
    def responses(self):
        return [decode(stored.value, Response) for stored in self.log.read("responses")]

    @property
    def events(self):
        return [decode_event(stored.value) for stored in self.log.read("events")]

    @property
    def dead(self):
        return [decode(stored.value, DeadLetter) for stored in self.log.read("dead")]


@asynccontextmanager
async def running(stage):
    """It ends without a drain, as in a crash."""
    task = asyncio.create_task(stage.run())
    await asyncio.sleep(0)
    try:
        yield stage
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
