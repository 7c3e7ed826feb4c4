"""One chat's bookkeeping, which every layer relies on: its time, its history and the bot's own speech."""
