"""Keeps each opinion of an insight on the post that voiced it, so that it is erased and expires with that post.

A question finds opinions by naming their thing, in whatever words and language it asks.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from reticent.processors.aspects.dialogue import MAX_SPAN
from reticent.processors.aspects.spans import canonical, find
from reticent.processors.languages import LANGUAGES, all_words, known_words
from reticent.schemas.events import Insight, Opinion
from reticent.schemas.material import Remark
from reticent.schemas.state import Line
from reticent.streams.retrieval.archive.posts import Row, Voiced, as_entity, source_term
from reticent.streams.retrieval.archive.tables import Chat
from reticent.streams.retrieval.search import Word, words_of

PER_POST = 8
POSTS_PER_WORD = 200
MAX_WORDS = 64


def note(chat: Chat, insight: Insight, opinions: Iterable[Opinion]) -> None:
    """An opinion is left out if a message that it rests on is gone, or no longer has its words."""
    if chat.is_erased(insight.id):
        return
    for opinion in opinions:
        rows = [row for id in opinion.messages[:2] if (row := chat.find(id))]
        if not rows or len(rows) < len(opinion.messages[:2]):
            continue
        (place, post), entity = rows[0], opinion.entity[:MAX_SPAN]
        if post.line.own or post.line.author != opinion.speaker or not (words := find(opinion.opinion, post.words)):
            continue
        new = Voiced(entity, words, opinion.polarity, insight.id, rows[-1].post.line.id)
        others = [old for old in post.opinions if _spans(old) != _spans(new)]
        chat.rewrite(place, replace(post, opinions=(*others, new)[-PER_POST:]))


def drop(chat: Chat, ids: Iterable[str]) -> None:
    """The opinions that come from these insights, or whose thing these messages named."""
    for id in ids:
        for place, post in chat.at(chat.containing([source_term(id)])):
            kept = tuple(each for each in post.opinions if id not in (each.insight, each.named_in))
            chat.rewrite(place, replace(post, opinions=kept))


def about(chat: Chat, words: Sequence[Word], within: range) -> list[Remark]:
    """The opinions on the things that these words name. Everyone's latest comes before anyone's second."""
    words = words[:MAX_WORDS]
    if not chat.has_any(map(as_entity, words), within):
        return []
    places = {place for word in words for place in chat.containing([as_entity(word)], POSTS_PER_WORD, within)}
    stems = {stem for word in words for stem in word}
    found = [(row, voiced) for row in chat.at(places) for voiced in row.post.opinions]
    named = _named({voiced.entity for _, voiced in found}, stems)
    counts, ranked = Counter[tuple[str, str]](), []
    for row, voiced in reversed(found):
        if voiced.entity in named and (remark := _remark(chat, row, voiced)):
            counts[view := (remark.line.author, canonical(remark.entity))] += 1
            ranked.append((counts[view], remark))
    return [remark for _, remark in sorted(ranked, key=lambda pair: pair[0])]


def points_back(words: Sequence[Word]) -> bool:
    """Whether they have an "it" or a "that"."""
    return not _pointers().isdisjoint(words)


def _named(entities: Iterable[str], stems: set[str]) -> set[str]:
    """Those that the question names whole, or in part while no other fits better.

    So "Poetry" asks about the new Poetry release too, but "iPhone 15" does not ask about the iPhone 14.
    """
    whole, shared = set(), {}
    for entity in entities:
        words = list(words_of(entity))
        telling = [word for word in words if len(word[0]) > 1 and word not in _common_words()]
        shared[entity] = stems.intersection(stem for word in telling for stem in word)
        if words and not any(stems.isdisjoint(word) for word in words):
            whole.add(entity)
    return whole | {entity for entity, own in shared.items() if own and not any(own < its for its in shared.values())}


def _remark(chat: Chat, row: Row, voiced: Voiced) -> Remark | None:
    if not (naming := chat.find(voiced.named_in)):  # it has expired
        return None
    line, named = row.post.line, naming.post.line
    said = Line(line.id, line.ts, line.author, line.name, voiced.words)
    return Remark(said, voiced.entity, voiced.polarity, Line(named.id, named.ts, named.author))


def _spans(voiced: Voiced) -> tuple[str, str]:
    return canonical(voiced.entity), canonical(voiced.words)


@cache
def _common_words() -> frozenset[Word]:
    return frozenset(word for code in LANGUAGES for known in known_words(code) for word in words_of(known))


@cache
def _pointers() -> frozenset[Word]:
    return frozenset(words_of(" ".join(all_words(lambda language: language.words.pointers))))
