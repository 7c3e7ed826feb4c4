"""The Discord bot, on discord.py. A channel is a chat, and so is each thread."""
