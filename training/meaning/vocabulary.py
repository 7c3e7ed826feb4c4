"""The common words of a language, from the `wordfreq` tables."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from random import Random

import wordfreq

WORD = re.compile("[a-z]{2,}|[а-яё]{2,}|[\u4e00-\u9fff]")  # of the public data
SIZE = 12_000
BORROWED = 5  # a word that is this many times commoner in another language belongs to that one
UNSPACED = ("zh", "ja")


@cache
def common_words(language: str) -> dict[str, float]:
    """Return each word with its share of running text, the commonest first."""
    shares = wordfreq.get_frequency_dict(language, "small")
    # Text from the web is mixed with English, and Ukrainian text with Russian.
    lenders = [wordfreq.get_frequency_dict(lender, "small") for lender in ("en", "ru")]
    return {
        word: shares[word]
        for word in wordfreq.top_n_list(language, SIZE, "small")
        if word.isalpha() and all(lender.get(word, 0) < BORROWED * shares[word] for lender in lenders)
    }


def random_sentences(language: str, count: int, rng: Random) -> Iterator[str]:
    """Yield runs of words that mean nothing, but are spelt like the language."""
    words, space = list(common_words(language)), "" if language in UNSPACED else " "
    totals = list(accumulate(share**0.8 for share in common_words(language).values()))
    for _ in range(count):
        sentence = space.join(rng.choices(words, cum_weights=totals, k=rng.randint(1, 8)))
        yield sentence + rng.choice(["", "", "", ".", "?", "!"])
