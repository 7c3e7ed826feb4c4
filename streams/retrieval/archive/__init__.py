"""Each chat's whole messages, searchable: a projection of the log, which can always be built again.

`tables` holds the rows, `projection` writes them from events, and `recall` reads what a question needs. `Archive` joins
the three. In a running deployment, `follower` keeps one for each partition up to date.
"""

from reticent.streams.retrieval.archive.archive import Archive, ArchiveReader
from reticent.streams.retrieval.archive.posts import Post, shown
from reticent.streams.retrieval.archive.projection import post_of
from reticent.streams.retrieval.archive.recall import Recalled

__all__ = ["Archive", "ArchiveReader", "Post", "Recalled", "post_of", "shown"]
