"""Adds Reticent to a discord.py bot, as a cog."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import discord
from discord.ext import commands

from reticent.api import Reticent
from reticent.schemas.events import Delete, Edit, Message, Status
from reticent.schemas.outputs import Decision, Prompt
from reticent.streams.connectors.discord.events import Account
from reticent.streams.connectors.emoji import fully_qualified
from reticent.streams.tasks import stop

__all__ = ["ReticentCog"]

Answer = Callable[[discord.PartialMessage, Prompt], Awaitable[discord.Message | None]]

logger = logging.getLogger(__name__)


class ReticentCog(commands.Cog):
    """Calls `answer` with each message that is to be answered and its prompt. That returns its reply, or None.

    The bot's own commands and listeners work as before. Reticent opens and closes with the cog.
    """

    def __init__(self, bot: commands.Bot, reticent: Reticent, answer: Answer) -> None:
        self._bot, self._reticent, self._answer = bot, reticent, answer
        self._account = Account(bot)
        self._starting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    async def cog_load(self) -> None:
        await self._reticent.open()
        if self._bot.user:
            await self._start()

    async def cog_unload(self) -> None:
        try:
            await stop(*self._tasks)
        finally:
            await self._reticent.close()

    @commands.Cog.listener("on_connect")
    async def _start(self) -> None:
        """Once the bot has signed in, which may be before or after the cog is added."""
        async with self._starting:
            if not self._tasks:
                me = self._account.user
                await self._reticent.identify(me.id, me.name, [me.display_name], source=self._account.source)
                self._spawn(self._follow)
                self._spawn(self._follow_signs)

    @commands.Cog.listener("on_message")
    async def _on_message(self, message: discord.Message) -> None:
        if not message.is_system() and not (await self._bot.get_context(message)).valid:
            await self._feed(self._account.message(message))

    @commands.Cog.listener("on_raw_message_edit")
    async def _on_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        if edit := self._account.edit(payload.message):
            await self._feed(edit)

    @commands.Cog.listener("on_raw_message_delete")
    async def _on_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        await self._feed(self._account.deletion(payload.channel_id, payload.message_id))

    @commands.Cog.listener("on_raw_bulk_message_delete")
    async def _on_bulk_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        for message in sorted(payload.message_ids):
            await self._feed(self._account.deletion(payload.channel_id, message))

    async def _feed(self, event: Message | Edit | Delete) -> None:
        await self._start()
        for decision in await self._reticent.feed(event):
            self._spawn(self._act, decision)

    async def _follow(self) -> None:
        async for decision in self._reticent.later(edits=True):
            self._spawn(self._act, decision)

    async def _follow_signs(self) -> None:
        async for sign in self._reticent.signs():
            await _attempt(self._message(sign.chat, sign.message).add_reaction(fully_qualified(sign.emoji)))

    def _message(self, chat: str, message: str) -> discord.PartialMessage:
        return self._bot.get_partial_messageable(int(chat)).get_partial_message(int(message))

    def _spawn(self, job: Callable[..., Awaitable[None]], *arguments: Decision) -> None:
        async def logged() -> None:
            try:
                await job(*arguments)
            except Exception:
                logger.exception("Acting on a decision has failed")

        task = asyncio.create_task(logged())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _act(self, decision: Decision) -> None:
        if decision.action == "answer":
            return await self._speak(decision)
        message = self._message(decision.chat, decision.reply_to)
        if decision.emoji:
            await _attempt(message.add_reaction(fully_qualified(decision.emoji)))
        if notice := self._reticent.notice(decision):
            await _attempt(message.reply(notice[:2000], allowed_mentions=discord.AllowedMentions.none()))
        return None

    async def _speak(self, decision: Decision) -> None:
        prompt = self._reticent.prompt(decision)
        if time.time() >= prompt.deadline:
            return await self._reticent.report(decision, status="expired")
        unsent: Status = "failed"
        reply = None
        try:
            reply = await self._answer(self._message(decision.chat, prompt.reply_to), prompt)
            unsent = "declined"
        finally:
            if reply:
                await self._reticent.report(decision, sent=[reply.id], text=reply.content)
            else:
                await self._reticent.report(decision, status=unsent)
        return None


async def _attempt(call: Awaitable[object]) -> None:
    """It is shielded, because a call that is cancelled during a global rate limit leaves discord.py locked for good."""
    with suppress(discord.HTTPException):  # the channel may forbid it, or the message may be gone
        await asyncio.shield(call)
