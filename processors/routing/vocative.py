"""Talk to someone against talk about them.

A name is a call when it stands outside its sentence's grammar: nothing before it takes it as an object, and nothing
after it takes it as a subject. Punctuation settles most cases. In the others the language's grammar only leans one way,
and the model of line kinds has its say too.
"""

import re
from enum import IntEnum

from reticent.processors.languages import any_pattern, any_word, language_of
from reticent.processors.routing.addressee import AND, may_be_name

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
    r"[·・•]\w| [A-ZА-Я]\. ?[A-ZА-Я]| (?:[A-Z]'|Mc)?([A-ZА-ЯЁ][a-zß-öø-ÿа-яё]+)(?![a-z]|['’][^s])"
).match
_EMOJI = re.compile("(?: ?[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?)+")


class Role(IntEnum):
    """What a name seems to do in its sentence, as the logit that it is a call, in eighths."""

    SPOKEN_OF = -1000
    SUBJECT = -44  # of a verb that follows
    NAMESAKE = -17
    LIKELY_SPOKEN_OF = -16
    UNCLEAR = 0
    AT_THE_HEAD = 8  # it opens its clause, and what follows does not tell
    LIKELY_CALL = 26
    CALL = 1000


def role(before: str, after: str, usual_language: str) -> Role:
    """The role of the name between these two texts."""
    surname = _SURNAME(after)
    if surname and (not surname[1] or may_be_name(surname[1].lower())):
        return Role.NAMESAKE
    before, after = (fold_case(text).replace("’", "'") for text in (before, after))
    if decoration := _EMOJI.match(after):
        after = after[decoration.end() :]
    if is_spoken_of(after):
        return Role.SPOKEN_OF
    if (not before and after[:1] in ",:，") or _ONE_OF_TWO(f"{before}\0{after}"):
        return Role.CALL
    if _OPEN_QUOTE(before) or (_APPOSITION(before) and "?" not in after):
        return Role.SPOKEN_OF
    left, right = _clause(_LINK.sub(",", before)[::-1])[::-1].lstrip("? "), _clause(_LINK.sub(",", after))
    if _KANA(before + after):  # in Japanese, the particle after a name has told all
        return Role.CALL
    # English stands in for the languages that have no file: a name at the head is then a call.
    grammar = language_of(f"{left} {right}", usual_language).grammar
    ends, heads = _TAG.fullmatch(right), re.fullmatch(grammar.lead_in, left)
    if not ends and re.match(grammar.predicate, right):
        return Role.SUBJECT
    fits = ends or re.match(grammar.appeal, right)
    if fits and (heads or re.search(grammar.complete, left)):
        return Role.LIKELY_CALL
    if heads and re.match(grammar.plain_call, right):
        return Role.AT_THE_HEAD
    return Role.UNCLEAR if fits and not re.search(grammar.governs, left) else Role.LIKELY_SPOKEN_OF


def fold_case(text: str) -> str:
    return text.lower().replace("ё", "е")


def _clause(text: str) -> str:
    found = _CLAUSE.match(text)
    return " ".join(found[0].split()).replace("？", "?").replace(" ?", "?") if found else ""
