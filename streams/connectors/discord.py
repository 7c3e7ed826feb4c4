"""The Discord bot, on discord.py. A channel is a chat, and so is each thread. A part's key is its nonce."""

import asyncio
import io
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import aiohttp
import discord

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Delete, Edit, Message
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.admins import may_be_command
from reticent.streams.connectors.base import (
    MAX_IMAGE_BYTES,
    Intake,
    Limits,
    MaybeSent,
    NotSent,
    Part,
    PlatformError,
    Rate,
    Refused,
)
from reticent.streams.connectors.web import cannot_sign_in
from reticent.streams.tasks import together

BACKLOG = 10_000  # the gateway cannot be asked to wait, so events beyond these are dropped while the log is stuck
_MENTION = re.compile(r"<@[!&]?(\d+)>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_REASONS = {10003: "no_chat", 10008: "target_deleted", 10014: "emoji_not_allowed"}

logger = logging.getLogger(__name__)


def connect(token: str, deployment: Deployment) -> "DiscordConnector":
    return DiscordConnector(token)


class DiscordConnector:
    def __init__(self, token: str) -> None:
        self.source = ""
        # Discord promises to remember a nonce for "a few minutes".
        self.limits = Limits(2000, overall=Rate(40, 1), chat=Rate(5, 5), dedup_seconds=120)
        self._token = token
        self._client = _Client()

    async def open(self) -> Overrides:
        # At the debug level, discord.py logs whole requests and events: chat text, and the token in IDENTIFY.
        logging.getLogger("discord").setLevel(logging.WARNING)
        try:
            with _mapped_errors():
                await self._client.login(self._token)
        except PlatformError as error:
            raise cannot_sign_in("Discord", error, "RETICENT_DISCORD_TOKEN") from None
        me = self._client.me
        self.source = self._client.source
        return {"bot.id": str(me.id), "bot.username": me.name, "bot.names": [me.display_name]}

    async def listen(self, intake: Intake) -> None:
        try:
            await together([self._client.connect(), self._store(intake)])
        except discord.PrivilegedIntentsRequired:
            raise ReticentError(
                "the bot cannot read Discord: turn on its Message Content intent in the developer portal"
            ) from None
        except discord.ConnectionClosed as error:
            raise ReticentError(f"Discord closed the gateway for good, with code {error.code}") from None

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        files = [discord.File(io.BytesIO(part.file.content), part.file.name)] if part.file else []
        with _mapped_errors():
            channel = self._channel(request.chat)
            sent = await channel.send(
                part.text or None,
                files=files,
                nonce=part.key,
                reference=discord.MessageReference(message_id=_snowflake(reply_to), channel_id=channel.id),
                allowed_mentions=discord.AllowedMentions(everyone=False, users=False, roles=False, replied_user=True),
                suppress_embeds=True,
            )
        return str(sent.id)

    async def react(self, request: Request, part: Part) -> None:
        with _mapped_errors():
            await self._channel(request.chat).get_partial_message(_snowflake(request.reply_to)).add_reaction(part.text)

    async def typing(self, request: Request) -> None:
        async def show() -> None:
            with suppress(PlatformError), _mapped_errors():
                await self._channel(request.chat).typing()

        # Cancelled while it waits out a global rate limit, a call would leave discord.py locked for all the others.
        await asyncio.shield(show())

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        """An attachment's URL expires, so the reference names its message."""
        channel, _, message = ref.partition("/")
        with suppress(PlatformError), _mapped_errors():
            if image := _image(await self._channel(channel).fetch_message(_snowflake(message))):
                return image.content_type or "", await image.read()
        return None

    async def close(self) -> None:
        await self._client.close()

    def _channel(self, chat: str) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(_snowflake(chat))

    async def _store(self, intake: Intake) -> None:
        heard = self._client.heard
        while True:
            await intake.submit([await heard.get(), *(heard.get_nowait() for _ in range(heard.qsize()))])


class _Client(discord.Client):
    """Turns the gateway's events into ours. No handler awaits anything, so they keep their order."""

    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # the bot has no use for voice
        intents = discord.Intents(guilds=True, messages=True, message_content=True)
        super().__init__(intents=intents, max_messages=None, max_ratelimit_timeout=30, guild_ready_timeout=0.5)
        self.heard: asyncio.Queue[Message | Edit | Delete] = asyncio.Queue(BACKLOG)

    @property
    def me(self) -> discord.ClientUser:
        assert self.user is not None, "not signed in"
        return self.user

    @property
    def source(self) -> str:
        return f"discord:{self.me.id}"

    async def on_message(self, message: discord.Message) -> None:
        if message.is_system() or message.author.id == self.me.id:
            return
        author, text = message.author, self._text(message)
        private = isinstance(message.channel, discord.DMChannel)
        reference = message.reference if message.type is discord.MessageType.reply else None
        parent = reference.resolved if reference and isinstance(reference.resolved, discord.Message) else None
        is_admin = may_be_command(text) and (
            private or (isinstance(author, discord.Member) and author.guild_permissions.manage_guild)
        )
        self._hear(
            Message,
            message.channel.id,
            message.id,
            ts=message.created_at.timestamp(),
            author=Author(str(author.id), author.display_name, author.name, author.bot, is_admin),
            text=text,
            reply_to=str(reference.message_id) if reference else None,
            reply_to_author=str(parent.author.id) if parent else None,
            reply_to_text=self._text(parent) if parent else "",
            reply_to_image=_image_ref(parent) if parent else None,
            mentions=tuple(str(user.id) for user in message.mentions),
            private=private,
            image=_image_ref(message),
            forwarded=bool(message.message_snapshots) or message.flags.is_crossposted,
        )

    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        message = payload.message
        if message.edited_at and message.author.id != self.me.id:  # a link's preview arrives as an update too
            self._hear(Edit, payload.channel_id, message.id, ts=message.edited_at.timestamp(), text=self._text(message))

    async def on_raw_message_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        self._hear(Delete, payload.channel_id, payload.message_id, ts=time.time())

    async def on_raw_bulk_message_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        for message in sorted(payload.message_ids):
            self._hear(Delete, payload.channel_id, message, ts=time.time())

    def _hear(self, kind: type[Message | Edit | Delete], channel: int, message: int, **fields: Any) -> None:
        try:
            self.heard.put_nowait(kind(source=self.source, chat=str(channel), id=str(message), **fields))
        except asyncio.QueueFull:
            logger.error("dropped an event from Discord, since the log is not taking them")

    def _text(self, message: discord.Message) -> str:
        """As a person reads it. The bot's own role, which the client offers beside the bot, stands for the bot."""
        names = {str(user.id): user.name for user in message.mentions}
        for role in message.role_mentions:
            names[str(role.id)] = self.me.name if role.tags and role.tags.bot_id == self.me.id else role.name
        text = message.content or "\n".join(snapshot.content for snapshot in message.message_snapshots)
        text = _MENTION.sub(lambda found: f"@{names[found[1]]}" if found[1] in names else found[0], text)
        return _CUSTOM_EMOJI.sub(r"\1", text)


def _image(message: discord.Message) -> discord.Attachment | None:
    images = (file for file in message.attachments if (file.content_type or "").startswith("image/"))
    return next((image for image in images if image.size <= MAX_IMAGE_BYTES), None)


def _image_ref(message: discord.Message) -> str | None:
    return f"{message.channel.id}/{message.id}" if _image(message) else None


def _snowflake(text: str) -> int:
    if not text.isdecimal():
        raise Refused("bad_id")
    return int(text)


@contextmanager
def _mapped_errors() -> Iterator[None]:
    """discord.py retries a 5xx by itself, with the same nonce, so even a refused connection leaves a doubt."""
    try:
        yield
    except discord.LoginFailure:
        raise Refused("unauthorized") from None
    except discord.RateLimited as error:
        raise NotSent("rate_limited", error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429:
            raise NotSent("rate_limited") from None
        if error.status >= 500:
            raise MaybeSent("server_error") from None
        reason = {401: "unauthorized", 403: "forbidden"}.get(error.status) or _REASONS.get(error.code)
        raise Refused(
            reason or ("target_deleted" if "message_reference" in error.text else f"http_{error.status}")
        ) from None
    except (aiohttp.ClientError, OSError):
        raise MaybeSent("disconnected") from None
