"""Trains the kinds of line and the addressing network, on real chats and on written exchanges with a bot."""
