"""Puts people's words into a prompt so that they stay text, and within a number of tokens."""

import json
import re

from reticent.processors.context.wording import CUT

# Line breaks that JSON leaves alone, and the first character of a chat template's control token: some servers
# parse such a token even inside a message.
_ACTIVE = re.compile(
    r"\x85|\u2028|\u2029|<(?=[|｜]|/?(?:s|[be]os|SYS|think|tool_\w+|\w+_of_\w+)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_PLAIN = re.compile(r"[\w@¿¡][\w @,.?!'’/()+%—，。？！、-]*")


def quote(text: str) -> str:
    """A JSON string on one line, so no text can close its quotes or begin a line of the prompt."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", _as_json(text))


def quote_unless_plain(text: str) -> str:
    """One ordinary sentence needs no quotes. Anything that could pass for a label, tag or heading gets them."""
    return text if _PLAIN.fullmatch(text) else quote(text)


def estimate_tokens(text: str) -> int:
    """By bytes, which charges Cyrillic and Chinese more than English, as tokenizers do."""
    return len(text.encode(errors="replace")) // 4 + 1


def tokens_of(text: str) -> int:
    """What the text costs once it is quoted."""
    return estimate_tokens(quote(text))


def cut(text: str, tokens: int, least_chars: int = 0) -> str:
    """The whole text if it fits; else its start and its end, with a mark between them."""
    shown, kept = text, len(text)
    while kept > least_chars:
        cost = len(shown) // 4 if len(shown) > 8 * tokens + 8 else tokens_of(shown)  # a huge text is not measured
        if cost <= tokens:
            break
        kept = max(least_chars, min(kept - 1, kept * tokens // cost))
        mark = CUT.format(characters=len(text) - kept)
        shown = text[: kept - kept // 2] + mark + text[len(text) - kept // 2 :]
    return text if kept == least_chars and len(shown) >= len(text) else shown
