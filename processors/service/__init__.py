"""What the bot does without a model: commands and notices."""
