"""An inverted index in a table of the caller's SQLite database, whose transactions it takes part in."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reticent.streams.retrieval.search.terms import Word, words_of

MAX_QUERY_WORDS = 64
ALL_IDS = range(2**63 - 1)
# To go through a word's ids backwards, FTS5 decodes a whole page of each segment. So pages are small, and segments few.
_OPTIONS = {"pgsz": 500, "automerge": 2}


class Hit(NamedTuple):
    id: int
    score: float  # BM25: the higher the better


class TextIndex:
    """The caller chooses the ids. To search a part of the texts alone, give that part a range of them."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        # The terms come ready, so the tokenizer only has to split at spaces.
        db.execute(f"""CREATE VIRTUAL TABLE IF NOT EXISTS {table} USING fts5(terms, tokenize="ascii tokenchars '@'")""")
        with db:
            db.executemany(f"INSERT INTO {table} ({table}, rank) VALUES (?, ?)", _OPTIONS.items())

    def put(self, texts: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Index each id under its terms, in place of any that it had. FTS5 is fastest with ascending ids."""
        rows = sorted((id, " ".join(terms)) for id, terms in texts)
        self._db.executemany(f"REPLACE INTO {self._table} (rowid, terms) VALUES (?, ?)", rows)

    def remove(self, ids: Iterable[int]) -> None:
        self._db.executemany(f"DELETE FROM {self._table} WHERE rowid = ?", [(id,) for id in sorted(ids)])

    def merge(self) -> None:
        """Rewrite the index. Until then, it still holds the terms of removed texts."""
        self._db.execute(f"INSERT INTO {self._table} ({self._table}) VALUES ('optimize')")

    def search(self, question: str, limit: int, within: range = ALL_IDS) -> list[Hit]:
        """The best texts with any of the question's words. Its cost grows with the number that have one."""
        words = list(dict.fromkeys(words_of(question)))[:MAX_QUERY_WORDS]
        if not words:
            return []
        rows = self._matching("rowid, -rank", " OR ".join(map(_any_stem, words)), within, "rank", limit)
        return [Hit(*row) for row in rows]

    def scores(self, word: Word) -> dict[int, float]:
        """The BM25 of one word in each text that has it. A word with several stems weighs no more than another."""
        rows = self._matching("rowid, -rank", _any_stem(word), ALL_IDS, "rowid", -1)
        return {id: score / len(word) for id, score in rows}

    def containing(self, words: Sequence[Word], limit: int, within: range = ALL_IDS) -> list[int]:
        """The highest ids of the texts with all of these words. Its cost is bounded by `limit`."""
        rows = self._matching("rowid", " AND ".join(map(_any_stem, words)), within, "rowid DESC", limit)
        return [id for (id,) in rows]

    def _matching(self, columns: str, expression: str, within: range, order: str, limit: int) -> sqlite3.Cursor:
        return self._db.execute(
            f"SELECT {columns} FROM {self._table}(?) WHERE rowid >= ? AND rowid < ? ORDER BY {order} LIMIT ?",
            [expression, within.start, within.stop, limit],
        )


def _any_stem(word: Word) -> str:
    """A stem has no quotation mark, so nothing that people write becomes FTS5's syntax."""
    return "(" + " OR ".join(f'"{stem}"' for stem in word) + ")"
