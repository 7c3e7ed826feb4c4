"""Runs an aiogram dispatcher against the fake Bot API, and a discord.py bot against the fake Discord."""

import asyncio
from contextlib import asynccontextmanager

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer

from tests.support.waiting import until


@asynccontextmanager
async def polling(dispatcher, telegram, **context):
    bot = Bot(telegram.token, AiohttpSession(api=TelegramAPIServer.from_base(telegram.url)))
    polls = len(telegram.called("getUpdates"))
    running = asyncio.create_task(dispatcher.start_polling(bot, handle_signals=False, **context))
    await until(lambda: running.done() or len(telegram.called("getUpdates")) > polls)
    try:
        yield
    finally:
        if not running.done():
            await dispatcher.stop_polling()
        await running


@asynccontextmanager
async def connected(bot, discord):
    discord.is_connected = False
    running = asyncio.create_task(bot.start(discord.token))
    await until(lambda: running.done() or discord.is_connected)
    try:
        yield
    finally:
        await bot.close()
        await running
