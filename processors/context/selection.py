"""Chooses, of a chat's recent lines, those that go with a task, and its images."""

from collections.abc import Sequence

from reticent.schemas.state import Line

MAX_IMAGES = 4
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


def newest(recent: Sequence[Line], asked: Sequence[Line], since: float) -> list[Line]:
    """The lines of the task's thread that say something, newest first."""
    asked_ids = {line.id for line in asked}
    return [
        line
        for line in reversed(recent)
        if line.thread == asked[0].thread and line.ts >= since
        # An erased line says nothing, and neither does the answer that this prompt is for.
        if says_something(line) or (line.own and line.reply_to not in asked_ids)
    ]


def says_something(line: Line) -> bool:
    return bool(line.text or line.image or line.attachment)


def images(recent: Sequence[Line], asked: Sequence[Line], chain: Sequence[Line]) -> tuple[str, ...]:
    """The task's own images; else the nearest that it replies to; else its author's last, if fresh and unanswered."""
    # An album's caption may be on any of its photos, and those before it are no part of the task.
    album = [line for line in recent if line.album and line.album == asked[0].album]
    if own := list(dict.fromkeys(line.image for line in (*album, *asked) if line.image)):
        return tuple(own[:MAX_IMAGES])
    if chain:
        return tuple(line.image for line in chain if line.image)[:1]
    posted = just_posted(recent, asked[0])
    return (posted.image,) if posted and posted.image else ()


def just_posted(recent: Sequence[Line], first: Line) -> Line | None:
    """The last message of the same author, if it is fresh and unanswered: people send a file, and then ask."""
    earlier = [
        line
        for line in recent
        if (line.author, line.thread, line.own) == (first.author, first.thread, False)
        and line.id != first.id
        and 0 <= first.ts - line.ts <= JUST_POSTED_SECONDS
    ]
    answered = {line.reply_to for line in recent if line.own}
    return earlier[-1] if earlier and earlier[-1].id not in answered else None
