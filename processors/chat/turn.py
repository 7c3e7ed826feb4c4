"""What a rule's test is given, and what it returns."""

from typing import NamedTuple

from msgspec import Struct

from reticent.processors.meaning import Meaning
from reticent.processors.routing import Route
from reticent.schemas.events import Message
from reticent.schemas.state import Task


class Turn(Struct, frozen=True, gc=False):
    """A task that is put to the rules."""

    task: Task


class Arrival(Turn, frozen=True, gc=False):
    """The turn of a message that has just come, when more is known of it than a waiting task keeps."""

    message: Message
    meaning: Meaning
    words: str  # its text without the bot's name
    route: Route  # how surely it is for the bot, and what kind of line it is
    continues: Task | None  # the waiting task that it is a further part of


class Finding(NamedTuple):
    """Whether a rule holds, with the figures that `explain` shows. A test returns None where its rule has no say."""

    holds: bool
    value: float | None = None
    limit: float | None = None
    setting: str = ""


HOLDS = Finding(True)


def reaches(value: float, limit: float, setting: str) -> Finding:
    return Finding(value >= limit, value, limit, setting)


def is_below(value: float, limit: float, setting: str) -> Finding:
    return Finding(value < limit, value, limit, setting)
