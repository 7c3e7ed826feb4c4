"""The other side of a connector under test: a group on its platform, as the members use and see it."""

import os
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

from reticent.schemas import overrides
from reticent.streams.connectors.base import Connector, File
from reticent.streams.connectors.registry import build_connector
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.log import Log

# "drop": the server acts, then cuts the connection. "hang": it acts, and never answers.
Fault = Literal["drop", "hang"]


class Post(NamedTuple):
    """A message of the bot, as the members see it."""

    text: str
    id: str = ""
    reply_to: str | None = None
    file: tuple[str, bytes] | None = None  # its name and content
    pings_crowd: bool = False


class GroupChat:
    """A new group of Ada (an admin), Bo, and the bot, whose name is Johnny. Its methods may block.

    A subclass sets the attributes, and writes the methods that its contracts need.
    """

    name: str  # of the connector's entry point
    settings: dict[str, Any]  # deployment settings, as dotted keys
    secrets: dict[str, str]  # environment variables
    chat: str  # the group's id
    users: dict[str, str]  # "ada", "bo" and "bot" to their ids

    def connector(self, log: Log | None = None, *, read_only: bool = False) -> Connector:
        """Built through its entry point, as `reticent run` builds it."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
        with patch.dict(os.environ, environment | self.secrets, clear=True):
            deployment = overrides.deployment(overrides.flatten(self.settings))
            return build_connector(self.name, deployment, log or MemoryLog(), read_only=read_only)

    # BasicContract

    def say(self, text: str, user: str = "ada", *, mention: bool = False) -> str:
        """Return the message's id, or "" on a platform without ids. With `mention`, the message calls the bot."""
        raise NotImplementedError

    def posts(self) -> list[Post]:
        """All that the bot has posted until now, oldest first."""
        raise NotImplementedError

    def ban(self) -> None:
        """Take away the bot's right to post in the group."""
        raise NotImplementedError

    def stop_server(self) -> None:
        """Cut the bot's connections, and refuse new ones."""
        raise NotImplementedError

    def start_server(self) -> None:
        raise NotImplementedError

    # ReplyContract

    def reply(self, message: str, text: str, user: str = "bo") -> str:
        raise NotImplementedError

    # EditContract

    def edit(self, message: str, text: str) -> None:
        raise NotImplementedError

    # FileContract

    def send_file(self, file: File, caption: str) -> str:
        """As Ada. An image goes as the platform's own kind of picture."""
        raise NotImplementedError

    # ReactionContract

    def reaction(self, message: str) -> str | None:
        """The emoji that the bot has set on a message."""
        raise NotImplementedError

    def has_seen_typing(self) -> bool:
        raise NotImplementedError

    # FaultContract

    def fail(self, *faults: Fault) -> None:
        """Make the bot's next sends fail, one fault each."""
        raise NotImplementedError

    def limit_rate(self, seconds: float) -> None:
        """Refuse the bot's next send, and ask it to wait."""
        raise NotImplementedError
