"""Signs in, turns IRC's lines into messages, and posts replies."""

import asyncio
import logging
import re
import textwrap
import time
from uuid import uuid4

from irctokens import Line

from reticent.connectors import (
    Author,
    CannotConnect,
    Connector,
    ConnectorSettings,
    Intake,
    Limits,
    Message,
    NotSent,
    Part,
    Rate,
    Refused,
    Request,
)
from reticent_irc.connection import Connection

SIGN_IN_SECONDS = 30
LINE_BYTES = 400  # a line has 512, with the sender's address that the server puts before it
_CONTROL = re.compile(r"\x03\d{0,2}(?:,\d{1,2})?|[\x00-\x08\x0a-\x1f]")  # colours, bold and the like

logger = logging.getLogger(__name__)


class IrcSettings(ConnectorSettings, frozen=True):
    host: str
    port: int = 6697
    tls: bool = True
    nick: str = "Johnny"
    channels: tuple[str, ...] = ()


class IrcConnector(Connector):
    Settings = IrcSettings
    address_setting = "connectors.irc.host"
    dry_run_warning = "it joins the channels under the bot's nick with an underscore after it"
    limits = Limits(text=1200, overall=Rate(4, 8), chat=Rate(2, 4))  # servers disconnect a client that floods

    _connection: Connection | None = None
    _has_joined = False

    async def open(self) -> dict[str, object]:
        settings = self.setup.settings
        self._connection = await self._sign_in()
        self.source = f"irc:{settings.nick.lower()}@{settings.host}"
        return {"bot.id": settings.nick.lower(), "bot.username": settings.nick, "bot.names": [settings.nick]}

    async def listen(self, intake: Intake) -> None:
        self._connection = connection = self._connection or await self._sign_in()
        joining = asyncio.create_task(self._join(connection, intake))
        try:
            while True:
                line = await connection.read()
                if line.command == "PRIVMSG" and (message := self._message(connection, line)):
                    await intake.submit([message])
        finally:
            joining.cancel()
            await self.close()

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        """IRC has no replies, so the answer begins with the asker's nick."""
        if part.file:
            raise Refused("no_files")
        if not (self._connection and self._has_joined):
            raise NotSent("disconnected")
        asker = "" if request.private else reply_to.rpartition(" ")[0]
        lines = _lines(f"{asker}: {part.text}" if asker else part.text)
        if await self._connection.confirm("PRIVMSG", [(request.chat, line) for line in lines]):
            raise Refused("forbidden")
        return part.key

    async def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._has_joined = None, False

    async def _sign_in(self) -> Connection:
        settings = self.setup.settings
        nick = settings.nick + ("_" if self.setup.read_only else "")  # the live bot may hold its own
        async with asyncio.timeout(SIGN_IN_SECONDS):
            connection = Connection(*await asyncio.open_connection(settings.host, settings.port, ssl=settings.tls))
            try:
                if self.setup.password:
                    connection.send("PASS", self.setup.password)
                connection.send("NICK", nick)
                connection.send("USER", "reticent", "0", "*", "Reticent")
                while not connection.state.registered:
                    _raise_if_refused(await connection.read())
            except BaseException:
                connection.close()
                raise
        return connection

    async def _join(self, connection: Connection, intake: Intake) -> None:
        if errors := await connection.confirm("JOIN", [(channel,) for channel in self.setup.settings.channels]):
            logger.warning("IRC has kept the bot out of a channel (%s)", ", ".join(errors))
        self._has_joined = True
        intake.connected()

    def _message(self, connection: Connection, line: Line) -> Message | None:
        state, nick, (target, text) = connection.state, line.hostmask.nickname, line.params[:2]
        if text.startswith("\x01") and not text.startswith("\x01ACTION "):  # a request between clients
            return None
        user, channel = state.casefold(nick), state.get_channel(target)
        is_operator = bool(channel and user in channel.users and {"o", "a", "q"} & set(channel.users[user].modes))
        return Message(
            source=self.source,
            chat=channel.name_lower if channel else user,
            id=f"{nick} {uuid4().hex}",  # IRC has no ids, and `post` needs the nick
            ts=time.time(),
            author=Author(id=user, name=nick, username=nick, is_admin=is_operator or channel is None),
            text=_CONTROL.sub("", text.removeprefix("\x01ACTION ")),
            private=channel is None,
            chat_title=channel.name if channel else "",
            topic=(channel.topic or "") if channel else "",
        )


def _raise_if_refused(line: Line) -> None:
    if line.command == "464" or (line.command == "ERROR" and "password" in line.params[-1].lower()):
        raise CannotConnect("the IRC server has refused the password: check RETICENT_IRC_PASSWORD")
    if line.command in ("432", "465"):
        raise CannotConnect("the IRC server has banned the bot, or refuses its nick: check connectors.irc.nick")
    if line.command == "433":  # often by the bot's last connection, which the server will drop
        raise NotSent("nick_in_use")


def _lines(text: str) -> list[str]:
    """A line break would begin a new IRC command, so each line of the text is sent by itself."""
    width = LINE_BYTES // max(len(character.encode()) for character in text)
    return [piece for line in text.splitlines() for piece in textwrap.wrap(_CONTROL.sub("", line), width)]
