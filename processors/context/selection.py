"""Chooses the background and the images that go with a task."""

from collections.abc import Sequence

from reticent.processors.context.quoting import estimate_tokens
from reticent.schemas.settings import Context
from reticent.schemas.state import Line

MAX_IMAGES = 4
LINE_TOKENS = 8  # the name and punctuation around a line's text
JUST_POSTED_SECONDS = 120


def reply_chain(recent: Sequence[Line], parent: Line | None) -> list[Line]:
    """The parent, its parent and so on, as far as the chat remembers."""
    unvisited = {line.id: line for line in recent}
    chain = []
    while parent is not None:
        chain.append(parent)
        unvisited.pop(parent.id, None)
        parent = unvisited.get(parent.reply_to or "")
    return chain


def background(
    recent: Sequence[Line], asked: Sequence[Line], chain: Sequence[Line], limits: Context, now: float
) -> list[Line]:
    """In chat order, what fits the budget: first the reply chain, then the thread's fresh lines, newest first."""
    start = now - limits.max_age_seconds
    fresh = [line for line in reversed(recent) if line.thread == asked[0].thread and line.ts >= start]
    shown_apart = {(line.id, line.own) for line in (*asked, *chain[:1])}
    asked_ids = {line.id for line in asked}
    chosen: set[Line] = set()
    room = limits.tokens
    for line in (*chain[1:], *fresh):
        # An erased line says nothing, and neither does the answer that this prompt is for.
        says_something = line.text or line.image or (line.own and line.reply_to not in asked_ids)
        cost = estimate_tokens(line.text) + LINE_TOKENS
        if cost <= room and says_something and line not in chosen and (line.id, line.own) not in shown_apart:
            chosen.add(line)
            room -= cost
    return [line for line in recent if line in chosen]


def images(recent: Sequence[Line], asked: Sequence[Line], chain: Sequence[Line]) -> tuple[str, ...]:
    """The task's own images; else the nearest that it replies to; else its author's last, if fresh and unanswered."""
    # An album's caption may be on any of its photos, and those before it are no part of the task.
    album = [line for line in recent if line.album and line.album == asked[0].album]
    if own := list(dict.fromkeys(line.image for line in (*album, *asked) if line.image)):
        return tuple(own[:MAX_IMAGES])
    if chain:
        return tuple(line.image for line in chain if line.image)[:1]
    first = asked[0]
    earlier = [
        line
        for line in recent
        if (line.author, line.thread, line.own) == (first.author, first.thread, False)
        and line.id != first.id
        and 0 <= first.ts - line.ts <= JUST_POSTED_SECONDS
    ]
    answered = {line.reply_to for line in recent if line.own}
    return tuple(line.image for line in earlier[-1:] if line.image and line.id not in answered)
