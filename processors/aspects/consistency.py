"""How far three narrow agents agree with the main one, and what they say together when they do not."""

from collections.abc import Sequence
from typing import NamedTuple

from reticent.processors.aspects.answers import Link, Quadruple
from reticent.processors.aspects.spans import canonical
from reticent.processors.languages import all_words

_DETERMINERS = all_words(lambda language: f"{language.opinions.lead_ins} {language.opinions.demonstratives}")


class Review(NamedTuple):
    """The narrow agents' answers on one main result."""

    oe: Sequence[Link] = ()  # opinion to entity
    om: Sequence[Link] = ()  # opinion to mention
    em: Sequence[Link] = ()  # entity to mention


def reward(result: Sequence[Quadruple], review: Review) -> float:
    """R in [0, 1]. An empty result claims nothing that could be contradicted, so it scores 1."""
    if not result:
        return 1.0
    entity_pairs = {_pair(quadruple.opinion, quadruple.entity) for quadruple in result}
    r_oe = len(entity_pairs & _pairs(review.oe)) / len(entity_pairs)

    # OM and EM are both counted over these, so that their counts compare when one mention carries two opinions.
    mentions = [(quadruple, quadruple.mention) for quadruple in result if quadruple.mention]
    om, em = _pairs(review.om), _pairs(review.em)
    om_matches = sum(_pair(quadruple.opinion, mention) in om for quadruple, mention in mentions)
    em_matches = sum(_pair(quadruple.entity, mention) in em for quadruple, mention in mentions)
    if not mentions or om_matches != em_matches:
        return r_oe
    return 0.5 * r_oe + 0.25 * (om_matches + em_matches) / len(mentions)


def merge(result: Sequence[Quadruple], review: Review) -> list[Quadruple]:
    """The narrow agents' answers as quadruples. Each opinion keeps its line and polarity, which they are not asked.

    OE names the entity; where it names none, OM's mention leads to one through EM. A mention stays only if OM ties it
    to the opinion and EM ties it to the entity. An opinion that reaches no entity is dropped.
    """
    em = _pairs(review.em)
    merged = []
    for quadruple in result:
        mentions = _answers(review.om, quadruple.opinion)
        entities = _answers(review.oe, quadruple.opinion) or [
            link.given for link in review.em if link.answer and _head(link.answer) in map(_head, mentions)
        ]
        # The same words may praise two things, and each quadruple must then keep its own.
        confirmed = [entity for entity in entities if _head(entity) == _head(quadruple.entity)]
        for entity in (confirmed or entities)[:1]:
            mention = next((mention for mention in mentions if _pair(entity, mention) in em), None)
            merged.append(Quadruple(quadruple.line, entity, mention, quadruple.opinion, quadruple.polarity))
    return merged


def _pair(given: str, answer: str) -> tuple[str, str]:
    return _head(given), _head(answer)


def _head(span: str) -> str:
    """Agents agree whether or not they copy the first word of "the hotel" or "that hotel"."""
    first, _, rest = canonical(span).partition(" ")
    return rest if rest and first in _DETERMINERS else canonical(span)


def _pairs(links: Sequence[Link]) -> set[tuple[str, str]]:
    return {_pair(link.given, link.answer) for link in links if link.answer}


def _answers(links: Sequence[Link], given: str) -> list[str]:
    return [link.answer for link in links if link.answer and canonical(link.given) == canonical(given)]
