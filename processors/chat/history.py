"""What a chat remembers of its messages: the ids that it has decided, its latest lines, and the bot's share of them.

Ids are packed into one string, which is searched and stored several times faster than a collection.
"""

from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterable
from hashlib import blake2b
from operator import attrgetter

from msgspec.structs import replace

from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Share
from reticent.schemas.state import RECENT_LINES, ChatState, Line

HORIZON = 256  # a message that comes again within this many is not decided again
LINE_CHARS = 500
NAME_CHARS = 64
_OWN_IDS = 128
_POSTED_IDS = 128
_TRIM_EVERY = 32
_PREFIXES = [f" {length:x}" for length in range(11)]
_ALL_VOICES = 2**RECENT_LINES - 1
_ROOM_FOR_ONE = slice(1 - RECENT_LINES, None)
_TIME = attrgetter("ts")

_CODE_OF = {reason: chr(ord("0") + position) for position, reason in enumerate(Reason)}
_REASON_OF = {code: reason for reason, code in _CODE_OF.items()}


def token(message: str) -> str:
    """How an id is spelt in the packed strings: a space, its length, and itself. So a later number sorts later."""
    if len(message) > 10 or not message.isalnum():
        return " #" + b64encode(blake2b(message.encode(), digest_size=6).digest()).decode()
    return _PREFIXES[len(message)] + message


def mark(state: ChatState, token: str, reason: Reason) -> None:
    state.count = count = state.count + 1
    if count % _TRIM_EVERY == 0 and count > HORIZON:
        state.seen = " " + state.seen.split(" ", _TRIM_EVERY + 1)[-1]
    state.seen += token + _CODE_OF[reason]


def reason_of(state: ChatState, message: str) -> Reason | None:
    _, found, rest = state.seen.partition(token(message))
    return _REASON_OF[rest[0]] if found else None


def revise(state: ChatState, message: str, reason: Reason) -> None:
    before, found, rest = state.seen.partition(token(message))
    if found:
        state.seen = before + found + _CODE_OF[reason] + rest[1:]


def mark_own(state: ChatState, message: str) -> None:
    if not is_own(state, message):
        state.sent = _last(state.sent + token(message), _OWN_IDS)


def is_own(state: ChatState, message: str) -> bool:
    return token(message) in state.sent


def mark_posted(state: ChatState, receipt: str) -> None:
    state.posted = _last(state.posted + token(receipt), _POSTED_IDS)


def was_posted(state: ChatState, receipt: str) -> bool:
    return token(receipt) in state.posted


def _last(packed: str, count: int) -> str:
    older, *latest = packed.rsplit(" ", count)
    return packed[len(older) :] if latest else packed


def remember(state: ChatState, line: Line) -> None:
    recent = state.recent
    if recent and line.ts < recent[-1].ts:
        replace_all(state, (*recent, line))
    else:
        state.recent = recent[_ROOM_FOR_ONE] + (line,)
        state.voices = (2 * state.voices + line.own) & _ALL_VOICES


def replace_all(state: ChatState, lines: Iterable[Line]) -> None:
    state.recent = tuple(sorted(lines, key=_TIME))[-RECENT_LINES:]
    state.voices = sum(line.own << age for age, line in enumerate(reversed(state.recent)))


def find(state: ChatState, message: str | None) -> Line | None:
    return next((line for line in reversed(state.recent) if line.id == message), None) if message else None


def rewrite(state: ChatState, old: Line, new: Line | None) -> None:
    replace_all(state, (kept for line in state.recent if (kept := new if line is old else line)))


def with_text(line: Line, text: str, limit: int = LINE_CHARS) -> Line:
    return replace(line, text=text[:limit], size=len(text))


def window(state: ChatState, share: Share) -> tuple[Line, ...]:
    return state.recent[len(state.recent) - _window_size(state, share) :]


def bot_share(state: ChatState, share: Share) -> float:
    if not (state.voices and (size := _window_size(state, share))):
        return 0.0
    return (state.voices % (1 << size)).bit_count() / size


def _window_size(state: ChatState, share: Share) -> int:
    recent, size, earliest = state.recent, share.window_messages, state.clock - share.window_seconds
    if len(recent) >= size and recent[-size].ts >= earliest:
        return size
    return len(recent) - bisect_left(recent, earliest, key=_TIME)
