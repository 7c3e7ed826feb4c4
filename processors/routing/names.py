"""Finds the bot's names and handle in a message, and tells a call from a passing reference."""

import re
from functools import partial
from itertools import islice

from msgspec import Struct

from reticent.processors.languages import all_words
from reticent.processors.routing.addressee import ORNAMENTS, resembles
from reticent.processors.routing.kinds import NAME_SLOT, KindModel, Kinds, excerpt
from reticent.processors.routing.spellings import inflections, misspellings, undecorated
from reticent.processors.routing.vocative import Role, fold_case, is_spoken_of, role
from reticent.processors.routing.words import composed, plain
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
_BOT_WORDS = all_words(lambda language: language.grammar.bot_words)
# Logits that a name is a call, in eighths: from the first it is one, and below the second it is none.
_SURE, _DOUBTFUL = 4, -24
_SURE_OF_A_SLIP, _SURE_OF_A_BOT_WORD = 16, 28  # the same for a word that is only like a name
_MAX_GUESSES = 4
_UNREAD = Kinds()

Spans = tuple[tuple[int, int], ...]


class Call(Struct, frozen=True, gc=False):
    """How a message's words refer to the bot."""

    text: str  # without the name or handle where that is a call
    reason: Reason | None = None  # MENTION, NAMED, ABOUT_BOT or OTHER_BOT
    unclear: bool = False  # ABOUT_BOT for want of better, so the conversation has to tell
    guessed: str = ""  # NAMED by this word, which is not quite a name of the bot: "jonny", "bot"
    slotted: str = ""  # the text around that word, with a slot in its place


def _pattern(name: str) -> str:
    return r"\s+".join(re.sub("[еЕёЁ]", "[её]", re.escape(word)) for word in name.split())


