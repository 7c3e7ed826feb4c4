"""What a chat remembers of its messages: which it has decided and why, its latest lines, and the bot's share."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from operator import attrgetter

from msgspec.structs import replace

from reticent.processors.chat.clock import Redate, is_history
from reticent.schemas import ids
from reticent.schemas.events import Attachment, Message
from reticent.schemas.fields import Features
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Share
from reticent.schemas.state import RECENT_LINES, ChatState, Line, shared

HORIZON = 256  # a message that comes again within this many is not decided again
LINE_CHARS = 500
TASK_CHARS = 4096
NAME_CHARS = 64
ATTACHMENT_CHARS = 100
_OWN_IDS = 128
_WAITS = 12
RECEIPT_IDS = 128
_TIME = attrgetter("ts")


def admit(state: ChatState, message: Message) -> bool:
    """Note a message's id, and say whether it is new."""
    history, id = state.history, ids.checksum(message.id)
    if id in history.decided:
        return False
    if is_history(state, message):  # a long import would push the live messages past the horizon
        return True
    decided, reasons = ids.appended(history.decided, id, HORIZON), history.reasons
    if (oldest := ids.oldest(history.decided)) in reasons and oldest not in decided:
        reasons = {id: reason for id, reason in reasons.items() if id in decided}
    state.history = replace(history, count=history.count + 1, decided=decided, reasons=reasons)
    return True


def admit_receipt(state: ChatState, receipt: str) -> bool:
    """The same for any other event that a caller may post twice."""
    history, id = state.history, ids.checksum(receipt)
    if id in history.receipts:
        return False
    state.history = replace(history, receipts=ids.appended(history.receipts, id, RECEIPT_IDS))
    return True


def note_reason(state: ChatState, message: str, reason: Reason) -> None:
    history = state.history
    if reason is not Reason.NOT_ADDRESSED and (id := ids.checksum(message)) in history.decided:
        state.history = replace(history, reasons=history.reasons | {id: reason})


def reason_of(state: ChatState, message: str) -> Reason | None:
    """The reason of the message's latest decision, if the chat still knows it."""
    id = ids.checksum(message)
    return state.history.reasons.get(id, Reason.NOT_ADDRESSED) if id in state.history.decided else None


def note_wait(state: ChatState, message: str) -> None:
    """Keep why the message waited, before its last decision takes the place of that reason."""
    if (reason := reason_of(state, message)) and reason.action == "pending":
        earlier = list(state.history.waits.items())[1 - _WAITS :]
        state.history = replace(state.history, waits=dict([*earlier, (ids.checksum(message), reason)]))


def wait_of(state: ChatState, message: str) -> Reason | None:
    return state.history.waits.get(ids.checksum(message))


def note_own(state: ChatState, message: str) -> None:
    if not is_own(state, message):
        state.history = replace(state.history, own=ids.appended(state.history.own, ids.checksum(message), _OWN_IDS))


def is_own(state: ChatState, message: str) -> bool:
    return ids.checksum(message) in state.history.own


def remember(state: ChatState, line: Line) -> None:
    recent = state.history.recent
    if recent and line.ts < recent[-1].ts:
        _keep(state, (*recent, line))
    else:
        state.history = replace(state.history, recent=(*recent[1 - RECENT_LINES :], line))


def find(state: ChatState, message: str | None) -> Line | None:
    return next((line for line in reversed(state.history.recent) if line.id == message), None) if message else None


def rewrite(state: ChatState, old: Line, new: Line | None) -> None:
    """None removes the line."""
    rewrite_all(state, lambda line: new if line is old else line)


def rewrite_all(state: ChatState, change: Callable[[Line], Line | None]) -> None:
    _keep(state, filter(None, map(change, state.history.recent)))


def redate(state: ChatState, redated: Redate) -> None:
    rewrite_all(state, lambda line: replace(line, ts=redated(line.ts)))


def _keep(state: ChatState, lines: Iterable[Line]) -> None:
    state.history = replace(state.history, recent=tuple(sorted(lines, key=_TIME))[-RECENT_LINES:])


def line_of(
    message: Message, ts: float, *, question: bool = False, wording: int = 0, features: Features | None = None
) -> Line:
    return Line(
        id=message.id,
        ts=ts,
        author=shared(message.author.id),
        name=shared(message.author.name[:NAME_CHARS]),
        text=message.text[:LINE_CHARS],
        size=len(message.text),
        reply_to=message.reply_to,
        thread=message.thread,
        image=message.image,
        album=message.album,
        question=question,
        wording=wording,
        from_bot=message.author.is_bot,
        attachment=described(message.attachments) if message.attachments else "",
        features=features,
    )


def described(attachments: Iterable[Attachment]) -> str:
    return ", ".join(f"{each.kind} {each.name}".strip() for each in attachments)[:ATTACHMENT_CHARS]


def with_text(line: Line, text: str, limit: int = LINE_CHARS) -> Line:
    return replace(line, text=text[:limit], size=len(text))


def window(state: ChatState, share: Share) -> tuple[Line, ...]:
    """The lines over which the bot's share is measured."""
    lines, start = state.history.recent[-share.window_messages :], state.clock - share.window_seconds
    return lines[bisect_left(lines, start, key=_TIME) :] if lines and lines[0].ts < start else lines


def bot_share(state: ChatState, share: Share) -> float:
    lines = window(state, share)
    return len([line for line in lines if line.own]) / len(lines) if lines else 0.0


def has_asked(state: ChatState, person: str) -> bool:
    """Whether the bot's last line to this person, or to nobody in particular, is a question."""
    to_them = (line for line in reversed(state.history.recent) if line.own and line.author in ("", person))
    return next((line.question for line in to_them), False)
