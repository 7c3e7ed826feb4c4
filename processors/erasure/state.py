"""What a chat remembers of its erasures, so that words which come back later are refused.

The lists are bounded. Where they cannot tell, a quote counts as erased.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.schemas import ids
from reticent.schemas.events import Message
from reticent.schemas.state import ChatState

MAX_MESSAGES = 1024
MAX_USERS = 64


def note_erasure(state: ChatState, *, replies_in_doubt: bool) -> None:
    old = state.erased
    state.erased = replace(old, count=old.count + 1, replies_in_doubt=old.replies_in_doubt or replies_in_doubt)


def note_messages(state: ChatState, messages: Iterable[str]) -> None:
    old = state.erased
    listed = old.messages + b"".join(id for id in map(ids.checksum, messages) if id not in old.messages)
    kept = ids.appended(listed, b"", MAX_MESSAGES)
    state.erased = replace(old, messages=kept, unlisted=old.unlisted or kept != listed)


def note_user(state: ChatState, user: str, ts: float) -> None:
    old = state.erased
    users = [
        *((other, at) for other, at in old.users.items() if other != user),
        (user, max(ts, old.users.get(user, 0))),
    ]
    state.erased = replace(old, users=dict(users[-MAX_USERS:]), unlisted=old.unlisted or len(users) > MAX_USERS)


def is_erased(state: ChatState, message: str) -> bool:
    return bool(state.erased.messages) and ids.checksum(message) in state.erased.messages


def is_forgotten(state: ChatState, message: Message) -> bool:
    """Whether its author wrote it before their `/forget`."""
    return message.ts < state.erased.users.get(message.author.id, 0)


def may_quote_erased(state: ChatState, message: Message, bot: str) -> bool:
    erased, author = state.erased, message.reply_to_author
    if not (message.reply_to and (erased.count or erased.unlisted)):
        return False
    if parent := history.find(state, message.reply_to):
        return not parent.text
    in_doubt = author in erased.users or (erased.replies_in_doubt and author in (None, bot))
    return in_doubt or erased.unlisted or is_erased(state, message.reply_to)
