"""The people whom the bot is in an exchange with. Only this file writes routing's part of the state."""

from zlib import crc32

from msgspec.structs import replace

from reticent.processors.routing.addressee import people_in, person_named
from reticent.schemas.events import Message
from reticent.schemas.routing import MAX_PARTNERS, Partner, RoutingState
from reticent.schemas.state import ChatState, Line

STRANGER = Partner()
_MAX_COUNT = 99


def partner_key(person: str, thread: str | None) -> int:
    """Threads are separate conversations, so one person in two of them is two partners."""
    return crc32(f"{thread}\t{person}".encode() if thread else person.encode())


def find(routing: RoutingState, key: int) -> Partner:
    return routing.partners[routing.keys.index(key)] if key in routing.keys else STRANGER


def note_call(state: ChatState, message: Message, now: float) -> None:
    """Only for an explicit call. A guess is not remembered, so that a wrong one does not feed the next."""
    key = partner_key(message.author.id, message.thread)
    old = find(state.routing, key)
    _move_to_front(state, key, replace(old, called_ts=now, called=min(old.called + 1, _MAX_COUNT)))


def note_speech(state: ChatState, recent: tuple[Line, ...], line: Line) -> None:
    """`line` is the bot's new one, whose author is the person answered if that is known."""
    if person := line.author or person_named(line.text, people_in(recent)):
        key = partner_key(person, line.thread)
        old = find(state.routing, key)
        _move_to_front(state, key, replace(old, told_ts=line.ts, told=min(old.told + 1, _MAX_COUNT)))
    state.routing = replace(state.routing, spoke_ts=line.ts)


def reset(state: ChatState, to: RoutingState | None = None) -> None:
    state.routing = to or RoutingState()


def _move_to_front(state: ChatState, key: int, partner: Partner) -> None:
    keys, partners = state.routing.keys, state.routing.partners
    gone = keys.index(key) if key in keys else MAX_PARTNERS - 1
    keys, partners = (key, *keys[:gone], *keys[gone + 1 :]), (partner, *partners[:gone], *partners[gone + 1 :])
    state.routing = replace(state.routing, keys=keys, partners=partners)
