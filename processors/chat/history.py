"""What a chat remembers of its messages: the ids that it has decided, its latest lines, and the bot's share of them.

Ids are packed into one string, which is searched and stored several times faster than a collection.
"""

from base64 import b64encode
from hashlib import blake2b

from msgspec.structs import replace

from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Share
from reticent.schemas.state import RECENT_LINES, ChatState, Line

HORIZON = 256  # a message that comes again within this many is not decided again
LINE_CHARS = 500
NAME_CHARS = 64
_OWN_IDS = 128
_TRIM_EVERY = 32

_CODE_OF = {reason: chr(ord("0") + position) for position, reason in enumerate(Reason)}
_REASON_OF = {code: reason for reason, code in _CODE_OF.items()}


def token(message: str) -> str:
    """How an id is spelt in the packed strings: short, and delimited on both sides."""
    if len(message) > 10 or not message.isalnum():
        message = "#" + b64encode(blake2b(message.encode(), digest_size=6).digest()).decode()
    return f" {message}\t"


def mark(state: ChatState, token: str, reason: Reason) -> None:
    state.count += 1
    if state.count % _TRIM_EVERY == 0:
        state.seen = _last(state.seen, HORIZON)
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


def _last(packed: str, count: int) -> str:
    older, *latest = packed.rsplit(" ", count)
    return packed[len(older) :] if latest else packed


def remember(state: ChatState, line: Line) -> None:
    state.recent = (*state.recent[1 - RECENT_LINES :], line)


def find(state: ChatState, message: str | None) -> Line | None:
    return next((line for line in reversed(state.recent) if line.id == message), None) if message else None


def rewrite(state: ChatState, old: Line, new: Line | None) -> None:
    state.recent = tuple(kept for line in state.recent if (kept := new if line is old else line))


def with_text(line: Line, text: str, limit: int = LINE_CHARS) -> Line:
    return replace(line, text=text[:limit], size=len(text))


def window(state: ChatState, share: Share) -> list[Line]:
    start = state.clock - share.window_seconds
    return [line for line in state.recent[-share.window_messages :] if line.ts >= start]


def bot_share(state: ChatState, share: Share) -> float:
    start = state.clock - share.window_seconds
    voices = [line.own for line in state.recent[-share.window_messages :] if line.ts >= start]
    return voices.count(True) / len(voices) if voices else 0.0
