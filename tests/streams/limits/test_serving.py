"""The limits that every served port has."""

import asyncio
import gzip
import json
from contextlib import AsyncExitStack

import aiohttp
import pytest
from aiohttp import web

from reticent.streams.limits import serving
from tests.support.ports import free_port
from tests.support.waiting import hurry, until

MIB = 2**20
HALF_A_HEADER = b"GET / HTTP/1.1\r\nHost: local"
HALF_A_BODY = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf"
SLOW = b"GET /slow HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


class Served:
    """A port that takes four connections, and bodies of 1 MiB."""

    def __init__(self, stack):
        self.port, self.stack = free_port(), stack
        self.slow_requests, self.finish = 0, asyncio.Event()

    async def start(self):
        app = web.Application(client_max_size=MIB)
        app.add_routes([web.post("/", self._size), web.get("/slow", self._slow)])
        await self.stack.enter_async_context(serving.serving(app, "127.0.0.1", self.port, max_connections=4))

    async def send(self, raw):
        """A task that ends with all that the server says on a new connection."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.stack.callback(writer.close)
        writer.write(raw)
        self.stack.callback((answer := asyncio.create_task(reader.read(MIB))).cancel)
        return answer

    async def post(self, body, **headers):
        async with aiohttp.request("POST", f"http://127.0.0.1:{self.port}/", data=body, headers=headers) as response:
            return response.status, await response.text()

    async def _size(self, request):
        return web.Response(text=str(len(await serving.read_body(request))))

    async def _slow(self, _):
        self.slow_requests += 1
        await self.finish.wait()
        return web.json_response({})


@pytest.fixture
async def served():
    async with AsyncExitStack() as stack:
        await (served := Served(stack)).start()
        yield served


def verdict(raw):
    return int(raw.split()[1]), json.loads(raw.partition(b"\r\n\r\n")[2]).get("error")


@pytest.mark.parametrize(
    ("sent", "cause"),
    [(b"", "headers took over 10 s"), (HALF_A_HEADER, "headers took over 10 s"), (HALF_A_BODY, "body took over 30 s")],
)
async def test_a_half_sent_request_times_out(served, sent, cause):
    answer = await served.send(sent)
    await served.post(b"")  # by now the server has seen all that was sent
    await hurry(answer.done)
    assert verdict(answer.result()) == (408, f"the request's {cause}")


async def test_a_slow_handler_is_not_held_against_its_caller(served):
    answer = await served.send(SLOW)
    await until(lambda: served.slow_requests)
    await hurry(asyncio.create_task(asyncio.sleep(100)).done)
    served.finish.set()
    assert verdict(await answer) == (200, None)


async def test_stalled_callers_make_room_for_a_new_one(served):
    stalled = [await served.send(b"") for _ in range(30)]
    assert await served.post(b"hello") == (200, "5")
    assert {verdict(await answer) for answer in stalled[:26]} == {(503, "over 4 open connections")}


async def test_requests_under_way_keep_their_connections(served):
    under_way = [await served.send(SLOW) for _ in range(4)]
    await until(lambda: served.slow_requests == 4)
    assert verdict(await (await served.send(b""))) == (503, "over 4 open connections")
    served.finish.set()
    assert [verdict(await answer) for answer in under_way] == [(200, None)] * 4


async def test_a_body_is_measured_after_decompression(served):
    packed = {"Content-Encoding": "gzip"}
    assert await served.post(gzip.compress(bytes(MIB)), **packed) == (200, str(MIB))
    assert await served.post(gzip.compress(bytes(MIB + 1)), **packed) == (413, "the body's size is over 1 MiB")


async def test_the_largest_request_is_refused_when_all_hold_too_much(served, monkeypatch):
    monkeypatch.setattr(serving, "MAX_HELD_BYTES", MIB)
    packed = gzip.compress(bytes(MIB - 10_000))
    head = f"POST / HTTP/1.1\r\nHost: x\r\nContent-Encoding: gzip\r\nContent-Length: {len(packed)}\r\n\r\n"
    unfinished = await served.send(head.encode() + packed[:-1])
    assert await served.post(bytes(100_000)) == (200, "100000")
    assert verdict(await unfinished) == (503, "open requests hold over 1 MiB")
    assert [await served.post(bytes(600_000)) for _ in range(3)] == [(200, "600000")] * 3


async def test_headers_have_a_limit_in_all(served):
    many = b"".join(b"X%d: %b\r\n" % (number, b"x" * 8000) for number in range(13))
    assert verdict(await (await served.send(b"GET / HTTP/1.1\r\n" + many))) == (
        431,
        "the request's headers are over 96 KiB",
    )
