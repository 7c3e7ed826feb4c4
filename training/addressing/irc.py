"""Reads the IRC disentanglement corpus of Kummerfeld et al. (2019): logs, and which of their lines are linked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reticent.schemas.events import Author, Message

_SPEECH = re.compile(r"\[(\d\d):(\d\d)\] <([^>]+)>\s*(.*)")
_HALF_DAY = 12 * 3600
_START = 1_000_000_000
_LEAD_IN_LINES = 300


class Log(NamedTuple):
    messages: list[Message]
    parents: dict[str, list[Message]]  # for each annotated message; empty if it starts a conversation

    @property
    def listeners(self) -> dict[str, dict[str, float]]:
        return {child: {parent.author.id: 1.0 for parent in parents} for child, parents in self.parents.items()}

    def players(self, least: int) -> list[Author]:
        """Those with at least so many annotated messages."""
        counts = Counter(message.author for message in self.messages if message.id in self.parents)
        return [author for author, count in counts.items() if count >= least]


def read_logs(folder: Path) -> Iterator[Log]:
    for annotation in sorted(folder.glob("*.annotation.txt")):
        spoken = _read_speech(annotation.with_name(annotation.name.replace(".annotation.", ".raw.")))
        links = defaultdict(list)
        for row in annotation.read_text(encoding="utf-8").splitlines():
            earlier, later = sorted(int(number) for number in row.split()[:2])
            links[later] += [spoken[earlier]] if earlier != later and earlier in spoken else []
        first, last = min(links) - _LEAD_IN_LINES, max(links)
        messages = [message for number, message in spoken.items() if first <= number <= last]
        yield Log(messages, {str(number): parents for number, parents in links.items() if number in spoken})


def _read_speech(path: Path) -> dict[int, Message]:
    """Messages by line number. Joins, parts and actions are left out."""
    spoken, now = {}, 0
    for number, row in enumerate(path.read_bytes().decode(errors="replace").split("\n")):
        if found := _SPEECH.match(row.rstrip()):
            clock, nick = int(found[1]) * 3600 + int(found[2]) * 60, found[3].strip()
            while clock < now - 120:  # midnight, or noon on a 12-hour clock
                clock += _HALF_DAY
            now = clock
            spoken[number] = Message(
                chat=path.name, id=str(number), ts=_START + now, author=Author(nick, nick), text=found[4]
            )
    return spoken
