"""Fits the addressing model, and adapts it to an owner's chats."""
