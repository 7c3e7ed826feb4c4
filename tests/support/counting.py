"""A stage whose output shows any record that a driver loses, repeats or reorders."""

import asyncio

from reticent.schemas.codec import encode
from reticent.streams.log import Entry
from tests.support.waiting import PATIENCE_SECONDS


class Counting:
    """Writes each record to the decisions, after the number of records that its key has had."""

    def __init__(self, partition):
        self.partition = partition

    async def take(self, batch):
        rows, entries = {}, []
        for record in batch:
            rows[record.key] = b"%d" % (int(rows.get(record.key) or self.partition.get(record.key) or 0) + 1)
            entries.append(Entry("decisions", record.key, rows[record.key] + b" " + record.value[:200]))
        await self.partition.commit(entries, rows, batch[-1].offset + 1)

    async def run(self):
        await asyncio.Event().wait()

    async def drain(self):
        """Nothing outlives a batch."""


def numbered(numbers, chats=6, topic="events", padding=0):
    values = ((f"c{chat}", number) for number in numbers for chat in range(chats))
    return [Entry(topic, chat, encode({"chat": chat, "n": number}) + b" " * padding) for chat, number in values]


async def read(log, topic):
    return await asyncio.to_thread(lambda: list(log.read(topic)))


async def records(log, topic, count):
    """The topic's records, once there are so many."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while len(found := await read(log, topic)) < count:
            await asyncio.sleep(0.1)
    return found


async def assert_counted(log, each, chats=6):
    found = await records(log, "decisions", each * chats)
    for chat in (f"c{number}" for number in range(chats)):
        expected = [b"%d " % (number + 1) + encode({"chat": chat, "n": number}) for number in range(each)]
        assert [record.value.rstrip() for record in found if record.key == chat] == expected
