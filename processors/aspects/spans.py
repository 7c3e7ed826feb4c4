"""Checks a model's spans against the dialogue, so that nothing invented gets further."""

import re
from collections.abc import Iterable, Sequence

from reticent.processors.aspects.answers import MAX_ANSWERS, Quadruple
from reticent.processors.aspects.dialogue import MAX_SPAN, PRONOUNS, UNSPACED, Dialogue, speaker
from reticent.processors.languages import Language, either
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
    language = dialogue.language()
    checked = (_ground(quadruple, dialogue, language) for quadruple in quadruples)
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


def _ground(quadruple: Quadruple, dialogue: Dialogue, language: Language) -> Quadruple | None:
    lines = dialogue.lines
    entity = _first(_trimmed(quadruple.entity, language), [line.text for line in lines] + list(map(speaker, lines)))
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
    text, words = lines[number - 1].text, language.opinions
    mention = find(quadruple.mention or "", text)
    if mention and (find(entity, mention) or find(mention, entity) or canonical(mention) == canonical(opinion)):
        mention = None
    if mention and canonical(mention) not in PRONOUNS:
        mention = _extended(mention, text, words.demonstratives)
    opinion = _extended(_trimmed(_without(opinion, mention or entity), language), text, words.modifiers)
    return Quadruple(number, entity, mention, opinion, quadruple.polarity)


def _trimmed(span: str, language: Language) -> str:
    """Without the words that lead up to it, so that "the beach" and "beach" are one thing. "The Hague" stays whole."""
    words, lead_ins = span.split(), language.opinions.lead_ins.split()
    while len(words) > 1 and words[0].casefold() in lead_ins and not (words[0].istitle() and words[1][0].isupper()):
        del words[0]
    return " ".join(words)


def _extended(span: str, text: str, words: str) -> str:
    """With those of `words` that stand just before it. Models leave them out, even the "not" of "not good"."""
    before = rf"(?:(?<!{_SPACED}){either(words)}(?!{_SPACED})\s*){{1,3}}"
    found = re.search(before + re.escape(span), text, re.IGNORECASE)
    return (found and find(found.group(), text)) or span


def _without(opinion: str, subject: str) -> str:
    """Models copy the whole clause: "it is slow" for "is slow", and "hate it" for "hate"."""
    found = find(subject, opinion) or ""
    return opinion.removeprefix(found).removesuffix(found).strip(_EDGES) or opinion


def _first(span: str, texts: Iterable[str]) -> str | None:
    return next((found for text in texts if (found := find(span, text))), None)
