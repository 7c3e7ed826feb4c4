"""What the agents answer: how it is written, how it is read, and the JSON Schemas that hold a model to it.

An answer is an object with one key for each thing asked: a line, an opinion or an entity. Given a free list, a small
model skips lines and repeats itself.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import msgspec
from msgspec import Struct

from reticent.processors.aspects.dialogue import Dialogue, mentions, opinions
from reticent.schemas.events import Polarity
from reticent.schemas.state import Line

T = TypeVar("T")

MAX_ANSWERS = 32
MAX_CHOICES = 1000  # a field with more spans than this takes any string, since servers refuse or crawl on such a list
_PER_LINE = 3
_PER_ENTITY = 3
# What a line without an opinion gets. Offered only an empty list, a small model would rather make an opinion up.
_QUESTION, _FACT = "question", "fact"
_NUMBERED = re.compile(r"(\d{1,4})(?:\.\s+|\.?$)")

Agent = Literal["oe", "om", "em"]
Schema = dict[str, Any]

# Models call words that judge nothing "neutral", so those are dropped, and a lukewarm opinion has a word of its own.
_Verdict = Literal["positive", "negative", "so-so", "neutral"]
_POLARITIES: dict[_Verdict, Polarity] = {"positive": "positive", "negative": "negative", "so-so": "neutral"}
_VERDICTS = {polarity: verdict for verdict, polarity in _POLARITIES.items()}


class Quadruple(Struct, frozen=True):
    line: int  # where the opinion is voiced, counted from 1
    entity: str
    mention: str | None  # the word that refers back to the entity, such as "it"
    opinion: str
    polarity: Polarity


class Link(NamedTuple):
    """A narrow agent's answer for one of the spans that it was given."""

    given: str
    answer: str | None


class _Remark(Struct, kw_only=True):
    """A quadruple in the order in which it is easiest to find. A mention that is the name itself is cleared later."""

    opinion: str
    mention: str | None = None
    entity: str | None
    polarity: _Verdict


def subjects(agent: Agent, result: Iterable[Quadruple]) -> dict[str, Quadruple]:
    """What a narrow agent is asked about, by the keys of its answer."""
    return {each.entity if agent == "em" else f"{each.line}. {each.opinion}": each for each in result}


def write_extraction(dialogue: Dialogue, result: Sequence[Quadruple]) -> dict[str, list[_Remark] | str]:
    remarks: dict[int, list[_Remark]] = {}
    for each in result:
        mention = each.mention or each.entity
        remark = _Remark(opinion=each.opinion, mention=mention, entity=each.entity, polarity=_VERDICTS[each.polarity])
        remarks.setdefault(each.line, []).append(remark)
    return {
        str(number): remarks.get(number) or (_QUESTION if "?" in line.text else _FACT)
        for number, line in dialogue.voices().items()
    }


def read_extraction(text: str) -> list[Quadruple] | None:
    """None for a malformed answer."""
    if (answer := _parse(text, dict[str, list[_Remark] | str | None])) is None:
        return None
    return [
        Quadruple(_split_key(key)[0], remark.entity, remark.mention, remark.opinion, _POLARITIES[remark.polarity])
        for key, remarks in answer.items()
        for remark in (remarks if isinstance(remarks, list) else ())
        if remark.entity and remark.polarity in _POLARITIES
    ]


def read_links(agent: Agent, text: str) -> list[Link] | None:
    """None for a malformed answer."""
    if (answer := _parse(text, dict[str, str | list[str] | None])) is None:
        return None
    return [
        Link(key if agent == "em" else _split_key(key)[1], span)
        for key, spans in answer.items()
        for span in (spans if isinstance(spans, list) else [spans])
    ]


def extraction_schema(dialogue: Dialogue, spans: bool) -> Schema:
    """With `spans`, an opinion and its mention can only be words of their line, and an entity words of the dialogue."""

    def remarks(line: Line) -> Schema:
        remark = {
            "opinion": _span(opinions(line), spans),
            "mention": _span(mentions(line), spans, nullable=True),
            "entity": {"$ref": "#/$defs/entity"},
            "polarity": {"enum": list(get_args(_Verdict))},
        }
        none = {"enum": [_QUESTION, _FACT]}
        return {"anyOf": [none, {"type": "array", "items": _object(remark), "maxItems": _PER_LINE}]}

    lines = {str(number): remarks(line) for number, line in dialogue.voices().items()}
    return _object(lines) | {"$defs": {"entity": _span(dialogue.entities(), spans)}}


def links_schema(agent: Agent, dialogue: Dialogue, result: Sequence[Quadruple], spans: bool) -> Schema:
    asked, shared = subjects(agent, result), {"$ref": "#/$defs/span"}
    if agent == "om":
        lines = {key: dialogue.lines[each.line - 1] for key, each in asked.items()}
        return _object({key: _span(mentions(line), spans, nullable=True) for key, line in lines.items()})
    if agent == "oe":
        return _object(dict.fromkeys(asked, shared)) | {"$defs": {"span": _span(dialogue.entities(), spans)}}
    several = {"type": "array", "items": shared, "maxItems": _PER_ENTITY}
    span = _span(mentions(*dialogue.voices().values()), spans)
    return _object(dict.fromkeys(asked, several)) | {"$defs": {"span": span}}


def _span(choices: Sequence[str], spans: bool, nullable: bool = False) -> Schema:
    if spans and 0 < len(choices) <= MAX_CHOICES:
        return {"enum": [*choices, None] if nullable else list(choices)}
    return {"type": ["string", "null"] if nullable else "string"}


def _object(properties: Mapping[str, Any]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _split_key(key: str) -> tuple[int, str]:
    """The line's number, or 0 if the model left it out, and the rest."""
    numbered = _NUMBERED.match(key)
    return (int(numbered[1]), key[numbered.end() :]) if numbered else (0, key)


def _parse(text: str, kind: type[T]) -> T | None:
    """A server that cannot constrain its output wraps it in thoughts or a code fence."""
    text = text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=kind)
    except (ValueError, RecursionError):
        return None
