"""What the agents answer. These types also give the JSON Schemas that constrain a model's output."""

from functools import cache
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from reticent.schemas.events import Polarity

T = TypeVar("T")

MAX_ANSWERS = 16

Agent = Literal["oe", "om", "em"]


class Quadruple(Struct, frozen=True):
    line: int  # where the opinion is voiced, counted from 1
    entity: str
    mention: str | None  # the word that refers back to the entity, such as "it"
    opinion: str
    polarity: Polarity


class Extraction(Struct, frozen=True):
    quadruples: tuple[Quadruple, ...]


class Link(Struct, frozen=True):
    """A narrow agent's answer for one of the spans that it was given."""

    given: str
    answer: str | None


class Links(Struct, frozen=True):
    links: tuple[Link, ...]


@cache
def schema_of(kind: type[Struct], most: int) -> dict[str, Any]:
    """For a list of `most` answers. The bound stops a small model that repeats itself, while its JSON is whole."""
    definitions = {
        name: definition | {"additionalProperties": False}
        for name, definition in msgspec.json.schema(kind)["$defs"].items()
    }
    root = definitions.pop(kind.__name__)  # servers want an object here, where msgspec puts a reference
    for answers in root["properties"].values():
        answers["maxItems"] = min(most, MAX_ANSWERS)
    return {**root, "$defs": definitions}


def parse(text: str, kind: type[T]) -> T | None:
    """None for a malformed answer. A server that cannot constrain its output wraps it in thoughts or a code fence."""
    text = text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=kind)
    except (ValueError, RecursionError):
        return None
