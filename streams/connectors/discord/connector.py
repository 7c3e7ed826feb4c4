"""Signs in to Discord, and sends. A part's key is its nonce."""

import io
import logging
from contextlib import suppress

import discord
from msgspec.structs import replace

from reticent.schemas.events import Message
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.base import (
    CannotConnect,
    Connector,
    Finding,
    Intake,
    Limits,
    NotSent,
    Part,
    PlatformError,
    Rate,
    Refused,
    Setup,
)
from reticent.streams.connectors.discord import markup
from reticent.streams.connectors.discord.errors import mapped_errors
from reticent.streams.connectors.discord.events import file_of
from reticent.streams.connectors.discord.gateway import Gateway
from reticent.streams.connectors.discord.inbox import Inbox
from reticent.streams.connectors.emoji import fully_qualified
from reticent.streams.connectors.web import Web, sign_in_refused
from reticent.streams.tasks import together

MAX_SERVERS = 2500  # on one shard
SPARE_SIGN_INS = 10  # Discord resets the token of a bot that has used up its day's 1,000

_NO_INTENT = "the bot cannot read Discord: turn on its Message Content intent in the developer portal"
_TOO_MANY_SERVERS = f"the bot is in {MAX_SERVERS:,} Discord servers or more, and this connector runs only one shard"
_NO_SIGN_INS = "the bot has nearly used up the day's Discord sign-ins: stop whatever keeps restarting it"
_CLOSE_CODES = {4004: "Discord no longer accepts RETICENT_DISCORD_TOKEN", 4011: _TOO_MANY_SERVERS}


class DiscordConnector(Connector):
    dry_run_warning = "the bot shows as online on Discord, and uses one of its 1,000 daily sign-ins"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # Discord promises to remember a nonce for "a few minutes".
        self.limits = Limits(2000, overall=Rate(40, 1), chat=Rate(5, 5), dedup_seconds=120, length=markup.length)
        self._client = Gateway()

    async def open(self) -> Overrides:
        # At the debug level, discord.py logs whole requests and events: chat text, and the token in IDENTIFY.
        logging.getLogger("discord").setLevel(logging.WARNING)
        await self._client.close()  # a client cannot sign in twice
        self._client = Gateway()
        try:
            with mapped_errors():
                await self._client.login(self.setup.token)
        except Refused as error:
            raise sign_in_refused("Discord", error, "RETICENT_DISCORD_TOKEN") from None
        me = self._client.account.user
        self.source = self._client.account.source
        return {"bot.id": str(me.id), "bot.username": me.name, "bot.names": [me.display_name]}

    async def listen(self, intake: Intake) -> None:
        """discord.py reconnects by itself after an outage, so this raises only when Discord refuses the bot."""
        if self._client.intake or not self._client.user:
            await self.open()
        if await self._are_sign_ins_spent():
            raise CannotConnect(_NO_SIGN_INS)
        self._client.intake = intake
        try:
            await together([self._client.connect(), Inbox(self._client, intake).run()])
        except discord.PrivilegedIntentsRequired:
            raise CannotConnect(_NO_INTENT) from None
        except discord.ConnectionClosed as error:
            problem = _CLOSE_CODES.get(error.code, f"Discord closed the gateway with code {error.code}")
            raise CannotConnect(problem) from None

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        files = [discord.File(io.BytesIO(part.file.content), part.file.name)] if part.file else []
        with mapped_errors():
            channel = self._channel(request.chat)
            sent = await channel.send(
                markup.formatted(part.text) or None,
                files=files,
                nonce=part.key,
                reference=discord.MessageReference(
                    message_id=_snowflake(reply_to),
                    channel_id=channel.id,
                    fail_if_not_exists=request.kind != "reminder",
                ),
                allowed_mentions=discord.AllowedMentions(everyone=False, users=False, roles=False, replied_user=True),
                suppress_embeds=True,
            )
        return str(sent.id)

    async def react(self, request: Request, part: Part) -> None:
        with mapped_errors():
            message = self._channel(request.chat).get_partial_message(_snowflake(request.reply_to))
            await message.add_reaction(fully_qualified(part.text))

    async def typing(self, request: Request) -> None:
        with suppress(PlatformError), mapped_errors():
            await self._channel(request.chat).typing()

    async def fetch_file(self, ref: str, max_bytes: int) -> bytes:
        """An attachment's URL expires, so the reference names its channel, its message and, unless an image, itself."""
        channel, message, attachment, *_ = f"{ref}//".split("/")
        with mapped_errors():
            file = file_of(await self._channel(channel).fetch_message(_snowflake(message)), attachment)
        if file is None or file.size > max_bytes:
            raise Refused("too_large" if file else "not_found")
        web = Web("an attachment's address", file.url)
        try:
            return await web.download("", max_bytes)
        finally:
            await web.close()

    async def fetch_root(self, chat: str, thread: str) -> Message | None:
        """A thread has the id of its first message. That is inside it in a forum, and else in the parent channel."""
        number = _snowflake(thread)
        with mapped_errors():
            channel = self._client.get_channel(number) or await self._client.fetch_channel(number)
            for place in (channel.id, channel.parent_id) if isinstance(channel, discord.Thread) else ():
                with suppress(discord.HTTPException):
                    root = await self._channel(str(place)).fetch_message(number)
                    if not root.is_system():
                        return replace(self._client.account.message(root), chat=chat)
        return None

    async def check(self) -> list[Finding]:
        with mapped_errors():
            application = await self._client.application_info()
            has_server = any([True async for _ in self._client.fetch_guilds(limit=1)])
        findings = []
        if not (application.flags.gateway_message_content or application.flags.gateway_message_content_limited):
            findings.append(Finding("failed", _NO_INTENT))
        if application.approximate_guild_count >= MAX_SERVERS:
            findings.append(Finding("failed", _TOO_MANY_SERVERS))
        if await self._are_sign_ins_spent():
            findings.append(Finding("failed", _NO_SIGN_INS))
        if not has_server:
            findings.append(Finding("warning", f"the bot is in no Discord server; invite it: {_invite(application)}"))
        return findings

    async def close(self) -> None:
        await self._client.close()

    async def _are_sign_ins_spent(self) -> bool:
        with suppress(PlatformError), mapped_errors():
            gateway = await self._client.http.request(discord.http.Route("GET", "/gateway/bot"))
            return bool(gateway["session_start_limit"]["remaining"] <= SPARE_SIGN_INS)
        return False

    def _channel(self, chat: str) -> discord.PartialMessageable:
        if self._client.is_closed() or not self._client.user:
            raise NotSent("not_signed_in")
        return self._client.get_partial_messageable(_snowflake(chat))


def _invite(application: discord.AppInfo) -> str:
    rights = discord.Permissions(
        view_channel=True,
        read_message_history=True,
        send_messages=True,
        send_messages_in_threads=True,
        attach_files=True,
        add_reactions=True,
    )
    return discord.utils.oauth_url(application.id, permissions=rights, scopes=["bot"])


def _snowflake(text: str) -> int:
    if not text.isdecimal():
        raise Refused("bad_id")
    return int(text)
