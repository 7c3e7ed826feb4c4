"""Checks a model's spans against the dialogue, so that nothing invented gets further."""

import re
from collections.abc import Iterable, Sequence

from reticent.processors.aspects.answers import MAX_ANSWERS, Quadruple
from reticent.processors.aspects.dialogue import MAX_SPAN, PRONOUNS, UNSPACED, Dialogue, speaker
from reticent.schemas.events import Opinion
from reticent.schemas.state import Line

_EDGES = " \t\n\"'«»“”‘’`,.;:!?，。！？"
# A letter or digit of a script that puts spaces between words. Chinese and Japanese have no such edges to respect.
_SPACED = rf"[^\W{UNSPACED}]"


def canonical(span: str) -> str:
    """Spans match when they differ only in case, spacing or the punctuation around them."""
    return " ".join(span.strip(_EDGES).casefold().split())


def find(span: str, text: str) -> str | None:
    """The span as the text spells it. It must be whole words: "it" does not occur in "with"."""
    span = span.strip(_EDGES)
    if not span or len(span) > MAX_SPAN:
        return None
    before = f"(?<!{_SPACED})" if re.match(_SPACED, span[0]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, span[-1]) else ""
    found = re.search(before + r"\s+".join(map(re.escape, span.split())) + after, text, re.IGNORECASE)
    return " ".join(found.group().split()) if found else None


def grounded(quadruples: Iterable[Quadruple], dialogue: Dialogue) -> tuple[Quadruple, ...]:
    """The distinct quadruples whose spans occur, spelt as in the dialogue. A mention that is invented, or is the
    name itself, is cleared. An opinion from the overlap is dropped, since the window before has counted it.
    """
    checked = (_ground(quadruple, dialogue) for quadruple in quadruples)
    return tuple(dict.fromkeys(quadruple for quadruple in checked if quadruple))[:MAX_ANSWERS]


def attributed(quadruples: Iterable[Quadruple], lines: Sequence[Line]) -> tuple[Opinion, ...]:
    """Grounded quadruples with their speakers. The voicing message comes first, then the one that names the entity.

    Small models give a pronoun or the speaker's own label as the entity, and neither says what is judged.
    """
    opinions = []
    for quadruple in quadruples:
        voiced = lines[quadruple.line - 1]
        if canonical(quadruple.entity) in (*PRONOUNS, canonical(speaker(voiced))):
            continue
        naming = [line.id for line in lines[: quadruple.line] if find(quadruple.entity, line.text)]
        opinions.append(
            Opinion(
                speaker=voiced.author,
                entity=quadruple.entity,
                opinion=quadruple.opinion,
                polarity=quadruple.polarity,
                mention=quadruple.mention,
                messages=tuple(dict.fromkeys([voiced.id, *naming[-1:]])),
            )
        )
    return tuple(opinions)


def _ground(quadruple: Quadruple, dialogue: Dialogue) -> Quadruple | None:
    lines = dialogue.lines
    entity = _first(quadruple.entity, [line.text for line in lines] + [speaker(line) for line in lines])
    voicings = [
        (number, opinion)
        for number, line in enumerate(lines, 1)
        if not line.own and (opinion := find(quadruple.opinion, line.text))
    ]
    if not entity or not voicings:
        return None

    def fit(voicing: tuple[int, str]) -> tuple[bool, bool, bool]:
        """Models miscount lines, so the words around the opinion decide when the stated line lacks it."""
        text = lines[voicing[0] - 1].text
        return voicing[0] == quadruple.line, bool(find(entity, text)), bool(find(quadruple.mention or "", text))

    number, opinion = max(voicings, key=fit)
    if number <= dialogue.overlap or canonical(opinion) == canonical(entity):
        return None
    mention = find(quadruple.mention or "", lines[number - 1].text)
    if mention and (find(entity, mention) or find(mention, entity) or canonical(mention) == canonical(opinion)):
        mention = None
    return Quadruple(number, entity, mention, opinion, quadruple.polarity)


def _first(span: str, texts: Iterable[str]) -> str | None:
    return next((found for text in texts if (found := find(span, text))), None)
