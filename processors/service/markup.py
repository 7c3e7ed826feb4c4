"""Keeps people's words as text inside what the bot itself says."""

import re

_MARKUP = re.compile(r"[\\*_\[\]<>~|]")


def as_text(words: str) -> str:
    """A notice is Markdown. A person's words that hold any of its signs are set as code, which every platform shows."""
    words = " ".join(words.split())
    if "`" in words:
        return f"`` {re.sub('`+', '`', words)} ``"
    return f"`{words}`" if _MARKUP.search(words) else words
