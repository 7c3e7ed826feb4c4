"""The console's server. It runs in a process of its own, so that nothing asked of it can slow the bot.

log or file ─▶ follower ─▶ records ─▶ history ─▶ chats, one chat, tuning, teaching ─▶ routes
"""
