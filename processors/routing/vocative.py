"""Talk to someone against talk about them.

A name is a call when it stands outside its sentence's grammar: nothing before it takes it as an object, and nothing
after it takes it as a subject. Punctuation settles most cases, and `grammar` the ones that are typed without it.
"""

import re
from enum import IntEnum

from reticent.processors.routing.addressee import may_be_name
from reticent.processors.routing.grammar import Grammar, chinese, either, english, russian
from reticent.processors.routing.remarks import wants_answer

# A clause is a run of words. Anything else ends it: punctuation, a dash, an emoji, a line break.
_CLAUSE = re.compile(r"(?:[\w@' ]|(?<=\w)[-./](?=\w))*[?？]?")
_LINK = re.compile(r"https?://\S*")
_HAN = re.compile("[\u3400-\u9fff]").search
_KANA = re.compile("[\u3040-\u30ff]").search
_CYRILLIC = re.compile("[а-я]").search
_OPEN_QUOTE = re.compile(r'(?:\w\W* "(?=\w|$)|[«“「])[^"»”」]*$|^"$').search

_ASIDE = either(
    """(?:the|our|that)_(?:\\w+_)?bot i_think i_guess apparently as_(?:always|usual) however of_course by_the_way
    кажется похоже видимо по-моему наверное конечно кстати как_(?:всегда|обычно) наш_бот"""
)
# Punctuation sets these names off, and still the sentence is about them.
is_spoken_of = re.compile(
    r"'s\b| = | \([^)]{1,30}\) (?:is|was|has|keeps) (?!.*\?)"
    r"|(?:さん|くん|ちゃん)?(?:[がのをに]|は(?!じめ)|って)|(?:은|는|이|가|을|를|의) "
    r"| ?[-–—] (?:это|наш|лучший|просто) (?!.*\?)|,? (?:and|и) \w+ (?:are|were|have)\b"
    rf"|, {_ASIDE}, (?:(?:is|was|has|keeps|seems|can't|doesn't) (?!(?:it|this|that|there|you)\b)"
    r"|(?:опять |снова |не )*\w+(?:л|ла|лся|лась|ет|ит|вис)\W*$)"
).match
_ONE_OF_TWO = re.compile(r"(?:\w+ (?:and|и|&) \0|\0 (?:and|и|&) \w+)[,:]").match  # \0 stands for the name
_APPOSITION = re.compile(r"\b(?:bot|бот\w?|called|named|name is|зовут)\s*[,:(—-]\s*$").search
_TAG = re.compile(either("please pls plz lol xd then though too buddy mate bro пожалуйста плиз [啊呀哥姐酱]") + r"?\??")
_SURNAME = re.compile(
    r"[·・•]\w| [A-ZА-Я]\. ?[A-ZА-Я]| (?:[A-Z]'|Mc)?([A-ZА-ЯЁ][a-zß-öø-ÿа-яё]+)(?![a-z]|['’][^s])( \w+)?"
).match
# With no capital to go by, a surname is a word between the name and a verb.
_SECOND_SUBJECT = re.compile(
    r"(\w+) (?:\w+ )?(?:is|was|are|were|has|had|\w+ed (?:in|at|as|an?|the))\b"
    r"|([\u3400-\u9fff]{1,3}?)(?:是[个一位我]|的|很|真|[主出]?演)"
).match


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
    if not ends and following.predicate.match(right):
        return Role.SPOKEN_OF
    if (second := _SECOND_SUBJECT(right)) and may_be_name(second[1] or second[2]) and not wants_answer(after):
        return Role.SPOKEN_OF if leading.governs.search(left) else Role.UNCLEAR
    heads = leading.lead_in.fullmatch(left) or _KANA(left)  # in Japanese the particle after a name tells
    fits = ends or following.appeal.match(right) or (heads and following.plain_call.match(right))
    if fits and (heads or leading.complete.search(left)):
        return Role.CALL
    return Role.UNCLEAR if fits and not leading.governs.search(left) else Role.SPOKEN_OF


def _clause(text: str) -> str:
    found = _CLAUSE.match(text)
    return " ".join(found[0].split()).replace("？", "?").replace(" ?", "?") if found else ""


def _grammar(clause: str) -> Grammar:
    """English also stands in for the languages that have no grammar here: a name at the head is then a call."""
    if _HAN(clause) and not _KANA(clause):
        return chinese()
    return russian() if _CYRILLIC(clause) else english()
