"""A discord.py bot behind Reticent. Set BOT_TOKEN, MODEL and OPENAI_API_KEY, and maybe OPENAI_BASE_URL."""

import asyncio
import os

import discord
from openai import AsyncOpenAI

from reticent import Decision, Reticent, conversation

llm, reticent = AsyncOpenAI(), Reticent(store="reticent-data")
intents = discord.Intents(guilds=True, messages=True, message_content=True)
client = discord.Client(intents=intents, allowed_mentions=discord.AllowedMentions.none())


@client.event
async def on_message(message: discord.Message) -> None:
    author = {"id": message.author.id, "name": message.author.display_name, "is_bot": message.author.bot}
    event = {"type": "message", "chat": message.channel.id, "id": message.id, "author": author}
    event |= {"text": message.clean_content, "mentions": [user.id for user in message.mentions]}
    event |= {"reply_to": message.reference and message.reference.message_id, "private": message.guild is None}
    for decision in await reticent.feed(event):
        client.dispatch("decision", decision)


@client.event
async def on_decision(decision: Decision) -> None:
    message = client.get_partial_messageable(int(decision.chat)).get_partial_message(int(decision.message))
    if decision.action == "reaction":
        await message.add_reaction(decision.emoji)
    elif decision.action == "answer":
        prompt = reticent.prompt(decision)
        completion = await llm.chat.completions.create(model=os.environ["MODEL"], messages=conversation(prompt))
        if text := await reticent.vet(prompt, completion.choices[0].message.content):
            await message.reply(text[:2000])  # Discord echoes it to on_message, which records it


async def main() -> None:
    async with reticent, client, asyncio.TaskGroup() as tasks:
        await client.login(os.environ["BOT_TOKEN"])
        await reticent.identify(client.user.id, client.user.name, [client.user.display_name])
        tasks.create_task(client.connect())
        async for decision in reticent.later():
            client.dispatch("decision", decision)


if __name__ == "__main__":
    asyncio.run(main())
