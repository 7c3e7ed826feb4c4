"""What the agents answer. These types also give the JSON Schemas that constrain a model's output."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from reticent.schemas.events import Polarity

# The bound stops a small model that repeats itself, while its output is still valid JSON.
MAX_ANSWERS = 12
_BOUNDED = Meta(max_length=MAX_ANSWERS)

Agent = Literal["oe", "om", "em"]


class Quadruple(Struct, frozen=True):
    line: int  # where the opinion is voiced, counted from 1
    entity: str
    mention: str | None  # the word that refers back to the entity, such as "it"
    opinion: str
    polarity: Polarity


class Extraction(Struct, frozen=True):
    quadruples: Annotated[tuple[Quadruple, ...], _BOUNDED]


class Link(Struct, frozen=True):
    """A narrow agent's answer for one of the spans that it was given."""

    given: str
    answer: str | None


class Links(Struct, frozen=True):
    links: Annotated[tuple[Link, ...], _BOUNDED]
