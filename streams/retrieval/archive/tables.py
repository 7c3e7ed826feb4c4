"""The archive's tables, and all reading and writing of one chat's rows.

A message's `place` is its chat's number followed by its own. So a chat is one range of places, in the table and in the
text index alike, and every query is held to that range.
"""

import sqlite3
from collections.abc import Iterable, Sequence

import msgspec

from reticent.streams.retrieval.archive.posts import Details, Post, Row
from reticent.streams.retrieval.search import TextIndex, Word

_PLACE_BITS = 32

SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS chats (number INTEGER PRIMARY KEY, key TEXT UNIQUE, details BLOB);
CREATE TABLE IF NOT EXISTS messages (
    place INTEGER PRIMARY KEY, chat INTEGER, thread TEXT, ts REAL, parent TEXT, quotes INTEGER,
    log_offset INTEGER, expires REAL, post BLOB
);
CREATE INDEX IF NOT EXISTS by_thread ON messages (chat, thread, ts);
CREATE INDEX IF NOT EXISTS by_time ON messages (chat, ts);
CREATE INDEX IF NOT EXISTS by_parent ON messages (chat, parent) WHERE parent IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_expiry ON messages (expires);
CREATE TABLE IF NOT EXISTS ids (chat INTEGER, id TEXT, place INTEGER, PRIMARY KEY (chat, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS erased (chat INTEGER, id TEXT, ts REAL, PRIMARY KEY (chat, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forgotten (chat INTEGER, user TEXT, ts REAL, PRIMARY KEY (chat, user)) WITHOUT ROWID;
"""


_encode = msgspec.msgpack.Encoder().encode
_decode_post = msgspec.msgpack.Decoder(Post).decode
_decode_details = msgspec.msgpack.Decoder(Details).decode


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.executescript(SCHEMA)
        self._index = TextIndex(db, "texts")
        self._unindexed: dict[int, Post] = {}

    @property
    def index(self) -> TextIndex:
        self.flush()
        return self._index

    def flush(self) -> None:
        """Index the new posts. They wait, since the index takes many at once much faster."""
        if waiting := self._unindexed:
            self._unindexed = {}
            self._index.put((place, post.terms) for place, post in waiting.items())

    def recall(self, name: str) -> bytes | int | str | None:
        return next((value for (value,) in self.db.execute("SELECT value FROM notes WHERE name = ?", [name])), None)

    def note(self, name: str, value: bytes | int | str) -> None:
        self.db.execute("REPLACE INTO notes VALUES (?, ?)", [name, value])

    def chat(self, key: str) -> "Chat | None":
        found = self.db.execute("SELECT number, details FROM chats WHERE key = ?", [key]).fetchone()
        return Chat(self, found[0], _decode_details(found[1])) if found else None

    def add_chat(self, key: str, details: Details) -> "Chat":
        number = self.db.execute("INSERT INTO chats (key, details) VALUES (?, ?)", [key, _encode(details)]).lastrowid
        return Chat(self, number or 0, details)

    def chats(self) -> list["Chat"]:
        rows = self.db.execute("SELECT number, details FROM chats")
        return [Chat(self, number, _decode_details(details)) for number, details in rows]

    def select(self, condition: str, *values: object) -> list[Row]:
        rows = self.db.execute(f"SELECT place, post FROM messages WHERE {condition}", values)
        return [Row(place, _decode_post(post)) for place, post in rows]

    def index_later(self, row: Row) -> None:
        self._unindexed[row.place] = row.post

    def remove(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._unindexed.pop(row.place, None)
        self._index.remove(row.place for row in rows)
        self.db.executemany("DELETE FROM messages WHERE place = ?", [(row.place,) for row in rows])
        ids = [(place >> _PLACE_BITS, id) for place, post in rows for id in (post.line.id, *post.other_ids)]
        self.db.executemany("DELETE FROM ids WHERE chat = ? AND id = ?", ids)


class Chat:
    def __init__(self, tables: Tables, number: int, details: Details) -> None:
        self._tables, self._db, self._number, self.details = tables, tables.db, number, details
        self.places = range(number << _PLACE_BITS, (number + 1) << _PLACE_BITS)

    def describe(self, details: Details) -> None:
        if details != self.details:
            self.details = details
            self._db.execute("UPDATE chats SET details = ? WHERE number = ?", [_encode(details), self._number])

    def add(self, post: Post, offset: int, expires: float) -> int:
        """Returns its place."""
        line, number = post.line, self._number
        place = self._last_place() + 1
        if last := self.newest(line.thread, 1, until=line.ts):
            post = msgspec.structs.replace(post, previous=last[0].post.line.id)
        values = [place, number, line.thread, line.ts, line.reply_to, bool(post.quoted), offset, expires, _encode(post)]
        self._db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        self._db.executemany(
            "REPLACE INTO ids VALUES (?, ?, ?)", [(number, id, place) for id in (line.id, *post.other_ids)]
        )
        self._tables.index_later(Row(place, post))
        return place

    def rewrite(self, place: int, post: Post) -> None:
        self._db.execute(
            "UPDATE messages SET post = ?, quotes = ? WHERE place = ?", [_encode(post), bool(post.quoted), place]
        )
        self._tables.index_later(Row(place, post))

    def remove(self, rows: Sequence[Row]) -> None:
        self._tables.remove(rows)

    def keep_at_most(self, seconds: float) -> None:
        self._db.execute(
            "UPDATE messages SET expires = ts + ?2 WHERE chat = ?1 AND expires > ts + ?2", [self._number, seconds]
        )

    def find(self, id: str | None) -> Row | None:
        rows = self._tables.select("place = (SELECT place FROM ids WHERE chat = ? AND id = ?)", self._number, id)
        return rows[0] if rows else None

    def at(self, places: Iterable[int]) -> list[Row]:
        own = msgspec.json.encode([place for place in places if place in self.places]).decode()
        return self._tables.select("place IN (SELECT value FROM json_each(?)) ORDER BY place", own)

    def before(self, place: int) -> list[Row]:
        return self._tables.select("place >= ? AND place < ?", self.places.start, place)

    def newest(self, thread: str | None, limit: int, *, until: float, since: float = 0) -> list[Row]:
        condition = "chat = ? AND thread IS ? AND ts BETWEEN ? AND ? ORDER BY ts DESC, place DESC LIMIT ?"
        return self._tables.select(condition, self._number, thread, since, until, limit)

    def latest(self, limit: int) -> list[Row]:
        """Of all threads, newest first."""
        return self._tables.select("chat = ? ORDER BY ts DESC, place DESC LIMIT ?", self._number, limit)

    def replies_to(self, id: str, limit: int = -1) -> list[Row]:
        return self._tables.select("chat = ? AND parent = ? LIMIT ?", self._number, id, limit)

    def quoting(self) -> list[Row]:
        return self._tables.select("chat = ? AND parent IS NOT NULL AND quotes", self._number)

    def containing(self, words: Sequence[Word], limit: int = -1, within: range | None = None) -> list[int]:
        """The last places of the messages with all these words."""
        within = self.places if within is None else within
        own = range(max(within.start, self.places.start), min(within.stop, self.places.stop))
        return self._tables.index.containing(words, limit, own)

    def has_any(self, words: Iterable[Word], within: range) -> bool:
        """In one query, which mostly saves one for each word."""
        stems = tuple(stem for word in words for stem in word)
        return bool(stems and self.containing([stems], 1, within))

    def span(self, since: float, until: float) -> range:
        """The places from the first message of that time to its last."""
        query = "SELECT place FROM messages WHERE chat = ? AND ts BETWEEN ? AND ? ORDER BY ts {0}, place {0} LIMIT 1"
        ends = [self._db.execute(query.format(way), [self._number, since, until]).fetchone() for way in ("ASC", "DESC")]
        return range(min(ends)[0], max(ends)[0] + 1) if ends[0] else range(0)

    def note_erased(self, ids: Iterable[str], ts: float) -> None:
        self._db.executemany("INSERT OR IGNORE INTO erased VALUES (?, ?, ?)", [(self._number, id, ts) for id in ids])

    def is_erased(self, id: str | None) -> bool:
        return bool(self._db.execute("SELECT 1 FROM erased WHERE chat = ? AND id = ?", [self._number, id]).fetchone())

    def note_forgotten(self, user: str, ts: float) -> None:
        self._db.execute("REPLACE INTO forgotten VALUES (?, ?, ?)", [self._number, user, max(ts, self.forgot_at(user))])

    def forgot_at(self, user: str) -> float:
        """When this person last asked to be forgotten, or 0."""
        query = "SELECT coalesce(max(ts), 0) FROM forgotten WHERE chat = ? AND user = ?"
        return float(self._db.execute(query, [self._number, user]).fetchone()[0])

    def _last_place(self) -> int:
        query = "SELECT max(place) FROM messages WHERE place >= ? AND place < ?"
        return self._db.execute(query, [self.places.start, self.places.stop]).fetchone()[0] or self.places.start
