"""An IRC connector for Reticent. A channel is a chat, and so is each nick that writes to the bot."""

from reticent_irc.connector import IrcConnector

__all__ = ["IrcConnector"]
