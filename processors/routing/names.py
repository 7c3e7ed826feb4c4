"""Finds the bot's names and handle in a message, and tells a call from a passing reference."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from reticent.processors.routing.vocative import Role, role
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot

MAX_OCCURRENCES = 16  # judged in one message, so that a wall of names costs no more than a sentence
CONTEXT_CHARS = 120

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a name runs straight into its neighbours or its particle.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{UNSPACED}]"
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_COMMAND = re.compile(r"\s*(/\w+)@(\w+)", re.ASCII)
_VERBATIM = re.compile(r"```.*?(?:```|\Z)|``.+?``|`[^`\n]+`|(?:://|\bwww\.)[!-~\u0400-\u04ff]+|^> [^\n]*", re.S | re.M)
# A neighbour that makes the name part of an address, a path, a tag or a compound word.
_JOINED_BEFORE = re.compile(rf"(?:{_LETTER}[-@+]|[a-z0-9]\.|[/\\#$=])[^@]\Z|(?:\.[a-z]+/|=)@\Z")
_JOINED_AFTER = re.compile(rf"[-+@/\\=]{_LETTER}|\.[a-z0-9]+(?![a-z0-9]| \w)|\.(?:com|org|net|io|ru|cn|py|txt)\b")
_SEPARATORS = " \t\n,:;，：、"
_REASONS = {Role.HANDLE: Reason.MENTION, Role.CALL: Reason.NAMED}


class Call(Struct, frozen=True, gc=False):
    """How a message's words refer to the bot."""

    text: str  # without the name or handle where that is a call
    reason: Reason | None = None  # MENTION, NAMED, ABOUT_BOT or OTHER_BOT
    unclear: bool = False  # ABOUT_BOT for want of better: the name ends a clause that could do without it


def fold_case(text: str) -> str:
    return text.casefold().replace("ё", "е")


def _pattern(name: str) -> str:
    body = r"\s+".join(re.sub("[её]", "[её]", re.escape(word), flags=re.I) for word in name.split())
    left = "" if _IS_UNSPACED(name[0]) else f"(?-i:(?<!{_LETTER}))"
    right = "" if _IS_UNSPACED(name[-1]) else f"(?-i:(?!{_LETTER}))"
    return f"{left}@?{body}{right}"


class Names:
    def __init__(self, bot: Bot) -> None:
        self._handle = bot.username.removeprefix("@").lower()
        names = {name.strip().removeprefix("@") for name in (*bot.names, bot.username)} - {""}
        # The longest comes first, so that «Маша» is not read as «Маш» and a tail.
        ordered = sorted(names, key=lambda name: (-len(name), name))
        self._find = re.compile("|".join(map(_pattern, ordered)), re.I).finditer
        words = {fold_case(name.split()[0]) for name in names}
        self._clues = tuple(sorted(w for w in words if not any(other in w for other in words - {w})))

    def spot(self, message: Message) -> Call:
        text = message.text
        if "@" in text and (command := _COMMAND.match(text)):
            ours = command[2].lower() == self._handle
            return Call(command[1] + text[command.end() :], Reason.MENTION) if ours else Call(text, Reason.OTHER_BOT)
        folded = text.lower() if text.isascii() else fold_case(text)
        for clue in self._clues:
            if clue in folded:
                return self._judge(message)
        return Call(text)

    def _judge(self, message: Message) -> Call:
        text = message.text
        roles, calls = set(), []
        for start, end in self._occurrences(message):
            before, after = text[max(start - CONTEXT_CHARS, 0) : start], text[end : end + CONTEXT_CHARS]
            found = Role.HANDLE if text[start] == "@" else role(fold_case(before), fold_case(after))
            roles.add(found)
            if found >= Role.CALL:
                calls.append((start, end))
        if not roles:
            return Call(text)
        for start, end in reversed(calls):
            text = _without(text, start, end)
        return Call(text, _REASONS.get(max(roles), Reason.ABOUT_BOT), max(roles) is Role.UNCLEAR)

    def _occurrences(self, message: Message) -> Iterator[tuple[int, int]]:
        text = message.text
        verbatim = [*message.verbatim, *(found.span() for found in _VERBATIM.finditer(text))]
        for found in islice(self._find(text), MAX_OCCURRENCES):
            start, end = found.span()
            joined = _JOINED_BEFORE.search(text, max(start - 12, 0), start + 1) or _JOINED_AFTER.match(text, end)
            if not joined and not any(left < end and start < right for left, right in verbatim):
                yield start, end


def _without(text: str, start: int, end: int) -> str:
    """The text with a call, and the punctuation that set it off, cut out."""
    before, after = text[:start].rstrip(_SEPARATORS), text[end:].lstrip(_SEPARATORS)
    if not before:
        return after.lstrip("!！ ") or after
    return before + (" " if after[:1].isalnum() or after[:1] in ("`", "@") else "") + after
