"""Whom a line is visibly aimed at, other than the bot: "Bo, lunch?", "lunch, Bo?", "@bo", "guys, lunch?"."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from reticent.processors.languages import any_pattern, any_word
from reticent.processors.routing.words import HAN_START, OPENERS, READ_CHARS, composed, plain, plain_words
from reticent.schemas.events import Message
from reticent.schemas.state import Line

People = dict[str, str]  # ids by the lower-case first word of the display name

_NAME = r"(?:[^\s,:，：、!?！？。()\"]{2,32}|[^\W\d](?=，))"
_HAIL = rf"(?i:{any_word(lambda language: language.people.hails)})[,，]? ?(?<![a-zß-ÿа-яєії])"
AND = any_word(lambda language: language.people.conjunction)
_RELAYED = r"<[^>]{1,32}> "  # a bridge from another network puts the speaker's name first
# After a colon, this makes the word before it a program: "tar: command not found".
_COMPLAINT = r" (?:\S+: )?(?i:command not|cannot |invalid |unrecognized |error:|no such |permission denied)"
_LABEL = re.compile(
    rf"(?:{_RELAYED})?(?:{_HAIL}){{0,2}}({_NAME})(?: (?:{AND} )?(?=[A-ZА-Я])\w+)? ?"
    rf"(?:[,，、]|[:：](?!//|\)|{_COMPLAINT}))"
).match
# With no comma, only a capital letter or a familiar form, and the words around it, tell a stranger's name.
_UNMARKED = re.compile(
    rf"(?:(?i:{any_word(lambda language: language.people.greetings)}),? (?=\w+\W*$))([A-ZÀ-ÝА-ЯЄІЇ][a-zß-ÿа-яєії]+)"
    rf"|([A-ZÀ-ÝА-ЯЄІЇ][a-zß-ÿа-яєії]+)(?:!| [-—] |{any_pattern(lambda language: language.people.you_after_name)})"
    rf"|({any_pattern(lambda language: language.people.familiar_name)})"
).match
ORNAMENTS = "_-^`|[]{}<>0123456789"
_TRAILING = " \n?!.？！。:;()"
_HANDLE = re.compile(r"(?<![!-'*-+\--~])@([^\W\d][\w.-]*)").search
_REDIRECT = re.compile(r"![^|>]*[|>] *(\S+)").match  # "!help | bo" has another bot tell Bo

# Words that open a sentence with a comma or a colon, and are nobody's name.
NOT_NAMES = plain_words(lambda language: language.people.not_names) | {
    word for word, kind in OPENERS.items() if kind != "room"
}
_NOT_NAME_SHAPE = re.compile(
    r"[\W\d_]+$|.*[./'’=]|" + any_pattern(lambda language: language.people.not_name_shape)
).match
_TO_THE_ROOM = re.compile(any_pattern(lambda language: language.people.to_the_room), re.IGNORECASE).match
EVERYONE = "*"


@lru_cache(4096)
def first_name(name: str) -> str:
    return plain(name).partition(" ")[0]


def people_in(lines: Iterable[Line]) -> People:
    return {first_name(line.name or line.author): line.author for line in lines if not line.own}


def points_away(recent: Iterable[Line], message: Message) -> bool:
    """Whether the platform says that a message is for someone else. A reply to oneself is for nobody."""
    author = message.author.id
    if message.mentions and set(message.mentions) != {author}:
        return True
    if message.reply_to and message.reply_to == message.thread:  # a plain post under the thread's first message
        return False
    if message.reply_to_author or not message.reply_to:
        return message.reply_to_author not in (None, author)
    return not any(line.id == message.reply_to and line.author == author for line in recent)


def calls_member(text: str, recent: tuple[Line, ...]) -> bool:
    """Whether the text opens with a handle, or with the name of someone who has just written and a comma or a colon.

    After the bot has given a command that is not certain, as another bot answers it by naming whom it was for.
    """
    opening = text.partition(" ")[0]
    if opening.startswith("@") and _HANDLE(opening):
        return True
    if not opening.endswith((",", ":")) or any(line.own and line.text.startswith("!") for line in recent[-4:]):
        return False
    name = plain(opening[:-1])
    return name not in NOT_NAMES and any(first_name(line.name) == name for line in reversed(recent))


def label(text: str) -> str:
    """The name that heads the text, set off by a comma or a colon, whoever it is."""
    found = _LABEL(text)
    return found[1].removeprefix("@") if found and may_be_name(found[1].lower()) else ""


def resembles(word: str, name: str) -> bool:
    """Whether the word is the name without its ornaments, cut short, or mistyped. Both are in lower case."""
    if len(word) < 3 or word[0] not in name[:3] or name in word:
        return False
    name, word = name.lstrip(ORNAMENTS), word.strip(ORNAMENTS) or word
    rest = name.removeprefix(word)
    if rest != name:  # "John" is as likely another person as it is "Johnny"
        return len(rest) > 2 or not rest.isalpha()
    return len(word) > 4 and SequenceMatcher(None, word, name[: len(word) + 1]).ratio() >= 0.8


def addressee(text: str, people: People) -> str:
    """The id of the person whom the text calls, the name as written if it is nobody's here, EVERYONE, or ""."""
    text = composed(text[:READ_CHARS]).lstrip(" \n¿¡")
    first = plain(text.partition(" ")[0].rstrip(",:?!"))
    if first in people and (text[len(first) :].startswith((",", ":")) or (len(first) > 1 and first not in NOT_NAMES)):
        return people[first]
    name = label(text) or _marked_name(text) or _closing_name(text, people)
    if name:
        return EVERYONE if OPENERS.get(plain(name)) == "room" else people.get(plain(name), name)
    if not text.isascii():  # no space need follow a Chinese name
        for name, person in people.items():
            if name >= HAN_START and len(name) > 1 and text.startswith(name):
                return person
    return EVERYONE if _TO_THE_ROOM(text) else ""


def person_named(text: str, people: People) -> str:
    """Like `addressee`, but a name that is nobody's is taken for the one that it resembles, and the room for nobody."""
    aimed = addressee(text, people)
    if aimed in people.values():
        return aimed
    name = plain(aimed or text.partition(" ")[0])
    alike = (person for other, person in people.items() if (aimed or len(name) > 4) and resembles(name, other))
    return next(alike, "" if aimed == EVERYONE else aimed)


def _marked_name(text: str) -> str:
    if found := (_HANDLE(text.partition("`")[0]) if "@" in text else None) or _REDIRECT(text):
        return found[1]
    name = "".join(found.groups("")) if (found := _UNMARKED(text)) else ""
    return name if name and may_be_name(name.lower()) else ""


def _closing_name(text: str, people: People) -> str:
    rest, _, word = text.rstrip(_TRAILING).replace("，", ", ").rpartition(" ")
    name, set_off = plain(word), rest.endswith(",")
    known = name in people and (set_off or len(name) > 2 or word.istitle())
    looks_like_one = set_off and (word.istitle() or OPENERS.get(name) == "room") and may_be_name(name)
    return word if (known and name not in NOT_NAMES) or looks_like_one else ""


def may_be_name(word: str) -> bool:
    return not (plain(word) in NOT_NAMES or _NOT_NAME_SHAPE(word))
