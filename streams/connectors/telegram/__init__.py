"""Telegram. `updates` needs no network library, so that replay can read saved updates quickly."""
