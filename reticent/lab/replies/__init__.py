"""Hearing the bot's replies without a platform."""
