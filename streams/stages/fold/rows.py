"""Reads the rows of the fold's table, and says what to do about a damaged one."""

from collections.abc import Iterator
from typing import Protocol

from reticent.schemas.codec import decode, decode_state
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.state import ChatState

HELD = "held:"  # with a chat's key: the offset of its first event that was not folded


def read_state(key: str, stored: bytes) -> ChatState:
    try:
        return decode_state(stored)
    except ValueError as error:
        advice = "it is damaged or from a newer Reticent; `reticent rebuild` makes it again from the log"
        raise ReticentError(f"cannot read the state of chat {key!r} ({error}): {advice}") from None


def read_configuration(stored: bytes) -> Configuration:
    try:
        return decode(stored, Configuration)
    except BadRecord as error:
        advice = "`reticent rebuild` makes them again from the log"
        raise ReticentError(f"the stored settings of all chats are damaged ({error}): {advice}") from None


def why_held(key: str) -> str:
    return f"the state of chat {key!r} is damaged; its events are stored, and `reticent rebuild` will decide them"


class Table(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]: ...


def stored_state(table: Table, key: str) -> ChatState | None:
    stored = table.get(f"chat:{key}")
    return None if stored is None else read_state(key, stored)


def stored_chats(table: Table) -> Iterator[str]:
    return (name.removeprefix("chat:") for name, _ in table.scan("chat:"))


def stored_states(table: Table) -> Iterator[tuple[str, ChatState]]:
    return ((key, state) for key in stored_chats(table) if (state := stored_state(table, key)))
