"""Puts people's words into a prompt so that they stay text."""

import json
import re
from collections.abc import Iterable

from reticent.schemas.state import Line

# Line breaks that JSON leaves alone, and the first character of a chat template's control token: some servers
# parse such a token even inside a message.
_ACTIVE = re.compile(
    r"[\x85\u2028\u2029]|<(?=[|｜]|/?(?:s|[be]os|SYS|think|tool_call|\w+_of_\w+)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_PLAIN = re.compile(r"[\w@¿¡][\w @,.?!'’/()+%—，。？！、-]*")


def quote(text: str) -> str:
    """A JSON string on one line, so no text can close its quotes or begin a line of the prompt."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def quote_unless_plain(text: str) -> str:
    """One ordinary sentence needs no quotes. Anything that could pass for a label, tag or heading gets them."""
    return text if _PLAIN.fullmatch(text) else quote(text)


def estimate_tokens(text: str) -> int:
    """By bytes, which charges Cyrillic and Chinese more than English, as tokenizers do."""
    return len(text.encode(errors="replace")) // 4 + 1


class Speakers:
    """Labels lines by user id: people who share a display name get a number, and only the bot is an unquoted You."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._labels: dict[str, str] = {}
        names: list[str] = []
        for line in lines:
            if not line.own and line.author not in self._labels:
                name = line.name or "someone"
                names.append(name)
                self._labels[line.author] = quote(name) + (f" #{names.count(name)}" if names.count(name) > 1 else "")

    def label(self, line: Line) -> str:
        return self._labels[line.author] + (" (with an image)" if line.image else "")

    def render(self, line: Line) -> str:
        if not line.own:
            return f"{self.label(line)}: {quote(line.text)}"
        partner = f" (to {self._labels[line.author]})" if line.author in self._labels else ""
        return f"You{partner}: {quote(line.text) if line.text else '(an answer whose text is not known)'}"
