"""Queues what Discord's gateway says. No handler awaits anything, so the events keep their order."""

import asyncio
import logging

import discord

from reticent.schemas.events import Delete, Edit, Message
from reticent.streams.connectors.base import Intake
from reticent.streams.connectors.discord.events import Account
from reticent.streams.connectors.discord.hooks import request_hooks

BACKLOG = 10_000  # the gateway cannot be asked to wait, so events beyond these are dropped while the log is stuck

logger = logging.getLogger(__name__)


class Gap:
    """Marks the start of a new session. Discord repeats no missed events to one, so the history must be read."""


class Gateway(discord.Client):
    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # the bot has no use for voice
        intents = discord.Intents(guilds=True, messages=True, message_content=True)
        hooks = request_hooks()
        super().__init__(
            intents=intents, max_messages=None, max_ratelimit_timeout=30, guild_ready_timeout=0.5, http_trace=hooks
        )
        self.account = Account(self)
        self.intake: Intake | None = None  # set once it listens
        self.heard: asyncio.Queue[Message | Edit | Delete | Gap] = asyncio.Queue()
        self.has_guilds = asyncio.Event()  # discord.py's own flag stays set from an earlier session

    async def on_connect(self) -> None:
        self.has_guilds.clear()
        self.heard.put_nowait(Gap())

    async def on_ready(self) -> None:
        self.has_guilds.set()
        await self.on_resumed()

    async def on_resumed(self) -> None:
        if self.intake:
            self.intake.connected()

    async def on_disconnect(self) -> None:
        if self.intake and not self.is_closed():
            self.intake.disconnected("disconnected")

    async def on_message(self, message: discord.Message) -> None:
        if self.account.is_from_another(message):
            self._hear(self.account.message(message))

    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        if edit := self.account.edit(payload.message):
            self._hear(edit)

    async def on_raw_message_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        self._hear(self.account.deletion(payload.channel_id, payload.message_id))

    async def on_raw_bulk_message_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        for message in sorted(payload.message_ids):
            self._hear(self.account.deletion(payload.channel_id, message))

    def _hear(self, event: Message | Edit | Delete) -> None:
        if self.heard.qsize() < BACKLOG:
            self.heard.put_nowait(event)
        else:
            logger.error("dropped an event from Discord, since the log is not taking them")
