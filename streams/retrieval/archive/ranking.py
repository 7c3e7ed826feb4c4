"""Ranks a chat's messages for a question, at a cost that does not grow with the chat.

A word counts by how rare it is in this chat, so no language needs a list of common words. Only the last messages with
each word are looked at: a word that is in more of them says little anyway.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from reticent.processors.languages import all_words
from reticent.streams.retrieval.archive.posts import Row, as_name
from reticent.streams.retrieval.archive.tables import Chat
from reticent.streams.retrieval.search import Word, terms_of

MAX_WORDS = 24
MAX_NAMES = 2
PLACES_PER_WORD = 400
CANDIDATES = 200
RARITY_POWER = 2.0  # so that one rare word outweighs several common ones
NAMED_AUTHOR = 3.0
ABOUT_THEMSELVES = 0.5
NAMED_PERIOD = 1.5
USUAL_CHARS = 100
LENGTH_PENALTY = 0.5
LEAST_PART_OF_BEST = 0.15


def named_members(chat: Chat, words: Sequence[Word], within: range) -> list[Word]:
    """The words that are the name of someone who has written here."""
    words = [word for word in words[:MAX_WORDS] if len(word[0]) > 1]
    if not chat.has_any(map(as_name, words), within):
        return []
    return [word for word in words if chat.containing([as_name(word)], 1, within)][:MAX_NAMES]


def best_matches(chat: Chat, words: Sequence[Word], names: Sequence[Word], within: range, period: range) -> list[Row]:
    """The best first. Messages by the members with these `names`, and those in the `period`, count for more."""
    scores: defaultdict[int, float] = defaultdict(float)
    for word in words[:MAX_WORDS]:
        places = chat.containing([word], PLACES_PER_WORD, within)
        weight = _rarity(places, within)
        weights = dict.fromkeys(places, weight)
        for name in names if places and word not in names else ():
            theirs = chat.containing([word, as_name(name)], PLACES_PER_WORD, within)
            weights |= dict.fromkeys(theirs, weight * NAMED_AUTHOR)
        for place, value in weights.items():
            scores[place] += value * NAMED_PERIOD if place in period else value

    for name in names:  # what a question calls "Bo" or "Bo's", Bo calls "I" or "my"
        places = chat.containing([_first_person(), as_name(name)], PLACES_PER_WORD, within)
        weight = ABOUT_THEMSELVES * _rarity(places, within)
        for place in places:
            scores[place] += weight

    rows = chat.at(heapq.nlargest(CANDIDATES, scores, key=lambda place: (scores[place], place)))
    for place, post in rows:  # a long text has many words by chance
        scores[place] /= max(1, len(post.words) / USUAL_CHARS) ** LENGTH_PENALTY
    rows.sort(key=lambda row: (scores[row.place], row.place), reverse=True)
    return [row for row in rows if scores[row.place] >= LEAST_PART_OF_BEST * scores[rows[0].place]]


def _rarity(places: Sequence[int], within: range) -> float:
    if not places:
        return 0.0
    looked_at = len(within) if len(places) < PLACES_PER_WORD else within.stop - places[-1]
    return math.pow(math.log(1 + looked_at / len(places)), RARITY_POWER)


@cache
def _first_person() -> Word:
    """Every language's words for "I" and "my", as the forms of one word."""
    return tuple(sorted(set(terms_of(" ".join(all_words(lambda language: language.words.self))))))
