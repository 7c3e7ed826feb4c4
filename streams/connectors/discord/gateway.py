"""Queues what Discord's gateway says. No handler awaits anything, so the events keep their order."""

import asyncio
import logging

import aiohttp
import discord

from reticent.schemas.events import Delete, Edit, Message
from reticent.streams.connectors.base import MAX_IMAGE_BYTES
from reticent.streams.connectors.discord.events import Account
from reticent.streams.connectors.web import read_answer

BACKLOG = 10_000  # the gateway cannot be asked to wait, so events beyond these are dropped while the log is stuck

logger = logging.getLogger(__name__)


class Gap:
    """A new session begins here. Unlike a resumed one, it is told nothing of what was said before it."""


async def _read_within_limit(_: aiohttp.ClientSession, __: object, call: aiohttp.TraceRequestEndParams) -> None:
    """discord.py reads an answer of any size. It finds this one already read, in aiohttp's cache of the body."""
    if call.response.status != 101:  # the gateway's own connection has no body
        call.response._body = await read_answer(call.response, MAX_IMAGE_BYTES)


class Gateway(discord.Client):
    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # the bot has no use for voice
        intents = discord.Intents(guilds=True, messages=True, message_content=True)
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(_read_within_limit)
        super().__init__(
            intents=intents, max_messages=None, max_ratelimit_timeout=30, guild_ready_timeout=0.5, http_trace=trace
        )
        self.account = Account(self)
        self.heard: asyncio.Queue[Message | Edit | Delete | Gap] = asyncio.Queue()
        self.has_guilds = asyncio.Event()  # discord.py's own flag stays set from an earlier session

    async def on_connect(self) -> None:
        self.has_guilds.clear()
        self.heard.put_nowait(Gap())

    async def on_ready(self) -> None:
        self.has_guilds.set()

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
