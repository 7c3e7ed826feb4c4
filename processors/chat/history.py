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
_TIME = attrgetter("ts")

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


def mark_posted(state: ChatState, receipt: str) -> None:
    state.posted = _last(state.posted + token(receipt), _POSTED_IDS)


def was_posted(state: ChatState, receipt: str) -> bool:
    return token(receipt) in state.posted


def _last(packed: str, count: int) -> str:
    older, *latest = packed.rsplit(" ", count)
    return packed[len(older) :] if latest else packed


def remember(state: ChatState, line: Line) -> None:
    if state.recent and line.ts < state.recent[-1].ts:
        replace_all(state, (*state.recent, line))
    else:
        state.recent = state.recent[1 - RECENT_LINES :] + (line,)  # noqa: RUF005
        state.voices = state.voices[1 - RECENT_LINES :] + ("b" if line.own else "-")


def replace_all(state: ChatState, lines: Iterable[Line]) -> None:
    state.recent = tuple(sorted(lines, key=_TIME))[-RECENT_LINES:]
    state.voices = "".join("b" if line.own else "-" for line in state.recent)


def find(state: ChatState, message: str | None) -> Line | None:
    return next((line for line in reversed(state.recent) if line.id == message), None) if message else None


def rewrite(state: ChatState, old: Line, new: Line | None) -> None:
    replace_all(state, (kept for line in state.recent if (kept := new if line is old else line)))


def with_text(line: Line, text: str, limit: int = LINE_CHARS) -> Line:
    return replace(line, text=text[:limit], size=len(text))


def window(state: ChatState, share: Share) -> tuple[Line, ...]:
    return state.recent[_window_start(state, share) :]


def bot_share(state: ChatState, share: Share) -> float:
    if "b" not in state.voices:
        return 0.0
    start = _window_start(state, share)
    return state.voices.count("b", start) / (len(state.voices) - start or 1)


def _window_start(state: ChatState, share: Share) -> int:
    recent, earliest = state.recent, state.clock - share.window_seconds
    start = max(0, len(recent) - share.window_messages)
    return start if recent and recent[start].ts >= earliest else bisect_left(recent, earliest, start, key=_TIME)
