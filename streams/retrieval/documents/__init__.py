"""Reads the text of a file or a web page, within limits of size, pages, memory and time."""

from reticent.streams.retrieval.documents.formats import Text, Unreadable, format_of
from reticent.streams.retrieval.documents.reader import MAX_BYTES, DocumentReader

__all__ = ["MAX_BYTES", "DocumentReader", "Text", "Unreadable", "format_of"]
