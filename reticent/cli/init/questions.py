"""Asks until an answer passes its check, and keeps the answers."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import typer

from reticent.lab.terminal import plain
from reticent.schemas import overrides
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.streams.monitoring.logs import redact

T = TypeVar("T")

_LISTED = 30
_LOCAL = re.compile(r"localhost|\d+\.\d+\.\d+\.\d+|\[")


@dataclass
class Answers:
    settings: Overrides = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    invitation: str = ""  # how to bring the bot into a chat

    @property
    def deployment(self) -> Deployment:
        return overrides.deployment(overrides.split(self.settings)[1])

    def keep_secret(self, variable: str, secret: str) -> None:
        """It enters this process's environment too, where the checks look for it."""
        if not secret.isprintable():
            raise ReticentError("it holds a stray character; paste it again")
        self.secrets[variable] = os.environ[variable] = secret


def say(text: str) -> None:
    """A server's words may be in it."""
    print(f"  {plain(redact(text), 500)}", flush=True)


def until_accepted(attempt: Callable[[], T]) -> T:
    while True:
        try:
            return attempt()
        except ReticentError as error:
            say(f"That did not work: {error}")


def text(question: str, default: str | None = None) -> str:
    return str(typer.prompt(question, default, show_default=bool(default))).strip()


def secret(question: str) -> str:
    return str(typer.prompt(f"{question} (not shown)", hide_input=True))


def address(question: str, default: str | None = None) -> str:
    """People leave the scheme out. A server that goes by `localhost` or a number seldom has TLS."""
    url = text(question, default).rstrip("/")
    return url if "://" in url else f"{'http' if _LOCAL.match(url.lower()) else 'https'}://{url}"


def choice(question: str, options: Sequence[str], *, or_another: bool = False) -> str:
    """One of the options, by its number or its name."""
    for number, option in enumerate(options[:_LISTED], 1):
        say(f"{number:>2}. {option}")
    if len(options) > _LISTED:
        say(f"    and {len(options) - _LISTED} more, which you can type by name")
    known = {str(number): option for number, option in enumerate(options[:_LISTED], 1)}
    known |= {option.lower(): option for option in options}
    while True:
        answer = text(question, "1")
        if answer.lower() in known or (or_another and answer and not answer.isdecimal()):
            return known.get(answer.lower(), answer)
        say("Type one of the numbers above.")
