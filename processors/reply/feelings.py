"""Spots a claim of real feelings. Denials, suppositions and quoted words are not claims."""

import re

from reticent.processors.languages import any_pattern
from reticent.processors.reply.code import without_code

_CLAIM = re.compile(rf"\b{any_pattern(lambda language: '|'.join(language.claims.feelings))}\b")
_QUOTED = re.compile(r'"[^"\n]{0,300}"|«[^«»\n]{0,300}»|“[^“”\n]{0,300}”|^>.*', re.MULTILINE)
# A denial or supposition just before the words: "I can't say that I have feelings".
_DISOWNED = re.compile(
    any_pattern(lambda language: language.claims.disowning)
    + r"\b(?: \w+){0,3}"
    + any_pattern(lambda language: language.claims.that)
    + "? $"
)
_DISOWNING_CHARS = 60


def claims_feelings(text: str) -> bool:
    words = _QUOTED.sub("…", without_code(text)).lower().replace("ё", "е").replace("’", "'")
    words = re.sub(r"[ \t]+", " ", re.sub(r"[*_]", "", words))
    return any(
        not _DISOWNED.search(words[max(0, claim.start() - _DISOWNING_CHARS) : claim.start()])
        for claim in _CLAIM.finditer(words)
    )
