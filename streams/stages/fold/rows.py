"""Reads the rows of the fold's table, and says what to do about a damaged one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from reticent.schemas.codec import decode, decode_state
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.state import ChatState
from reticent.streams.stages.fold import deltas

HELD = "held:"  # with a chat's key: the offset of its first event that was not folded


class DamagedState(ReticentError):
    """A chat's rows cannot be read."""


class Table(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]: ...


def stored_state(table: Table, key: str) -> ChatState | None:
    with explained_damage(key):
        saved = deltas.read(table.get, key)
        return decode_state(saved.encoded) if saved else None


def stored_chats(table: Table) -> Iterator[str]:
    return (deltas.chat_of(name) for name, _ in table.scan(deltas.CHAT))


def stored_states(table: Table) -> Iterator[tuple[str, ChatState]]:
    return ((key, state) for key in stored_chats(table) if (state := stored_state(table, key)))


def whole_state(key: str, row: bytes) -> ChatState:
    """Of a row that no delta follows, such as a checkpoint's."""
    with explained_damage(key):
        return decode_state(deltas.of_whole(row).encoded)


@contextmanager
def explained_damage(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        advice = "it is damaged or from a newer Reticent; `reticent rebuild` makes it again from the log"
        raise DamagedState(f"cannot read the state of chat {key!r} ({error}): {advice}") from None


def read_configuration(stored: bytes) -> Configuration:
    try:
        return decode(stored, Configuration)
    except BadRecord as error:
        advice = "`reticent rebuild` makes them again from the log"
        raise ReticentError(f"the stored settings of all chats are damaged ({error}): {advice}") from None


def why_held(key: str) -> str:
    return f"the state of chat {key!r} is damaged; its events are stored, and `reticent rebuild` will decide them"
