"""Brings Discord's events into the log, and fills the gap before each session from the channels' history.

Ids grow with time across all channels, so one cursor serves them all. It moves only past what is stored.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import discord
from msgspec import Struct

from reticent.schemas.codec import decode, encode
from reticent.schemas.events import Delete, Edit, Message
from reticent.streams.connectors.admins import may_be_command
from reticent.streams.connectors.base import Intake, PlatformError, Refused
from reticent.streams.connectors.discord.errors import mapped_errors
from reticent.streams.connectors.discord.gateway import Gap, Gateway

CATCH_UP_MESSAGES = 100  # of a channel: one call, and few enough for the fold to know each of them again
CATCH_UP_AGE = timedelta(days=1)
CATCH_UP_SECONDS = 30  # new messages wait meanwhile, so that each chat keeps its order
PRIVATE_CHATS = 30  # Discord lists none for a bot, so the latest are remembered

_GuildChat = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread
_PRIVATE = discord.ChannelType.private

logger = logging.getLogger(__name__)


class _Cursor(Struct, frozen=True):
    latest: int
    private_chats: tuple[int, ...] = ()  # the latest first

    def past(self, messages: Sequence[Message]) -> "_Cursor":
        private = [int(message.chat) for message in reversed(messages) if message.private]
        latest = max([self.latest, *(int(message.id) for message in messages)])
        return _Cursor(latest, tuple(dict.fromkeys([*private, *self.private_chats]))[:PRIVATE_CHATS])


class Inbox:
    def __init__(self, gateway: Gateway, intake: Intake) -> None:
        self._gateway, self._intake = gateway, intake
        self._cursor = _Cursor(0)
        self._caught_up: set[str] = set()  # the gateway may bring the latest of them too

    async def run(self) -> None:
        queue = self._gateway.heard
        while True:
            events: list[Message | Edit | Delete] = []
            while not (events and queue.empty()) and not isinstance(heard := await queue.get(), Gap):
                events.append(heard)
            if events:
                await self._store(events)
            if isinstance(heard, Gap):
                await self._catch_up()

    async def _store(self, events: Sequence[Message | Edit | Delete]) -> None:
        new = [event for event in events if not (isinstance(event, Message) and event.id in self._caught_up)]
        await self._intake.submit(new)
        await self._move(self._cursor.past([event for event in new if isinstance(event, Message)]))

    async def _move(self, cursor: _Cursor) -> None:
        await self._intake.note("cursor", encode(cursor))
        self._cursor = cursor

    async def _catch_up(self) -> None:
        gateway = self._gateway
        await gateway.has_guilds.wait()
        known = (channel for guild in gateway.guilds for channel in (*guild.channels, *guild.threads))
        latest = {channel: channel.last_message_id or 0 for channel in known if isinstance(channel, _GuildChat)}
        if not (stored := await self._intake.recall("cursor")):  # the past was not said to this bot
            return await self._move(_Cursor(max(latest.values(), default=0)))
        cursor = decode(stored, _Cursor)
        after = max(cursor.latest, discord.utils.time_snowflake(discord.utils.utcnow() - CATCH_UP_AGE))
        active = sorted((channel for channel in latest if latest[channel] > after), key=latest.__getitem__)
        private = (gateway.get_partial_messageable(chat, type=_PRIVATE) for chat in cursor.private_chats)
        channels: list[_GuildChat | discord.PartialMessageable] = [*reversed(active), *private]
        deadline, self._caught_up = time.monotonic() + CATCH_UP_SECONDS, set()
        for done, channel in enumerate(channels):
            if time.monotonic() >= deadline:
                logger.warning("no time is left to read what %d Discord channels said meanwhile", len(channels) - done)
                break
            missed = await self._history(channel, after)
            await self._intake.submit(missed)
            self._caught_up |= {message.id for message in missed}
            cursor = cursor.past(missed)
        return await self._move(cursor)

    async def _history(self, channel: _GuildChat | discord.PartialMessageable, after: int) -> list[Message]:
        account = self._gateway.account
        try:
            with mapped_errors():
                history = channel.history(limit=CATCH_UP_MESSAGES, after=discord.Object(after), oldest_first=False)
                missed = [message async for message in history if account.is_from_another(message)]
        except PlatformError as error:
            if not isinstance(error, Refused):  # which is what any channel that is closed to the bot says
                logger.warning("cannot read what Discord channel %d said meanwhile (%s)", channel.id, error.reason)
            return []
        return [account.message(await _with_roles(message)) for message in reversed(missed)]


async def _with_roles(message: discord.Message) -> discord.Message:
    """History names an author without their roles, and a command needs them."""
    if message.guild and may_be_command(message.content):
        with suppress(PlatformError), mapped_errors():
            message.author = await message.guild.fetch_member(message.author.id)
    return message
