"""Signs in to Discord, and sends. A part's key is its nonce."""

import asyncio
import io
import logging
from contextlib import suppress

import discord

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.base import Intake, Limits, Part, PlatformError, Rate, Refused
from reticent.streams.connectors.discord import markup
from reticent.streams.connectors.discord.errors import mapped_errors
from reticent.streams.connectors.discord.events import image_of
from reticent.streams.connectors.discord.gateway import Gateway
from reticent.streams.connectors.discord.inbox import Inbox
from reticent.streams.connectors.web import cannot_sign_in
from reticent.streams.tasks import together


def connect(token: str, deployment: Deployment) -> "DiscordConnector":
    return DiscordConnector(token)


class DiscordConnector:
    def __init__(self, token: str) -> None:
        self.source = ""
        # Discord promises to remember a nonce for "a few minutes".
        self.limits = Limits(2000, overall=Rate(40, 1), chat=Rate(5, 5), dedup_seconds=120, length=markup.length)
        self._token = token
        self._client = Gateway()

    async def open(self) -> Overrides:
        # At the debug level, discord.py logs whole requests and events: chat text, and the token in IDENTIFY.
        logging.getLogger("discord").setLevel(logging.WARNING)
        try:
            with mapped_errors():
                await self._client.login(self._token)
        except PlatformError as error:
            raise cannot_sign_in("Discord", error, "RETICENT_DISCORD_TOKEN") from None
        me = self._client.account.user
        self.source = self._client.account.source
        return {"bot.id": str(me.id), "bot.username": me.name, "bot.names": [me.display_name]}

    async def listen(self, intake: Intake) -> None:
        try:
            await together([self._client.connect(), Inbox(self._client, intake).run()])
        except discord.PrivilegedIntentsRequired:
            raise ReticentError(
                "the bot cannot read Discord: turn on its Message Content intent in the developer portal"
            ) from None
        except discord.ConnectionClosed as error:
            raise ReticentError(f"Discord closed the gateway for good, with code {error.code}") from None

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
            await self._channel(request.chat).get_partial_message(_snowflake(request.reply_to)).add_reaction(part.text)

    async def typing(self, request: Request) -> None:
        async def show() -> None:
            with suppress(PlatformError), mapped_errors():
                await self._channel(request.chat).typing()

        # Cancelled while it waits out a global rate limit, a call would leave discord.py locked for all the others.
        await asyncio.shield(show())

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        """An attachment's URL expires, so the reference names its message."""
        channel, _, message = ref.partition("/")
        with suppress(PlatformError), mapped_errors():
            if image := image_of(await self._channel(channel).fetch_message(_snowflake(message))):
                return image.content_type or "", await image.read()
        return None

    async def close(self) -> None:
        await self._client.close()

    def _channel(self, chat: str) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(_snowflake(chat))


def _snowflake(text: str) -> int:
    if not text.isdecimal():
        raise Refused("bad_id")
    return int(text)
