"""Finds the bot's names and handle in a message, and tells a call from a passing reference."""

import re
from functools import partial
from itertools import islice

from msgspec import Struct

from reticent.processors.routing.addressee import ORNAMENTS, resembles
from reticent.processors.routing.vocative import Role, has_surname, is_spoken_of, role
from reticent.processors.routing.words import composed
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot

MAX_OCCURRENCES = 64  # judged in one message, so that a wall of names stays cheap
CONTEXT_CHARS = 120

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a name runs straight into its neighbours or its particle.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_COMMAND = re.compile(r"\s*(/\w+)@(\w+)", re.ASCII)
_VERBATIM = re.compile(r"```.*?(?:```|\Z)|``.+?``|`[^`\n]+`|(?:://|\bwww\.)[!-~\u0400-\u04ff]+|^> [^\n]*", re.S | re.M)
# What makes a name part of a longer word, an address, a path or a tag. The first takes in the name's first character.
_JOINED_BEFORE = re.compile(r"\w[\w@]\Z|(?:\w[-@+]|[a-z0-9]\.|[/\\#$=])[^@]\Z|(?:\.[a-z]+/|=)@\Z")
_JOINED_AFTER = re.compile(
    r"(?<=\w)\w|[-+@/\\=]\w|\.[a-z0-9]+(?![a-z0-9]| \w)|\.(?:com|org|net|io|ru|cn|py|txt|log|json|sh)\b"
)
_SEPARATORS = " \t\n,:;，：、"
_CALLS = {Role.HANDLE: Reason.MENTION, Role.CALL: Reason.NAMED}

Spans = tuple[tuple[int, int], ...]


class Call(Struct, frozen=True, gc=False):
    """How a message's words refer to the bot."""

    text: str  # without the name or handle where that is a call
    reason: Reason | None = None  # MENTION, NAMED, ABOUT_BOT or OTHER_BOT
    unclear: bool = False  # ABOUT_BOT for want of better: the name ends a clause that could do without it


def fold_case(text: str) -> str:
    return text.casefold().replace("ё", "е")


def _pattern(name: str) -> str:
    return r"\s+".join(re.sub("[еЕёЁ]", "[её]", re.escape(word)) for word in name.split())


class Names:
    def __init__(self, bot: Bot) -> None:
        self._handle = bot.username.removeprefix("@").lower()
        names = {composed(name).strip().removeprefix("@") for name in (*bot.names, bot.username)} - {""}
        # The longest comes first, so that «Маша» is not read as «Маш» and a tail.
        ordered = sorted(names, key=lambda name: (-len(name), name))
        self._find = re.compile(f"[@＠]?(?:{'|'.join(map(_pattern, ordered))})", re.I).finditer
        words = {fold_case(name.split()[0]) for name in names}
        self._clues = tuple(sorted(w for w in words if not any(other in w for other in words - {w})))
        self._lowered = [composed(name).lower() for name in bot.names if name]
        # These two are rough and quick, for lower-case text.
        self.search = re.compile("|".join(re.escape(name.lower()) for name in ordered) or "(?!)").search
        cuts = {name.lstrip(ORNAMENTS)[:size] for name in self._lowered for size in range(3, len(name))}
        self.short_forms = frozenset(filter(self.resemble, cuts))

    def resemble(self, word: str) -> bool:
        return any(map(partial(resembles, word), self._lowered))

    def spot(self, message: Message) -> Call:
        text = message.text
        if "@" in text and (command := _COMMAND.match(text)):
            ours = command[2].lower() == self._handle
            return Call(command[1] + text[command.end() :], Reason.MENTION) if ours else Call(text, Reason.OTHER_BOT)
        folded = text.lower() if text.isascii() else fold_case(composed(text))
        for clue in self._clues:
            if clue in folded:
                return self._plain_call(message, folded) or self._judge(message)
        return Call(text)

    def _plain_call(self, message: Message, folded: str) -> Call | None:
        """A short cut for the commonest call: the name, a comma, and no further name or aside."""
        name, comma, rest = folded.partition(", ")
        if not comma or name not in self._lowered or message.verbatim or not message.text.isascii():
            return None
        is_plain = not (self.search(rest) or is_spoken_of(comma + rest))
        return Call(_without(message.text, 0, len(name)), Reason.NAMED) if is_plain else None

    def _judge(self, message: Message) -> Call:
        text = left = composed(message.text)
        verbatim = message.verbatim
        if len(text) != len(message.text):
            verbatim = tuple((len(composed(message.text[:a])), len(composed(message.text[:b]))) for a, b in verbatim)
        highest = None
        for start, end in reversed(self._occurrences(text, verbatim)):
            before, after = text[max(start - CONTEXT_CHARS, 0) : start], text[end : end + CONTEXT_CHARS]
            if text[start] in "@＠":
                found = Role.HANDLE
            elif has_surname(after):
                continue
            else:
                found = role(fold_case(before), fold_case(after))
            if found in _CALLS:
                left = _without(left, start, end)
            highest = found if highest is None else max(highest, found)
        if highest is None:
            return Call(message.text)
        return Call(left, _CALLS.get(highest, Reason.ABOUT_BOT), highest is Role.UNCLEAR)

    def _occurrences(self, text: str, verbatim: Spans) -> list[tuple[int, int]]:
        """Where a name stands as a word of its own, in the author's own prose."""
        spaced = text if text.isascii() else _UNSPACED.sub(" ", text)
        spans = []
        for found in islice(self._find(text), MAX_OCCURRENCES):
            start, end = found.span()
            joined = start and _JOINED_BEFORE.search(spaced, max(start - 12, 0), start + 1)
            if not (joined or _JOINED_AFTER.match(spaced, end)):
                spans.append((start, end))
        if spans and spans[-1][0]:  # markup cannot enclose the very first word
            verbatim += tuple(found.span() for found in _VERBATIM.finditer(text))
        return [span for span in spans if not _overlaps(span, verbatim)] if verbatim else spans


def _overlaps(span: tuple[int, int], others: Spans) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _without(text: str, start: int, end: int) -> str:
    """The text with a call, and the punctuation that set it off, cut out."""
    before, after = text[:start].rstrip(_SEPARATORS), text[end:].lstrip(_SEPARATORS)
    if not before:
        return after.lstrip("!！ ") or after
    return before + (" " if after[:1].isalnum() or after[:1] in ("`", "@") else "") + after
