"""What needs no handler: an emoji, or a fixed notice. The chat may forbid either, or the message may be gone."""

from contextlib import suppress

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiogram.types import Message, ReactionTypeEmoji

from reticent.api import Reticent
from reticent.schemas.outputs import Decision
from reticent.streams.connectors.emoji import unqualified
from reticent.streams.connectors.telegram.updates import locate


async def react(bot: Bot, chat: str, message: str, emoji: str) -> None:
    current, number = locate(chat, message)
    with suppress(TelegramAPIError):
        await bot.set_message_reaction(int(current), int(number), [ReactionTypeEmoji(emoji=unqualified(emoji))])


async def carry_out(reticent: Reticent, decision: Decision, bot: Bot, message: Message) -> None:
    if decision.emoji:
        await react(bot, decision.chat, decision.reply_to, decision.emoji)
    if notice := reticent.notice(decision):
        with suppress(TelegramAPIError):
            await message.as_(bot).reply(notice, parse_mode=None)