class Names:
    def __init__(self, bot: Bot, kinds: KindModel) -> None:
        self._kinds, self._language = kinds, bot.language
        self._handle = bot.username.removeprefix("@").lower()
        names = {composed(name).strip().removeprefix("@") for name in (*bot.names, bot.username)} - {""}
        # The longest comes first, so that «Маша» is not read as «Маш» and a tail.
        ordered = sorted(names, key=lambda name: (-len(name), name))
        self._names = re.compile(f"[@＠]?(?:{'|'.join(map(_pattern, ordered)) or '(?!)'})", re.I)
        words = {fold_case(name.split()[0]) for name in names}
        self._clues = tuple(sorted(w for w in words if not any(other in w for other in words - {w})))
        self._lowered = [composed(name).lower() for name in bot.names if name]
        # These two are rough and quick, for plain text.
        self.search = re.compile("|".join(re.escape(plain(name)) for name in ordered) or "(?!)").search
        cuts = {name.lstrip(ORNAMENTS)[:size] for name in self._lowered for size in range(3, len(name))}
        self.short_forms = frozenset(filter(self.resemble, cuts))

        cores = {fold_case(undecorated(name)) for name in names} - {""}
        self._forms = {*cores, *_BOT_WORDS, *(form for core in cores for form in inflections(core))}
        self._cores = cores | _BOT_WORDS
        stems = [*map(re.escape, self._forms), *(pattern for core in cores for pattern in misspellings(core))]
        self._nearly = re.compile(f"(?:{'|'.join(sorted(stems))})(?![a-zß-ÿа-яєії])")

    def resemble(self, word: str) -> bool:
        return any(map(partial(resembles, word), self._lowered))

    def kinds_of(self, text: str, call: Call | None = None) -> Kinds:
        """What kind of line the text is, read with a slot in place of the bot's name."""
        if not text:
            return _UNREAD
        return self._kinds.score((call and call.slotted) or self._names.sub(NAME_SLOT, excerpt(text)))

    def spot(self, message: Message) -> Call:
        text = message.text
        if "@" in text and (command := _COMMAND.match(text)):
            ours = command[2].lower() == self._handle
            return Call(command[1] + text[command.end() :], Reason.MENTION) if ours else Call(text, Reason.OTHER_BOT)
        folded = text.lower() if text.isascii() else fold_case(composed(text))
        for clue in self._clues:
            if clue in folded:
                call = self._plain_call(message, folded) or self._judge(message)
                if call.reason:
                    return call
                break
        return self._guess(message, folded) if self._nearly.search(folded) else Call(text)

    def _plain_call(self, message: Message, folded: str) -> Call | None:
        """A short cut for the commonest call: the name, a comma, and no further name or aside."""
        name, comma, rest = folded.partition(", ")
        if not comma or name not in self._lowered or message.verbatim or not message.text.isascii():
            return None
        is_plain = not (self.search(rest) or is_spoken_of(comma + rest))
        return Call(_without(message.text, 0, len(name)), Reason.NAMED) if is_plain else None

    def _judge(self, message: Message) -> Call:
        text = left = composed(message.text)
        reasons, unclear = set(), False
        for start, end in reversed(_occurrences(self._names, text, message)):
            found = Role.CALL if text[start] in "@＠" else self._role(text, start, end)
            odds = found + (0 if abs(found) == Role.CALL else self._kinds.score(_slotted(text, start, end)).calls)
            if odds >= _SURE:
                reasons.add(Reason.MENTION if text[start] in "@＠" else Reason.NAMED)
                left = _without(left, start, end)
            elif found is not Role.NAMESAKE:
                reasons.add(Reason.ABOUT_BOT)
                unclear = unclear or odds >= _DOUBTFUL
        if called := next((reason for reason in (Reason.MENTION, Reason.NAMED) if reason in reasons), None):
            return Call(left, called)
        return Call(message.text, Reason.ABOUT_BOT if reasons else None, unclear)

    def _guess(self, message: Message, folded: str) -> Call:
        """A word that is nearly a name of the bot counts only where it surely calls someone."""
        text = composed(message.text)
        if len(folded) != len(text):
            return Call(message.text)
        for start, end in _occurrences(self._nearly, folded, message)[:_MAX_GUESSES]:
            word, found = folded[start:end], self._role(text, start, end)
            if (
                found < Role.UNCLEAR
                or text[start - 1 : start] == "@"
                or (word not in self._cores and self._is_other(word, found))
            ):
                continue
            slotted = _slotted(text, start, end)
            if found + self._kinds.score(slotted).calls >= (
                _SURE_OF_A_BOT_WORD if word in _BOT_WORDS else _SURE_OF_A_SLIP
            ):
                return Call(_without(text, start, end), Reason.NAMED, guessed=plain(word), slotted=slotted)
        return Call(message.text)

    def _is_other(self, word: str, found: Role) -> bool:
        """Whether it is an everyday word or name: "John" is as likely to be another person as it is "Johnny"."""
        is_stretched = any(word.startswith(core) and set(word[len(core) :]) == {core[-1]} for core in self._cores)
        is_inflected = word in self._forms and not word.isascii() and found is Role.CALL
        return not (is_stretched or is_inflected) and self._kinds.is_common(word)

    def _role(self, text: str, start: int, end: int) -> Role:
        return role(text[max(start - CONTEXT_CHARS, 0) : start], text[end : end + CONTEXT_CHARS], self._language)


def _occurrences(names: re.Pattern[str], text: str, message: Message) -> list[tuple[int, int]]:
    """Where a name stands as a word of its own, in the author's own prose. `text` is the message's, composed."""
    verbatim = message.verbatim
    if len(text) != len(message.text):
        verbatim = tuple((len(composed(message.text[:a])), len(composed(message.text[:b]))) for a, b in verbatim)
    spaced = text if text.isascii() else _UNSPACED.sub(" ", text)
    spans = []
    for found in islice(names.finditer(text), MAX_OCCURRENCES):
        start, end = found.span()
        joined = start and _JOINED_BEFORE.search(spaced, max(start - 12, 0), start + 1)
        if not (joined or _JOINED_AFTER.match(spaced, end)):
            spans.append((start, end))
    if spans and spans[-1][0]:  # markup cannot enclose the very first word
        verbatim += tuple(found.span() for found in _VERBATIM.finditer(text))
    return [span for span in spans if not _overlaps(span, verbatim)] if verbatim else spans


def _slotted(text: str, start: int, end: int) -> str:
    """The words around one name, with a slot in its place."""
    return text[max(start - CONTEXT_CHARS, 0) : start] + NAME_SLOT + text[end : end + CONTEXT_CHARS]


def _overlaps(span: tuple[int, int], others: Spans) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _without(text: str, start: int, end: int) -> str:
    """The text with a call, and the punctuation that set it off, cut out."""
    before, after = text[:start].rstrip(_SEPARATORS), text[end:].lstrip(_SEPARATORS)
    if not before:
        return after.lstrip("!！ ") or after
    return before + (" " if after[:1].isalnum() or after[:1] in ("`", "@") else "") + after
