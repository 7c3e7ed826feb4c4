"""The one way to serve a port, so that no caller can use up the process's descriptors or memory.

aiohttp limits the size of one request. This adds what it lacks: a cap on the open connections, a cap on the bytes that
they hold together, and deadlines for a caller to send and to read. At a cap, a connection that is only keeping us
waiting makes room for the new one, so that stalled callers cannot lock out a health check.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from io import BytesIO
from socket import socket
from typing import Any, cast

import orjson
from aiohttp import EMPTY_PAYLOAD, StreamReader, web
from aiohttp.typedefs import Handler

from reticent.streams.limits.files import MIB

HEADER_SECONDS = 10
TRANSFER_SECONDS = 30  # to send a body, or to read an answer and send the next request's headers
MAX_HEADER_BYTES = 96 * 1024  # with the URL
MAX_HELD_BYTES = 32 * MIB
_ACCEPTS_AT_ONCE = 16
_BACKLOG = 1024

logger = logging.getLogger(__name__)


@asynccontextmanager
async def serving(
    app: web.Application, host: str | socket, port: int = 0, *, max_connections: int = 64, max_url_bytes: int = 8190
) -> AsyncIterator[None]:
    """Serve the app inside the block. Entering it raises `OSError` for a port that cannot be bound.

    `host` may be a socket that is bound already. The app's handlers take a request's body with `read_body`.
    """
    app.middlewares.insert(0, _while_handling)
    runner = web.AppRunner(app, shutdown_timeout=0.5, handler_cancellation=True)
    await runner.setup()
    where: dict[str, Any] = {"sock": host} if isinstance(host, socket) else {"host": host, "port": port}
    port = host.getsockname()[1] if isinstance(host, socket) else port
    loop, connections = asyncio.get_running_loop(), _Connections(port, max_connections)
    options = {"loop": loop, "access_log": None, "max_line_size": max_url_bytes, "read_bufsize": 32 * 1024}
    try:
        listener = await loop.create_server(
            lambda: _Connection(connections, runner.server, **options), **where, backlog=_ACCEPTS_AT_ONCE
        )
        try:
            # asyncio accepts a whole backlog in one turn, before any cap can act. The kernel's queue can be long,
            # since a connection that waits there takes no descriptor.
            for listening in listener.sockets:
                with listening.dup() as same:
                    same.listen(_BACKLOG)
            yield
        finally:
            listener.close()
    finally:
        await runner.cleanup()


async def read_body(request: web.Request) -> bytes:
    """The body, up to the app's `client_max_size` after decompression."""
    connection, limit = cast(_Connection, request.protocol), request.client_max_size
    _check_size(request.content_length or 0, limit)
    connection.wait_for_caller(TRANSFER_SECONDS, "body")
    with BytesIO() as connection.body:
        async for chunk in request.content.iter_any():
            if "Content-Encoding" in request.headers:  # only its packed size has been counted
                connection.hold(len(chunk))
            if connection.body.closed:
                break
            connection.body.write(chunk)
            _check_size(connection.body.tell(), limit)
        if connection.body.closed:
            raise web.HTTPServiceUnavailable  # the caller has had its refusal
        connection.stop_waiting()
        return connection.body.getvalue()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise web.HTTPRequestEntityTooLarge(limit, size, text=f"the body's size is over {limit / MIB:g} MiB")


@web.middleware
async def _while_handling(request: web.Request, handler: Handler) -> web.StreamResponse:
    connection, answer_bytes = cast(_Connection, request.protocol), 0
    connection.stop_waiting()
    try:
        response = await handler(request)
        answer_bytes = response.content_length or 0
        return response
    finally:
        connection.answered(request, answer_bytes)


class _Connections:
    """Those of one port."""

    def __init__(self, port: int, limit: int) -> None:
        self.port, self.limit = port, limit
        self.held: dict[_Connection, int] = {}  # the bytes of each one's request, or of its answer
        self.held_total = 0
        self.waiting: dict[_Connection, asyncio.TimerHandle] = {}  # for their callers, the longest wait first


class _Connection(web.RequestHandler):
    def __init__(self, others: _Connections, server: Any, **options: Any) -> None:
        super().__init__(server, **options)
        self.body = BytesIO()  # kept here, so that a refusal frees it at once and not when its handler next runs
        self._all = others
        self._is_idle = False  # it has been answered, and has asked nothing since
        self._answers = self._header_bytes = 0
        self._last_body: StreamReader = EMPTY_PAYLOAD

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._wire = cast(asyncio.Transport, transport)  # aiohttp drops its own while an answer is still unread
        self._all.held[self] = 0
        self.wait_for_caller(HEADER_SECONDS, "headers")
        if len(self._all.held) > self._all.limit:
            next(iter(self._all.waiting)).refuse(503, f"over {self._all.limit} open connections")

    def data_received(self, data: bytes) -> None:
        if data and self._last_body.is_eof():  # the rest of a refused body is thrown away, and holds nothing
            self._is_idle = False
            self.hold(len(data))
        if (
            self._request_count == self._answers and self._last_body.is_eof()
        ):  # the next request's headers are not complete yet
            room = MAX_HEADER_BYTES - self._header_bytes
            self._parse(data[:room])
            self._header_bytes, data = self._header_bytes + len(data[:room]), data[room:]
            if data and self._request_count == self._answers:
                self.refuse(431, f"the request's headers are over {MAX_HEADER_BYTES // 1024} KiB")
        self._parse(data)

    def _parse(self, data: bytes) -> None:
        if self in self._all.held:
            super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def hold(self, size: int) -> None:
        held = self._all.held
        if self in held:
            held[self] += size
            self._all.held_total += size
        while self._all.held_total > MAX_HELD_BYTES:
            max(held, key=held.__getitem__).refuse(503, f"open requests hold over {MAX_HELD_BYTES // MIB} MiB")

    def answered(self, request: web.Request, size: int) -> None:
        self.hold(size - self._all.held.get(self, 0))
        self._is_idle, self._last_body = True, request.content
        self._answers, self._header_bytes = self._answers + 1, 0
        self.wait_for_caller(TRANSFER_SECONDS, "headers")

    def wait_for_caller(self, seconds: float, awaited: str) -> None:
        self.stop_waiting()
        if self in self._all.held:
            cause = f"the request's {awaited} took over {seconds:g} s"
            self._all.waiting[self] = asyncio.get_running_loop().call_later(seconds, self.refuse, 408, cause)

    def stop_waiting(self) -> None:
        if deadline := self._all.waiting.pop(self, None):
            deadline.cancel()

    def refuse(self, status: int, cause: str) -> None:
        if not self._is_idle:
            logger.warning("Refused a caller of port %d: %s", self._all.port, cause)
            self._wire.write(_refusal(status, cause))
        self._wire.abort()
        self._forget()

    def _forget(self) -> None:
        self.body.close()
        self.stop_waiting()
        self._all.held_total -= self._all.held.pop(self, 0)


def _refusal(status: int, cause: str) -> bytes:
    """Written by hand, since aiohttp can answer only a request whose headers are complete."""
    body = orjson.dumps({"error": cause})
    headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nRetry-After: 1\r\nConnection: close"
    return f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{headers}\r\n\r\n".encode() + body
