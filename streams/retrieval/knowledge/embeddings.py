"""Embeddings from any OpenAI-compatible server."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.meter import Meter
from reticent.streams.llm.server import KEY_VARIABLE, LlmServer
from reticent.streams.retrieval.knowledge.index import Vectors

EMBEDDING_KEY_VARIABLE = "RETICENT_EMBEDDING_API_KEY"
BATCH = 16


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]


class Embedder:
    def __init__(self, deployment: Deployment) -> None:
        """The LLM's key and headers go to the LLM's own server alone."""
        url, self._model = deployment.knowledge.embedding_url, deployment.knowledge.embedding_model
        if not (url or deployment.llm.base_url):
            raise BadSettings("knowledge.embedding_model needs knowledge.embedding_url or llm.base_url")
        settings = replace(Llm(base_url=url) if url else deployment.llm, model=self._model)
        try:
            self._server = LlmServer(settings, EMBEDDING_KEY_VARIABLE if url else KEY_VARIABLE)
        except BadSettings as error:
            raise BadSettings(str(error).replace("llm.base_url", "knowledge.embedding_url") if url else error) from None

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Of up to `BATCH` texts. Raises `LlmFailed`."""

        def read(body: bytes) -> Vectors:
            rows = sorted(msgspec.json.decode(body, type=_Embeddings).data, key=lambda row: row.index)
            vectors = np.array([row.embedding for row in rows], np.float32)
            if len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError("not one vector for each text")
            return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)

        fields = {"model": self._model, "input": list(texts), "encoding_format": "float"}
        return await self._server.call("embeddings", fields, read, Meter())

    async def close(self) -> None:
        await self._server.close()
