"""A discord.py bot behind Reticent. Set BOT_TOKEN, MODEL and OPENAI_API_KEY, and maybe OPENAI_BASE_URL."""

import os

from discord import AllowedMentions, Intents, Message, PartialMessage
from discord.ext.commands import Bot
from openai import AsyncOpenAI

from reticent import Prompt, Reticent, conversation
from reticent.discord import ReticentCog

llm, reticent = AsyncOpenAI(), Reticent(store="reticent-data", reports=True)
bot = Bot("!", intents=Intents.default() | Intents(message_content=True), allowed_mentions=AllowedMentions.none())


async def answer(message: PartialMessage, prompt: Prompt) -> Message | None:
    completion = await llm.chat.completions.create(model=os.environ["MODEL"], messages=conversation(prompt))
    text = await reticent.vet(prompt, completion.choices[0].message.content)
    return await message.reply(text[:2000]) if text else None


@bot.event
async def setup_hook() -> None:
    await bot.add_cog(ReticentCog(bot, reticent, answer))


if __name__ == "__main__":
    bot.run(os.environ["BOT_TOKEN"])
