"""One connection to an IRC server. ircstates parses its lines, and keeps track of channels and their operators."""

import asyncio
from collections import deque
from uuid import uuid4

from ircstates import Server, ServerDisconnectedException
from irctokens import Line, build

from reticent.connectors import MaybeSent

SILENCE_SECONDS = 600  # servers ping far more often, so a connection that is silent for longer is dead


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.state = Server("")
        self._reader, self._writer = reader, writer
        self._unread: deque[Line] = deque()
        self._turn = asyncio.Lock()
        self._marker, self._errors, self._answered = "", list[str](), asyncio.Event()

    def send(self, command: str, *parameters: str) -> None:
        self._writer.write(f"{build(command, list(parameters)).format()}\r\n".encode())

    async def read(self) -> Line:
        """The next line. Reading also answers the server's pings, and lets `confirm` return."""
        while not self._unread:
            try:
                self._unread += self.state.recv(await asyncio.wait_for(self._reader.read(4096), SILENCE_SECONDS))
            except (ServerDisconnectedException, OSError):
                raise MaybeSent("disconnected") from None
        self.state.parse_tokens(line := self._unread.popleft())
        if line.command == "PING":
            self.send("PONG", *line.params)
        elif line.command == "PONG" and self._marker in line.params:
            self._answered.set()
        elif line.command.startswith("4"):
            self._errors.append(line.command)
        return line

    async def confirm(self, command: str, calls: list[tuple[str, ...]]) -> list[str]:
        """Send these, and return the numbers of the errors that they have caused.

        IRC acknowledges nothing, but it answers in order. So once a ping after them is answered, they were handled.
        """
        async with self._turn:
            self._marker, self._errors = uuid4().hex, []
            self._answered.clear()
            for parameters in calls:
                self.send(command, *parameters)
            self.send("PING", self._marker)
            if not self._writer.is_closing():
                await self._answered.wait()
            if self._writer.is_closing():
                raise MaybeSent("disconnected")
            return self._errors

    def close(self) -> None:
        self._writer.close()
        self._answered.set()
