"""One folder of documents, whose index follows its files."""

import asyncio
import logging
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from reticent.streams.retrieval.documents import MAX_BYTES, DocumentReader, Unreadable
from reticent.streams.retrieval.documents.formats import Format
from reticent.streams.retrieval.knowledge.embeddings import BATCH, Embedder
from reticent.streams.retrieval.knowledge.index import Index, Vectors, without_contents
from reticent.streams.retrieval.knowledge.passages import Passage, passages_of
from reticent.streams.tasks import results

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".html", ".htm"), "html"),
    ".pdf": "pdf",
}
MAX_FILES = 10_000
MAX_PASSAGES = 50_000
MAX_PAGES = 2000
READ_SECONDS = 120

logger = logging.getLogger(__name__)
Version = tuple[int, int]  # a file's size and its time of change


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.index = path, Index([])
        self.skipped: dict[str, str] = {}  # why, by file
        self._reader = DocumentReader(max_pages=MAX_PAGES, seconds=READ_SECONDS)
        self._reading = asyncio.Semaphore(4)  # bounds how many files are in memory
        self._versions: dict[str, Version] = {}
        self._passages: dict[str, list[Passage]] = {}
        self._vectors: dict[str, Vectors] = {}  # by text, so that only changed passages are embedded again

    async def refresh(self) -> None:
        """Read the files that have changed, and index anew if any has."""
        versions = await asyncio.to_thread(_scan, self.path)
        if versions == self._versions:
            return
        changed = [name for name, version in versions.items() if self._versions.get(name) != version]
        self.skipped = {name: why for name, why in self.skipped.items() if name in versions and name not in changed}
        read = self._passages | dict(zip(changed, await results(map(self._read, changed)), strict=True))
        self._passages, self._versions = {name: read[name] for name in versions}, versions
        passages = [passage for each in self._passages.values() for passage in each]
        if len(passages) > MAX_PASSAGES or len(versions) == MAX_FILES:
            logger.warning("Only %s files and %s passages of %s are used", MAX_FILES, MAX_PASSAGES, self.path)
        self.index = await asyncio.to_thread(lambda: Index(without_contents(passages[:MAX_PASSAGES])))

    async def embed(self, embedder: Embedder) -> None:
        """Give the index its vectors. After `LlmFailed`, the next call goes on where this one stopped."""
        index = self.index
        if index.vectors is not None or not index.passages:
            return
        texts = [f"{passage.heading}\n{passage.text}" for passage in index.passages]
        self._vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        missing = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            self._vectors |= zip(batch, await embedder.embed(batch), strict=True)
        if len({len(vector) for vector in self._vectors.values()}) > 1:  # the server now has another model
            self._vectors = {}
        else:
            index.vectors = np.stack([self._vectors[text] for text in texts])

    async def _read(self, name: str) -> list[Passage]:
        path = self.path / name
        try:
            async with self._reading:
                with path.open("rb") as file:
                    data = await asyncio.to_thread(file.read, MAX_BYTES + 1)
                text, omission = await self._reader.read(data, FORMATS[path.suffix.lower()])
        except (Unreadable, OSError) as error:
            self.skipped[name] = (error.strerror or "") if isinstance(error, OSError) else str(error)
            logger.warning("The document %s is skipped: %s", path, self.skipped[name])
            return []
        if omission:
            logger.warning("Of the document %s, %s are used", path, omission)
        return await asyncio.to_thread(passages_of, os.fsencode(name).decode(errors="replace"), text)


def _scan(root: Path) -> dict[str, Version]:
    """Hidden files and folders, such as `.git`, are left out."""
    versions: dict[str, Version] = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if len(versions) == MAX_FILES:
                return versions
            with suppress(OSError):  # it was removed meanwhile
                if path.suffix.lower() in FORMATS and path.is_file():
                    status = path.stat()
                    versions[path.relative_to(root).as_posix()] = (status.st_size, status.st_mtime_ns)
    return versions
