"""The table that folds characters. It ships with the weights, so reading ignores Python's Unicode version."""

import unicodedata

import numpy as np
from opencc import OpenCC

from reticent.processors.meaning.ngrams import ALPHABET_SIZE, BOUNDARY, IGNORED, SPACE, Codes

OTHER_SCRIPT = 2
IDEOGRAPHS = 0x1000  # punctuation lies between the boundary and this
SAME = dict(zip("ё。、“”«»—–¿؟", 'е.,""""--??', strict=True))
APOSTROPHES = "'’ʼ"
HAN = range(0x4E00, 0xA000)
SKIN_TONES = range(0x1F3FB, 0x1F400)


def build_alphabet() -> Codes:
    simplify = OpenCC("t2s").convert
    characters = (simplify(chr(point)) if point in HAN else chr(point) for point in range(1, ALPHABET_SIZE))
    codes = [BOUNDARY, *map(_code, characters)]
    return np.array(codes, dtype="<u2")


def _code(character: str) -> int | Codes:
    character = unicodedata.normalize("NFKC", character).lower()[0] if character != "…" else character
    character = SAME.get(character, character)
    point, category = ord(character), unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return SPACE
    if category in ("Mn", "Me", "Cf") or character in APOSTROPHES or point in SKIN_TONES:
        return IGNORED
    if category == "Nd":
        return ord(character) if character.isascii() else ord("0")
    if category[0] in "LM":
        script = unicodedata.name(character, "").partition(" ")[0]
        if script == "CJK":
            return IDEOGRAPHS + point % (2**16 - IDEOGRAPHS)
        return point if script in ("LATIN", "CYRILLIC") and point < BOUNDARY else OTHER_SCRIPT
    if category[0] == "P" or character.isascii():
        return BOUNDARY + 1 + point % (IDEOGRAPHS - int(BOUNDARY) - 1)
    return IDEOGRAPHS + point % (2**16 - IDEOGRAPHS)
