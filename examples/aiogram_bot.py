"""An aiogram bot behind Reticent. Set BOT_TOKEN, MODEL and OPENAI_API_KEY, and maybe OPENAI_BASE_URL."""

import os

from aiogram import Bot, Dispatcher, Router
from aiogram.types import Message
from openai import AsyncOpenAI

from reticent import Prompt, Reticent, conversation
from reticent.aiogram import ReticentMiddleware

llm, dispatcher, reticent = AsyncOpenAI(), Dispatcher(), Reticent(store="reticent-data", reports=True)
answers = dispatcher.include_router(Router())
ReticentMiddleware(reticent).install(dispatcher, gate=answers)


@answers.message()  # it gets only what Reticent has chosen to answer
async def answer(message: Message, prompt: Prompt) -> None:
    completion = await llm.chat.completions.create(model=os.environ["MODEL"], messages=conversation(prompt))
    if text := await reticent.vet(prompt, completion.choices[0].message.content):
        await message.reply(text[:4096])


if __name__ == "__main__":
    dispatcher.run_polling(Bot(os.environ["BOT_TOKEN"]))
