"""Which folder serves which chat, and the search that gathering calls."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.retrieval.knowledge.embeddings import Embedder
from reticent.streams.retrieval.knowledge.folder import Folder
from reticent.streams.retrieval.knowledge.index import Match, Vectors
from reticent.streams.tasks import stop

POLL_SECONDS = 2
RETRY_SECONDS = 60  # after the embedding server has failed
EMBED_SECONDS = 5  # a question waits this long for its vector
QUESTION_CHARS = 2000

logger = logging.getLogger(__name__)


class Knowledge:
    def __init__(self, deployment: Deployment) -> None:
        self._settings = settings = deployment.knowledge
        paths = dict.fromkeys(filter(None, (settings.path, *settings.chats.values())))
        if missing := [path for path in paths if not Path(path).is_dir()]:
            raise BadSettings(f"knowledge.path: {missing[0]} is not a folder")
        self.folders = {path: Folder(Path(path)) for path in paths}
        self.embedder = Embedder(deployment) if settings.embedding_model and paths else None

    def folder_of(self, chat: str) -> Folder | None:
        return self.folders.get(self._settings.chats.get(chat, self._settings.path))

    async def search(self, chat: str, question: str, *, by_meaning: bool = True) -> list[Match]:
        if not (folder := self.folder_of(chat)):
            return []
        index, question = folder.index, question[:QUESTION_CHARS]
        vector = await self._vector(question) if by_meaning and index.vectors is not None and question.strip() else None
        return index.search(question, self._settings.passages, vector)

    async def refresh(self) -> None:
        for folder in self.folders.values():
            await folder.refresh()

    async def embed(self) -> None:
        """Raises `LlmFailed`."""
        for folder in self.folders.values():
            if self.embedder:
                await folder.embed(self.embedder)

    async def follow_files(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.refresh()

    async def keep_embedded(self) -> None:
        while self.embedder:
            try:
                await self.embed()
                await asyncio.sleep(POLL_SECONDS)
            except LlmFailed as failure:
                logger.warning("Documents are searched by their words alone: embedding failed (%s)", failure.reason)
                await asyncio.sleep(RETRY_SECONDS)

    async def _vector(self, question: str) -> Vectors | None:
        if not self.embedder:
            return None
        try:
            vectors = await asyncio.wait_for(self.embedder.embed([question]), EMBED_SECONDS)
        except (LlmFailed, TimeoutError):
            logger.warning("A question is searched by its words alone: the embedding server did not answer")
            return None
        return vectors.ravel()


@asynccontextmanager
async def open_knowledge(deployment: Deployment, *, follow: bool = True) -> AsyncIterator[Knowledge]:
    """The documents are indexed on entry. With `follow`, they are embedded and kept current in the background."""
    async with AsyncExitStack() as resources:
        knowledge = Knowledge(deployment)
        if knowledge.embedder:
            resources.push_async_callback(knowledge.embedder.close)
        await knowledge.refresh()
        for job in (knowledge.follow_files, knowledge.keep_embedded) if follow and knowledge.folders else ():
            resources.push_async_callback(stop, asyncio.create_task(job()))
        yield knowledge
