"""A multilingual sentence encoder, run with numpy. It knows which words mean the same, within a language and across."""

import sqlite3
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy.special import softmax
from sentencepiece import SentencePieceProcessor

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CACHE = Path.home() / f".cache/reticent-training/{REVISION}.sqlite"
LAYERS, ATTENTION_HEADS, WIDTH = 12, 12, 384
START, END, UNKNOWN = 0, 2, 3  # the encoder numbers every other piece one above the tokenizer
BATCH_TOKENS = 512
SAVE_EVERY = 4000


class Teacher:
    def __init__(self) -> None:
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        self._tokenizer = SentencePieceProcessor(_download("sentencepiece.bpe.model"))
        self._weights = load_file(_download("model.safetensors"))

    def pieces(self) -> list[str]:
        """Return its vocabulary, the commonest first. A piece that starts a word has a leading `▁`."""
        return self._tokenizer.id_to_piece(list(range(len(self._tokenizer))))

    def embed(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each text. Thousands take minutes, so each is computed once and kept on disk."""
        with closing(sqlite3.connect(CACHE)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
            known = dict(cache.execute("SELECT text, vector FROM vectors"))
            missing = sorted(set(texts) - known.keys())
            for start in range(0, len(missing), SAVE_EVERY):
                part = missing[start : start + SAVE_EVERY]
                found = dict(zip(part, map(bytes, self._embed(part)), strict=True))
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", found.items())
                known |= found
        return np.array([np.frombuffer(known[text], np.float16) for text in texts], np.float32)

    def _embed(self, texts: list[str]) -> np.ndarray:
        tokens = [[START, *(n + 1 if n else UNKNOWN for n in self._tokenizer.encode(text)), END] for text in texts]
        vectors = np.zeros((len(texts), WIDTH), np.float16)
        # Texts of one length need no padding.
        for length, group in groupby(sorted(range(len(texts)), key=lambda n: len(tokens[n])), lambda n: len(tokens[n])):
            lines = list(group)
            for batch in np.array_split(lines, -(-len(lines) * length // BATCH_TOKENS)):
                vectors[batch] = self._encode(np.array([tokens[line] for line in batch])).mean(axis=1)
        return vectors

    def _encode(self, tokens: np.ndarray) -> np.ndarray:
        word, position, segment = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        x = self._normalise("embeddings", word[tokens] + position[: tokens.shape[1]] + segment[0])
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(f"{layer}.attention.self", x))
            x = self._normalise(f"{layer}.attention.output", x + attended)
            wide = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._normalise(f"{layer}.output", x + self._linear(f"{layer}.output.dense", wide))
        return x

    def _attend(self, name: str, x: np.ndarray) -> np.ndarray:
        query, key, value = (
            self._linear(f"{name}.{part}", x).reshape(*x.shape[:2], ATTENTION_HEADS, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5, axis=-1)
        return (shares @ value).swapaxes(1, 2).reshape(x.shape)

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        flat = x.reshape(-1, x.shape[-1]) @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return flat.reshape(*x.shape[:2], -1)

    def _normalise(self, name: str, x: np.ndarray) -> np.ndarray:
        standard = (x - x.mean(axis=-1, keepdims=True)) / x.std(axis=-1, keepdims=True)
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: np.ndarray) -> np.ndarray:
    return x / 2 * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _download(name: str) -> str:
    return hf_hub_download(REPOSITORY, name, revision=REVISION)
