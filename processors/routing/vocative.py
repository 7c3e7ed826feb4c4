"""Talk to someone against talk about them.

A name is a call when it stands outside its sentence's grammar: nothing before it takes it as an object, and nothing
after it takes it as a subject. Punctuation settles most cases, and the language's grammar those typed without it.
"""

import re
from enum import IntEnum

from reticent.processors.languages import LANGUAGES, any_pattern, any_word
from reticent.processors.languages.language import CYRILLIC, HAN, LATIN, Grammar
from reticent.processors.routing.addressee import AND, may_be_name
from reticent.processors.routing.remarks import wants_answer

# A clause is a run of words. Anything else ends it: punctuation, a dash, an emoji, a line break.
_CLAUSE = re.compile(r"(?:[\w@' ]|(?<=\w)[-./](?=\w))*[?？]?")
_LINK = re.compile(r"https?://\S*")
_KANA = re.compile("[\u3040-\u30ff]").search
_OPEN_QUOTE = re.compile(r'(?:\w\W* "(?=\w|$)|[«“「])[^"»”」]*$|^"$').search

# Japanese and Korean have no file of their own, but the particle after a name tells its role.
_PARTICLE = r"(?:さん|くん|ちゃん)?(?:[がのをに]|は(?!じめ)|って)|(?:은|는|이|가|을|를|의) "
# Punctuation sets these names off, and still the sentence is about them.
is_spoken_of = re.compile(f" = |{_PARTICLE}|{any_pattern(lambda language: language.grammar.spoken_of)}").match
_ONE_OF_TWO = re.compile(rf"(?:\w+ (?:{AND}|&) \0|\0 (?:{AND}|&) \w+)[,:]").match  # \0 stands for the name
_APPOSITION = re.compile(rf"\b{any_word(lambda language: language.grammar.introductions)}\s*[,:(—-]\s*$").search
_TAG = re.compile(any_word(lambda language: language.grammar.tags) + r"?\??")
_SURNAME = re.compile(
    r"[·・•]\w| [A-ZА-Я]\. ?[A-ZА-Я]| (?:[A-Z]'|Mc)?([A-ZА-ЯЁ][a-zß-öø-ÿа-яё]+)(?![a-z]|['’][^s])( \w+)?"
).match
# With no capital to go by, a surname is a word between the name and a verb.
_SECOND_SUBJECT = re.compile(any_pattern(lambda language: language.grammar.after_surname)).match


class Role(IntEnum):
    """What a name does in its sentence. Of several in one message, the highest counts."""

    UNCLEAR = 0
    SPOKEN_OF = 1
    CALL = 2
    HANDLE = 3


def has_surname(after: str) -> bool:
    """Whether the text after a name, in its own case, makes it part of someone else's: "Johnny Depp"."""
    found = _SURNAME(after)
    return found is not None and (not found[1] or (may_be_name(found[1].lower()) and not wants_answer(found[0])))


def role(before: str, after: str) -> Role:
    """The role of the name between these two case-folded texts."""
    before, after = before.replace("’", "'"), after.replace("’", "'")
    if is_spoken_of(after):
        return Role.SPOKEN_OF
    if (not before and after[:1] in ",:，") or _ONE_OF_TWO(f"{before}\0{after}"):
        return Role.CALL
    if _OPEN_QUOTE(before) or (_APPOSITION(before) and "?" not in after):
        return Role.SPOKEN_OF
    left, right = _clause(_LINK.sub(",", before)[::-1])[::-1].lstrip("? "), _clause(_LINK.sub(",", after))
    leading, following = _grammar(left), _grammar(right)
    ends = _TAG.fullmatch(right)
    if not ends and re.match(following.predicate, right):
        return Role.SPOKEN_OF
    if (second := _SECOND_SUBJECT(right)) and may_be_name("".join(second.groups(""))) and not wants_answer(after):
        return Role.SPOKEN_OF if re.search(leading.governs, left) else Role.UNCLEAR
    heads = re.fullmatch(leading.lead_in, left) or _KANA(left)  # in Japanese the particle after a name tells
    fits = ends or re.match(following.appeal, right) or (heads and re.match(following.plain_call, right))
    if fits and (heads or re.search(leading.complete, left)):
        return Role.CALL
    return Role.UNCLEAR if fits and not re.search(leading.governs, left) else Role.SPOKEN_OF


def _clause(text: str) -> str:
    found = _CLAUSE.match(text)
    return " ".join(found[0].split()).replace("？", "?").replace(" ?", "?") if found else ""


def _grammar(clause: str) -> Grammar:
    """English also stands in for the languages that have no file: a name at the head is then a call."""
    is_chinese = re.search(HAN.letters, clause) and not _KANA(clause)
    script = HAN if is_chinese else CYRILLIC if re.search(CYRILLIC.letters, clause) else LATIN
    return next(language.grammar for language in LANGUAGES.values() if language.script == script)
