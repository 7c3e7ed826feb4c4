"""Tells whether one text may repeat another: it does if it has one of the other's distinctive words."""

import re

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each two characters count as a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{3,}}")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_DISTINCTIVE_LETTERS = 5


def words_in(text: str) -> set[str]:
    return {*_WORD.findall(text.casefold()), *_PAIR.findall(text)}


def distinctive_words(text: str) -> set[str]:
    """The long words and those with a digit. A text of short words has its longest ones."""
    words = words_in(text)
    enough = min(_DISTINCTIVE_LETTERS, max(map(len, words), default=0))
    return {word for word in words if len(word) >= enough or _PAIR.match(word) or any(map(str.isdigit, word))}
