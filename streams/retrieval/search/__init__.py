"""Full-text search with stemming, on SQLite's FTS5."""

from reticent.streams.retrieval.search.index import Hit, TextIndex
from reticent.streams.retrieval.search.terms import Word, terms_of, words_of

__all__ = ["Hit", "TextIndex", "Word", "terms_of", "words_of"]
