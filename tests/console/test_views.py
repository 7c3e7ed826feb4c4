import asyncio

from reticent.console.console import Console
from reticent.console.follower import history_of_files
from reticent.lab.inputs.log import Bench
from reticent.schemas import overrides
from reticent.schemas.codec import encode
from reticent.schemas.events import Author, Delete, Message


def test_a_view_that_nobody_reads_again_is_dropped_after_an_erasure(tmp_path):
    secret, other = (Message(chat=chat, id="1", ts=1, author=Author("ada"), text="hunter2") for chat in "ab")
    (path := tmp_path / "log.jsonl").write_bytes(encode(secret) + b"\n" + encode(other) + b"\n")
    bench = Bench([path], None, "Johnny", shadow=False)
    history = history_of_files(bench, bench.setup(None, []))

    async def kept_views():
        console = Console(overrides.deployment({}), "log", history)
        for message in (secret, other):
            await console.read(message.key, lambda view: view.page(10))
        history.add([Delete(chat="a", id="1", ts=2)])
        dropping = asyncio.create_task(console.drop_erased())
        async with asyncio.timeout(60):
            while secret.key in console._views:
                await asyncio.sleep(0.05)
        dropping.cancel()
        await console.close()
        return list(console._views)

    assert asyncio.run(kept_views()) == [other.key]
