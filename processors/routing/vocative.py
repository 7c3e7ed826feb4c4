"""Talk to someone against talk about them."""

import re

_OPENING = re.compile(r"(?:^|[,.!?\n，。！？])\W*(?:(?:hey|hi|hello|thanks|ok|эй|привет|спасибо)\W+)*$")
_ABOUT = re.compile(r"['’]s|\s+(?:is|was|has|said|опять|снова)\b(?! (?:it|this|there))|[又的]")


def is_vocative(before: str, after: str) -> bool:
    return bool(_OPENING.search(before)) and not _ABOUT.match(after)
