"""What the store knows of a chat that has had an erasure: the ids that are erased, and which events hold what.

Other chats pay nothing. A chat's events are indexed at its first erasure, and from then on as they come.
"""

import re
import sqlite3
from collections.abc import Iterable

from reticent.processors.erasure import drawn_from, ids_of, is_derived, words_in, words_of
from reticent.schemas.codec import decode_event, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event, FactLearned, Insight, Message, ReminderSet, Snapshot
from reticent.streams.drivers.embedded.store import VALUE

# An event is found by its terms, each of which starts with one of these.
ID, USER, WORD, SNAPSHOT, UNREADABLE = "id:", "user:", "word:", "snapshot", "unreadable"

_ID_FIELD = re.compile(r'"(?:id|reply_to|reply_to_author|message|user|sender|\w+_id)"\s*:\s*"?([^\s",{}\[\]]+)')


class ChatIndex:
    """`id in index` says whether that id is erased."""

    def __init__(self, db: sqlite3.Connection, key: str, bot: str) -> None:
        self.db, self.key, self.bot = db, key, bot

    @classmethod
    def of(cls, db: sqlite3.Connection, key: str) -> "ChatIndex | None":
        row = db.execute("SELECT bot FROM indexed_chats WHERE key = ?", [key]).fetchone()
        return cls(db, key, row[0]) if row else None

    @classmethod
    def ensured(cls, db: sqlite3.Connection, key: str, bot: str = "") -> "ChatIndex":
        if (index := cls.of(db, key)) and bot in ("", index.bot):
            return index
        index = cls(db, key, bot)
        db.execute("REPLACE INTO indexed_chats VALUES (?, ?)", [key, bot])
        for seq, value in db.execute(f"SELECT seq, {VALUE} FROM events WHERE key = ?", [key]):
            index.add(seq, event_of(value))
        return index

    def __contains__(self, id: object) -> bool:
        return bool(self.db.execute("SELECT 1 FROM erased_ids WHERE key = ? AND id = ?", [self.key, id]).fetchone())

    def mark_erased(self, ids: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO erased_ids VALUES (?, ?)", [(self.key, id) for id in ids])

    def find(self, term: str) -> list[int]:
        """The offsets of the events with this term, in order."""
        query = "SELECT seq FROM event_terms WHERE key = ? AND term = ? ORDER BY seq"
        return [seq for (seq,) in self.db.execute(query, [self.key, term])]

    def first(self, term: str) -> int | None:
        query = "SELECT min(seq) FROM event_terms WHERE key = ? AND term = ?"
        first: int | None = self.db.execute(query, [self.key, term]).fetchone()[0]
        return first

    def value(self, seq: int) -> bytes:
        row = self.db.execute(f"SELECT {VALUE} FROM events WHERE seq = ?", [seq]).fetchone()
        return row[0] if row else b""

    def event(self, seq: int) -> Event | None:
        return event_of(self.value(seq))

    def add(self, seq: int, event: Event | None) -> None:
        rows = [(self.key, term, seq) for term in self._terms(event)]
        self.db.executemany("INSERT OR IGNORE INTO event_terms VALUES (?, ?, ?)", rows)

    def drop(self, seq: int, terms: Iterable[str]) -> None:
        rows = [(self.key, term, seq) for term in terms]
        self.db.executemany("DELETE FROM event_terms WHERE key = ? AND term = ? AND seq = ?", rows)

    def rewrite(self, seq: int, old: Event, new: Event) -> None:
        self.db.execute("UPDATE events SET value = ? WHERE seq = ?", [encode(new), seq])
        self.drop(seq, self._terms(old) - self._terms(new))

    def _terms(self, event: Event | None) -> set[str]:
        if event is None or isinstance(event, Snapshot):
            return {SNAPSHOT if event else UNREADABLE}
        ids, users = [*ids_of(event), *drawn_from(event, self.bot)], []
        if isinstance(event, Message) and not event.erased:
            ids += filter(None, [event.reply_to])
            users = [event.author.id, *filter(None, [event.reply_to_author if has_quote(event) else None])]
        elif isinstance(event, FactLearned | ReminderSet) and event.text:
            users = [event.user]
        elif isinstance(event, Insight):
            users = [opinion.speaker for opinion in event.opinions]
        words = words_in(words_of(event)) if is_derived(event, self.bot) else ()
        return {*(ID + id for id in ids), *(USER + user for user in users), *(WORD + word for word in words)}


def has_quote(message: Message) -> bool:
    return bool(message.reply_to_text or message.reply_to_image or message.reply_to_attachments or message.quote)


def event_of(value: bytes) -> Event | None:
    try:
        return decode_event(value)
    except BadRecord:
        return None


def ids_in_unreadable(record: str) -> set[str]:
    """The ids of messages and people that can still be made out in a broken event, or in a platform's update."""
    return set(_ID_FIELD.findall(record))
