"""Adapting the shipped models to an owner's chats."""
