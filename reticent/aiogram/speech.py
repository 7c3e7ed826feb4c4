"""Tells Reticent what the bot has sent: as the outcome of the answer under way, or else as a message of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from reticent.api import Reticent
from reticent.schemas.events import Message, Status
from reticent.schemas.outputs import Decision


@dataclass
class _Answer:
    key: str
    texts: dict[str, str] = field(default_factory=dict)  # by message id
    is_over: bool = False  # a task that the handler began keeps the context, and may send later


_under_way: ContextVar[_Answer | None] = ContextVar("answer", default=None)


@asynccontextmanager
async def answering(reticent: Reticent, decision: Decision) -> AsyncIterator[None]:
    """All that is sent to the decision's chat from inside is its answer."""
    answer = _Answer(decision.key)
    unsent: Status = "failed"
    token = _under_way.set(answer)
    try:
        yield
        unsent = "declined"
    finally:
        _under_way.reset(token)
        answer.is_over = True
        sent, text = list(answer.texts), "\n".join(answer.texts.values())
        await reticent.report(decision, sent=sent, text=text, status="delivered" if sent else unsent)


async def record(reticent: Reticent, sent: Message) -> None:
    answer = _under_way.get()
    if answer and not answer.is_over and answer.key == sent.key:
        answer.texts[sent.id] = sent.text
    else:
        await reticent.feed(sent)
