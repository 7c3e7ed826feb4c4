"""What a language's file holds.

Lists of words are strings with spaces between the items, in lower case and with е for ё. An item may be a pattern,
and an underscore in it stands for a space. A field that is left empty matches nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple

NOTHING = "(?!)"


def either(words: str) -> str:
    """A pattern for any of these words."""
    return "(?:" + "|".join(words.split()).replace("_", " ") + ")" if words.strip() else NOTHING


class Openers(NamedTuple):
    """Words that often open a message, by what they do there. None is about any subject."""

    assent: str
    denial: str
    thanks: str
    reaction: str
    link: str
    asking: str
    inverted: str  # the verb that opens a yes-or-no question
    self: str
    you: str
    pointer: str
    greeting: str
    room: str


class Words(NamedTuple):
    """Classes of plain words. The addressing model sees the class, so what it learns carries over between languages."""

    openers: Openers
    you: str
    self: str
    pointers: str  # "it", "that"
    third_person: str
    room: str  # "anyone", "guys"
    thanks: str
    common: str = ""  # further words that carry no subject
    letters: str = ""  # those that the other languages of its script lack
    question: str = ""  # a pattern for a question that has no question mark


class People(NamedTuple):
    """How a line shows that it is for a person, or for the room."""

    not_names: str  # words that open a sentence with a comma or a colon, and are nobody's name
    not_name_shape: str  # a pattern for further such words
    hails: str  # what may stand before a name that opens a line: "hey Bo, lunch?"
    to_the_room: str  # a pattern for an opening that hails everyone
    conjunction: str = ""  # between two names
    greetings: str = ""  # what makes a whole line with a name: "thanks Bo"
    you_after_name: str = ""  # a pattern for what shows a name with no comma: "Bo what do you think"
    endings: str = ""  # of a name's vocative and affectionate forms, in place of its last letter; `_` is no ending
    familiar_name: str = ""  # a pattern for a name that shows by its own form


class Grammar(NamedTuple):
    """Patterns for the words on either side of the bot's name, which tell a call from talk about the bot.

    Those without a default read one clause, with no punctuation but a final question mark. Repeats are bounded or
    possessive, so that no text can make a pattern backtrack for long.
    """

    lead_in: str  # all that stands before the name, and leaves it at the head of its clause: "hey"
    complete: str  # a clause before the name that has no place left for it: "what do you think"
    governs: str  # a clause before the name that needs it: "what do you think of"
    predicate: str  # words after the name that make it their subject: "is broken"
    appeal: str  # words after the name that are surely said to someone: "can you"
    plain_call: str  # what else may follow a call at the head of a clause
    spoken_of: str = ""  # what follows a name that is talked about, although punctuation sets it off
    introductions: str = ""  # words that introduce a name: "our bot, Johnny"
    tags: str = ""  # words that may trail a call: "Johnny please"
    bot_words: str = ""  # words that call any bot: "bot, what time is it?"


class Claims(NamedTuple):
    """What a reply must not say about the bot itself."""

    feelings: tuple[str, ...] = ()  # patterns that claim real feelings
    disowning: str = ""  # a pattern for a denial or a supposition, which makes the words after it no claim
    that: str = ""  # a pattern for what may join the two: "I can't say that I have feelings"
    dimensions: str = ""  # the stems of the names of the state's six values
    markers: str = ""  # a pattern for the names of the pseudo-markers
    my: str = ""  # "my" in "my current tension is 3"
    current: str = ""  # "current"
    equals: str = ""  # "is"


class Judgment(NamedTuple):
    line: int
    entity: str
    mention: str | None
    opinion: str


class Opinions(NamedTuple):
    """What reading opinions needs. The example is shown to the LLM: a dialogue with one praise and one complaint."""

    pronouns: str
    the_bot: str
    second_person: str  # a pattern for the start of a span
    dialogue: tuple[tuple[str, str], ...]
    praise: Judgment
    complaint: Judgment
    lead_ins: str = ""  # articles and forms of "to be", which are no part of a name or an opinion that they open
    demonstratives: str = ""  # part of the mention that follows: "that hotel"
    modifiers: str = ""  # negations and words of degree, part of the opinion that follows: "not very good"


class Script(NamedTuple):
    letters: str  # a pattern for one letter
    weight: int  # how much one letter says of a text's language


LATIN = Script("[a-z]", 1)  # it counts least, since brands and code use it in any language
CYRILLIC = Script("[а-яёєіїґ]", 3)
HAN = Script("[\u3400-\u9fff]", 9)


class Times(NamedTuple):
    """The words in which /remind reads a time. English ones are understood in every chat."""

    leads: str = ""  # what may come first, as in "remind me"
    after: str = ""  # before a delay
    at: str = ""  # before a day or a time of day
    joins: str = ""  # between the parts of a delay
    units: tuple[str, ...] = ()  # second, minute, hour, day and week
    days: tuple[str, ...] = ()  # today, tomorrow and the day after
    weekdays: tuple[str, ...] = ()  # from Monday
    halves: tuple[str, ...] = ()  # after an hour: before noon, and after it
    numbers: Mapping[str, float] = {}


class Past(NamedTuple):
    """The words in which a question names a stretch of the past. Those of every language are understood in any chat."""

    catch_up: str = ""  # a pattern for asking what has happened: "what did I miss"
    since: str = ""  # before a day
    onward: str = ""  # the same, after it
    days: tuple[str, ...] = ()  # today, yesterday and the day before
    weekdays: tuple[str, ...] = ()  # from Monday
    units: tuple[str, ...] = ()  # minute, hour, day, week and month
    several: str = ""  # in place of a number
    before: str = ""  # before an amount of time: "last"
    after: str = ""  # after one: "ago"


class Requests(NamedTuple):
    """What follows the target message to set the manner of the reply. They are worded as the writer's own requests."""

    comfort: str = ""
    warmth: str = ""
    answer: str = ""  # after either of those two
    caution: str = ""  # in place of `answer`, or alone
    safety: str = ""  # for acute distress, in place of all others


class Language(NamedTuple):
    code: str
    script: Script
    words: Words
    people: People
    grammar: Grammar
    claims: Claims
    opinions: Opinions
    units: str  # the first letters of second, minute, hour and day, as in `/mute 2h`
    notices: Mapping[str, str]  # what the bot says without a model
    times: Times = Times()
    past: Past = Past()
    requests: Requests = Requests()
    frequent: str = ""  # further words by which to recognise the language. No model reads them
