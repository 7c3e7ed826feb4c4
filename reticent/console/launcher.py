"""Holds the console's port for `reticent run`, and starts the console's process when somebody first comes.

So a console that nobody opens costs nothing, and one that fails or is killed is started again at the next visit.
"""

import asyncio
import errno
import logging
import socket
import sys
from itertools import count

from msgspec.structs import replace

from reticent.schemas.codec import encode
from reticent.schemas.deployment import CONSOLE_PORT, Console, Deployment
from reticent.schemas.errors import ReticentError

RETRY_SECONDS = 2
_BACKLOG = 128

logger = logging.getLogger(__name__)


def listen(settings: Console) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    return socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)


def listen_on_any(settings: Console, port: int | None) -> socket.socket:
    """For `reticent console`. Unless it was asked for, a taken port, such as the bot's, gives way to a free one."""
    wanted = settings.port or CONSOLE_PORT if port is None else port
    try:
        return listen(replace(settings, port=wanted))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(replace(settings, port=0))
        raise ReticentError(f"cannot serve the console on {settings.host}:{wanted}: {_cause(error)}") from None


def _cause(error: OSError) -> str:
    return (error.strerror or "").partition(" (while")[0]


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


async def serve_console(deployment: Deployment) -> None:
    """Until cancelled."""
    with await _listen_when_free(deployment.console) as listener:
        logger.info("The console is at %s", address_of(listener))
        while True:
            await _first_visit(listener)
            status = await _run_process(deployment, listener)
            logger.warning("The console ended with status %d, and starts again at the next visit", status)
            await asyncio.sleep(RETRY_SECONDS)


async def _listen_when_free(settings: Console) -> socket.socket:
    """A taken port does not stop the bot. Of several workers on one machine, the first serves the console."""
    attempts = count()
    while True:
        try:
            return listen(settings)
        except OSError as error:
            if next(attempts) == 0:
                where = f"{settings.host}:{settings.port}"
                logger.warning("No console until %s is free, or console.port is changed: %s", where, _cause(error))
            await asyncio.sleep(RETRY_SECONDS)


async def _first_visit(listener: socket.socket) -> None:
    """The visitor waits in the port's queue, from which the new process takes it."""
    loop, visited = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, visited.set)
    try:
        await visited.wait()
    finally:
        loop.remove_reader(listener)


async def _run_process(deployment: Deployment, listener: socket.socket) -> int:
    """It ends when its standard input does, and so never outlives the bot."""
    command = [sys.executable, "-P", "-m", "reticent.console", str(listener.fileno())]
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.PIPE, pass_fds=[listener.fileno()], process_group=0
        )
    except OSError as error:
        return error.errno or 1
    assert process.stdin
    try:
        process.stdin.write(encode(deployment) + b"\n")
        return await process.wait()
    finally:
        process.stdin.close()
        await process.wait()
