"""Cuts a written log into the windows that the agents read, and makes the insight of one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Literal

from reticent.processors.chat import history
from reticent.schemas.codec import encode
from reticent.schemas.events import Delete, Edit, Event, Insight, Message, Opinion
from reticent.schemas.outputs import Window
from reticent.schemas.settings import Bot, Insights
from reticent.schemas.state import Line


def windows(events: Iterable[Event], settings: Insights, bot: Bot) -> Iterator[Window]:
    """Each chat's messages as they finally stand, a window at a time. An id derives from the window's content."""
    chats: dict[tuple[str, str], dict[str, Line]] = defaultdict(dict)
    for event in events:
        if not isinstance(event, Message | Edit | Delete):
            continue
        lines = chats[event.source, event.chat]
        if isinstance(event, Delete):
            lines.pop(event.id, None)
        elif isinstance(event, Edit):
            if event.id in lines:
                lines[event.id] = history.with_text(lines[event.id], event.text)
        elif not event.forwarded:  # a forward holds somebody else's opinion
            lines.setdefault(event.id, _line(event, bot))
    for (source, chat), lines in chats.items():
        said = [line for line in lines.values() if line.text.strip()]
        for start in range(0, len(said), settings.window_messages):
            overlap = min(start, settings.overlap_messages)
            part = tuple(said[start - overlap : start + settings.window_messages])
            digest = blake2b(encode([source, chat, part, overlap]), digest_size=12).hexdigest()
            yield Window(source=source, chat=chat, id=digest, ts=part[-1].ts, lines=part, overlap=overlap)


def _line(message: Message, bot: Bot) -> Line:
    author = message.author
    name = (author.name or author.username or author.id)[: history.NAME_CHARS]
    line = Line(message.id, message.ts, author.id, name, own=author.id == bot.id)
    return history.with_text(line, message.text)


def insight_of(
    window: Window, opinions: tuple[Opinion, ...], reward: float, path: Literal["accepted", "reflected", "merged"]
) -> Insight:
    return Insight(
        source=window.source,
        chat=window.chat,
        id=window.id,
        ts=window.ts,
        as_of=window.ts,
        opinions=opinions,
        reward=reward,
        path=path,
    )
