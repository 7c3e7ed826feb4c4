"""Messages a CPU second that the meaning model reads, beside the plainest model of its kind.

    python -m benchmarks.text_models [DATA_FOLDER]

With the training data it reads real IRC messages; without it, the speed benchmark's generated ones.
"""

import sys
import time
import timeit
from pathlib import Path

import numpy as np

from benchmarks.speed.load import messages
from reticent.streams.settings.models import load_models
from training.meaning.public import read_irc

TARGET = 0.5
MESSAGES = {1000: 10_000, 1: 2000}  # by batch size
ROUNDS = 9


class Baseline:
    """Six logistic heads on hashed character 2- to 4-grams. The weights are random, since speed ignores them."""

    def __init__(self):
        self._weights = np.random.default_rng(0).standard_normal((2**18, 6), dtype=np.float32)

    def read(self, texts):
        padded = [f" {text.lower()}   " for text in texts]
        sizes = np.array([len(text) for text in padded])
        codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32)
        hashes, total = codes[:-3], 0
        for width in (2, 3, 4):
            hashes = (hashes + codes[width - 1 :][: len(hashes)]) * np.uint32(0x9E3779B1)
            total = total + self._weights.take(hashes >> 14, axis=0)
        logits = np.add.reduceat(total, sizes.cumsum() - sizes) / np.sqrt(sizes)[:, None]
        return (1 / (1 + np.exp(-logits))).tolist()


def rate(model, batches):
    seconds = timeit.timeit(lambda: [model.read(batch) for batch in batches], number=1, timer=time.process_time)
    return sum(map(len, batches)) / seconds


def main():
    texts = read_irc(Path(sys.argv[1]), "dev") if sys.argv[1:] else [each.text for each in messages(MESSAGES[1000])]
    models = (load_models().meaning, Baseline())
    print(f"{sum(map(len, texts)) / len(texts):.0f} characters a message; the best of {ROUNDS} alternating rounds")
    for size, count in MESSAGES.items():
        batches = [texts[start : start + size] for start in range(0, min(count, len(texts)), size)]
        ours, baseline = np.max([[rate(model, batches) for model in models] for _ in range(ROUNDS)], axis=0)
        ratio = f"ratio {ours / baseline:.2f} (target {TARGET})"
        print(f"batches of {size}: {ours:,.0f} a second, baseline {baseline:,.0f}, {ratio}")


if __name__ == "__main__":
    main()
