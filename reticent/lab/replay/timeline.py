"""A conversation with its decisions, a line each."""

import shutil
import sys
from collections.abc import Iterator, Mapping

from reticent.lab.replay.messages import Moment, name_of
from reticent.lab.terminal import MARKS, bold, duration, moment_of, paint, plain
from reticent.schemas.events import Message
from reticent.schemas.outputs import Decision

_PIPED_COLUMNS = 200


class Timeline:
    def __init__(self, titles: Mapping[str, str]) -> None:
        self._titles = titles
        self._heading = ""
        self._columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_COLUMNS

    def lines(self, moment: Moment) -> Iterator[str]:
        decision = moment.decision
        day, _, time = moment_of(decision.ts).partition(" ")
        if (heading := f"{chat_name(decision.chat, self._titles)} · {day} UTC") != self._heading:
            yield from [""] * bool(self._heading)
            yield bold(heading)
            self._heading = heading
        lead = f"{time} {plain(f'#{decision.message}'):>5} "
        after = "" if moment.is_arrival else f"↳ after {duration(moment.waited)}: "
        said = f"{label(decision)} {decision.emoji}".ljust(25) if decision.emoji else label(decision).ljust(26)
        words = plain(after + quote(moment.message), max(30, self._columns - len(lead + said)))
        is_background = decision.action == "silent" and not decision.addressed
        yield (
            paint(lead, "silent") + paint(said, decision.action) + (paint(words, "silent") if is_background else words)
        )


def label(decision: Decision) -> str:
    return f"{MARKS[decision.action]} {decision.action:<8} {decision.reason}"


def verdict(moment: Moment) -> str:
    """As in `pending (cooldown), then answer (waited) after 8 s`."""
    first, last = (f"{decision.action} ({decision.reason})" for decision in (moment.arrival, moment.decision))
    return first if moment.is_arrival else f"{first}, then {last} after {duration(moment.waited)}"


def quote(message: Message) -> str:
    return f"{plain(name_of(message.author), 32)}: {message.text or ('[image]' if message.image else '[no text]')}"


def chat_name(chat: str, titles: Mapping[str, str]) -> str:
    return plain(f"{titles[chat][:60]} ({chat})" if chat in titles else chat)
