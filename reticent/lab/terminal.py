"""Text for a terminal. What people wrote in a chat can neither move the cursor nor forge a line."""

import os
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

import typer

from reticent.schemas.reasons import Action

MARKS: dict[Action, str] = {"answer": "●", "reaction": "◆", "pending": "◌", "silent": "·"}
_COLOURS: dict[Action, str | None] = {"answer": "green", "reaction": "magenta", "pending": "yellow", "silent": None}
_BREAK = re.compile(r"\r\n|[\n\r\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, width: int = 10_000) -> str:
    """One line of at most `width` characters, with no control characters."""
    if len(text) > width:
        text = text[: width - 1] + "…"
    return text if text.isprintable() else _CONTROL.sub("\ufffd", _BREAK.sub("↵", text.replace("\t", " ")))


def paint(text: str, action: Action) -> str:
    return typer.style(text, fg=_COLOURS[action], dim=action == "silent" or None) if _has_colour() else text


def bold(text: str) -> str:
    return typer.style(text, bold=True) if _has_colour() else text


def tell(remark: str) -> None:
    print(f"reticent: {plain(remark)}", file=sys.stderr)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        sys.stdout.write(f"{line.rstrip()}\n")


def moment_of(ts: float) -> str:
    """As in `2026-01-05 09:30:00`, in UTC."""
    return datetime.fromtimestamp(min(ts, 253_402_300_799), UTC).isoformat(" ")[:19]


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@cache
def _has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
