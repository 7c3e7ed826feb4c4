"""The group's own documents: a folder that is split into passages, kept current, and searched for each question."""

from reticent.streams.retrieval.knowledge.index import Match
from reticent.streams.retrieval.knowledge.knowledge import Knowledge, open_knowledge

__all__ = ["Knowledge", "Match", "open_knowledge"]
