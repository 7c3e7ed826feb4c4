"""Erases in the events. Each keeps its place and loses only its words.

A replay needs those words, so a chat also has the snapshot of its latest erasure, from which it goes on exactly.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from reticent.processors.erasure import (
    distinctive_words,
    drawn_from,
    ids_of,
    is_derived,
    redact,
    without_quote,
    words_in,
    words_of,
)
from reticent.processors.erasure.events import without_opinions
from reticent.schemas.codec import encode, encode_state
from reticent.schemas.events import Author, Edit, Erasure, Event, Insight, Message, Snapshot, Transcript
from reticent.schemas.state import ChatState
from reticent.streams.drivers.embedded.erasure.index import (
    ID,
    SNAPSHOT,
    USER,
    WORD,
    ChatIndex,
    event_of,
    has_quote,
    ids_in_unreadable,
)
from reticent.streams.drivers.embedded.store import VALUE
from reticent.streams.stages.fold.deltas import CHAT
from reticent.streams.stages.fold.rows import DamagedState, whole_state

_AFTER_COMMAND = re.compile(r"(?<=/forget)(@\w+)?.*", re.IGNORECASE | re.DOTALL)


def insert(index: ChatIndex, value: bytes) -> None:
    """An event of a chat that has had an erasure."""
    if event := event_of(value):
        if (kept := _redacted(index, event)) != event:
            event, value = kept, encode(kept)
    elif any(id in index for id in ids_in_unreadable(value.decode(errors="replace"))):
        value = b"erased"  # still unreadable, so it still gets its dead letter
    seq = index.db.execute("INSERT INTO events (key, value) VALUES (?, ?)", [index.key, value]).lastrowid
    index.add(seq or 0, event)


def erase(index: ChatIndex, erasure: Erasure) -> Erasure:
    """Returns the erasure with all the ids that it has reached. The fold knew only the recent ones."""
    (snapshot,) = index.db.execute("SELECT coalesce(max(seq), 0) FROM snapshots WHERE key = ?", [index.key]).fetchone()
    reached: dict[str, None] = {}
    found = [*erasure.messages, *_written_by_user(index, erasure)]
    while new := [id for id in dict.fromkeys(found) if id not in reached]:
        reached |= dict.fromkeys(new)
        index.mark_erased(new)
        holders = [(seq, index.event(seq)) for seq in sorted({seq for id in new for seq in index.find(ID + id)})]
        found = []
        for seq, event in holders:
            if event and (kept := redact(event, index, index.bot)) != event:
                index.rewrite(seq, event, kept)
        for seq, event in holders:
            if event and is_derived(event, index.bot) and not reached.keys().isdisjoint(_names(event, index.bot)):
                found += ids_of(event)
            elif isinstance(event, Message | Edit | Transcript) and event.id in reached:
                found += _repeating(index, words_of(event), after=seq, through=snapshot)
    return replace(erasure, messages=tuple(reached))


def clear_states_before(index: ChatIndex, offset: int) -> None:
    """Older copies of the chat's state keep only what a rough replay needs up to the new snapshot."""
    for seq in index.find(SNAPSHOT):
        if seq < offset and isinstance(old := index.event(seq), Snapshot):
            index.rewrite(seq, old, replace(old, state=_without_words(old.state)))
            index.drop(seq, [SNAPSHOT])
    name = CHAT + index.key
    for (stored,) in index.db.execute(f"SELECT {VALUE} FROM checkpoint_rows WHERE key = ?", [name]).fetchall():
        cleared = b""
        with suppress(DamagedState):
            cleared = encode_state(_without_words(whole_state(index.key, stored)))
        index.db.execute("UPDATE checkpoint_rows SET value = ? WHERE key = ?", [cleared, name])


def _without_words(state: ChatState) -> ChatState:
    kept = ("source", "chat", "overrides", "clock", "affect", "suppress", "erased")
    return ChatState(**{name: getattr(state, name) for name in kept})


def _names(event: Event, bot: str) -> tuple[str, ...]:
    """The ids that take the whole event with them. An insight loses only single opinions to a message."""
    return ids_of(event) if isinstance(event, Insight) else (*ids_of(event), *drawn_from(event, bot))


def _redacted(index: ChatIndex, event: Event) -> Event:
    if isinstance(event, Message) and _may_quote_forgotten(index, event):
        event = without_quote(event)
    return redact(event, index, index.bot)


def _may_quote_forgotten(index: ChatIndex, message: Message) -> bool:
    """For a parent that the store has never had, or has pruned. Any other is known by its id."""
    if not (message.reply_to and has_quote(message)):
        return False
    return USER + (message.reply_to_author or "") in index and not _messages(index, message.reply_to)


def _messages(index: ChatIndex, id: str) -> list[tuple[int, Message]]:
    """A message may have been delivered more than once."""
    holders = ((seq, index.event(seq)) for seq in index.find(ID + id))
    return [(seq, event) for seq, event in holders if isinstance(event, Message) and event.id == id]


def _written_by_user(index: ChatIndex, erasure: Erasure) -> Iterator[str]:
    """All that is theirs from before their `/forget`. That itself stays, as a bare command."""
    if not (erasure.user and erasure.command):
        return
    index.mark_erased([USER + erasure.user, USER])  # the second stands for a quote that names no author
    commands = _messages(index, erasure.command)
    for seq, command in commands:
        bare = replace(command, author=Author(erasure.user), text=_AFTER_COMMAND.sub(r"\1", command.text, 1))
        index.rewrite(seq, command, without_quote(replace(bare, image=None, attachments=(), links=())))
    for seq in index.find(USER + erasure.user):
        event = index.event(seq)
        if isinstance(event, Message) and _may_quote_forgotten(index, event):
            index.rewrite(seq, event, without_quote(event))
        is_theirs = not isinstance(event, Message) or event.author.id == erasure.user
        if not (event and is_theirs) or (commands and seq >= commands[0][0]):
            continue
        if isinstance(event, Insight):
            index.rewrite(seq, event, without_opinions(event, lambda opinion: opinion.speaker == erasure.user))
        else:
            yield from ids_of(event)


def _repeating(index: ChatIndex, text: str, after: int, through: int) -> Iterator[str]:
    """The ids of the replies, facts and insights that may repeat the text.

    A word does not count if the bot had used it before, or if it is in the message that a reply answers.
    """
    for word in distinctive_words(text):
        if (index.first(WORD + word) or 0) <= after:
            continue
        for seq in index.find(WORD + word):
            if seq <= through and (event := index.event(seq)):
                asked = [message for id in drawn_from(event, index.bot) for _, message in _messages(index, id)]
                if not any(word in words_in(words_of(message)) for message in asked):
                    yield from ids_of(event)
