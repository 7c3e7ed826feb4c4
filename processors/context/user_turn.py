"""Writes a prompt's material as text. All that people wrote is quoted, and the target is the last line."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from reticent.processors.chat.clock import DAY, HOUR
from reticent.processors.context import wording
from reticent.processors.context.quoting import quote, quote_unless_plain
from reticent.schemas.fields import YEAR_10000
from reticent.schemas.material import Document, Material, Remark
from reticent.schemas.state import UNKNOWN_TIME, Line, Referent

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # in any locale


def words_of(asked: Sequence[Line]) -> str:
    return " ".join(line.text for line in asked if line.text)


def local_time(ts: float, timezone: str) -> datetime:
    return datetime.fromtimestamp(min(ts, YEAR_10000 - 2 * DAY), ZoneInfo(timezone))


def user_turn(material: Material, now: float, timezone: str) -> str:
    asked = material.asked
    transcript = Transcript([*material.lines, *(remark.line for remark in material.remarks)], now, timezone)
    sections = {
        _situation(material, now, timezone): [""],
        wording.PASSAGES: [*map(_document, material.passages)],
        wording.ROOT: [transcript.row(material.root)] if material.root else [],
        wording.BACKGROUND: [*transcript.rows(material.background, material.gaps)],
        wording.REFERENTS: [*map(_referent, material.referents)],
        wording.REMARKS: [*map(transcript.remark, material.remarks)],
        wording.FACTS: [f"- {quote(fact.text)} (noted {_days_ago(now - fact.ts)})" for fact in material.facts],
        wording.PARENT: [transcript.row(material.parent)] if material.parent else [],
        wording.QUOTE: [quote(material.quote)] if material.quote else [],
        wording.DOCUMENTS: [*map(_document, material.documents)],
        f"{wording.TARGET} {transcript.label(asked[0])}{''.join(map(_cut_note, asked))}:": [
            quote_unless_plain(words) if (words := words_of(asked)) else wording.NO_WORDS
        ],
    }
    return "\n\n".join("\n".join([heading, *rows]).rstrip("\n") for heading, rows in sections.items() if rows)


class Transcript:
    """Labels lines by user id: people who share a display name get a number, and only the bot is an unquoted You."""

    def __init__(self, lines: Iterable[Line], now: float, timezone: str) -> None:
        self._now, self._timezone = now, timezone
        self._labels: dict[str, str] = {}
        names: list[str] = []
        for line in sorted(lines, key=lambda line: not line.name):  # a quoted parent has an author but no name
            if not line.own and line.author not in self._labels:
                name = line.name or "someone"
                names.append(name)
                self._labels[line.author] = quote(name) + (f" #{names.count(name)}" if names.count(name) > 1 else "")

    def label(self, line: Line) -> str:
        carried = filter(None, [line.image and "an image", line.attachment and quote(line.attachment)])
        return self._labels.get(line.author, '"someone"') + "".join(f" (with {each})" for each in carried)

    def rows(self, lines: Iterable[Line], gaps: Sequence[str]) -> Iterator[str]:
        for line in lines:
            if line.id in gaps:
                yield wording.GAP
            yield self.row(line)

    def row(self, line: Line) -> str:
        if line.own:
            label = f"You (to {self._labels[line.author]})" if line.author in self._labels else "You"
            text = quote(line.text) if line.text else "(an answer whose text is not known)"
        else:
            label, text = self.label(line), quote(line.text)
        return f"{label}: {text}{_cut_note(line)}{age_note(line.ts, self._now, self._timezone)}"

    def remark(self, remark: Remark) -> str:
        line = remark.line
        view = f"{self.label(line)} was {remark.polarity} about {quote(remark.entity)}"
        return f"- {view}: {quote(line.text)}{age_note(line.ts, self._now, self._timezone)}"


def age_note(ts: float, now: float, timezone: str) -> str:
    seconds = now - ts
    if ts == UNKNOWN_TIME:
        return ""
    if seconds < 2 * HOUR:
        return f" ({seconds // 60:.0f} min ago)" if seconds >= 60 else " (just now)"
    then = local_time(ts, timezone)
    days = (local_time(now, timezone).date() - then.date()).days
    day = f"{_WEEKDAYS[then.weekday()][:3]}, " if days > 1 else ""
    return f" ({day}{_days_ago(days * DAY)}, {then:%H:%M})" if days else f" ({seconds // HOUR:.0f} h ago)"


def _days_ago(seconds: float) -> str:
    days = int(seconds // DAY)
    return "today" if days < 1 else "yesterday" if days == 1 else f"{days} days ago"


def _cut_note(line: Line) -> str:
    """The fold keeps only the start of a long message."""
    missing = line.size - len(line.text)
    return f" [its last {missing:,} characters are cut]" if line.text and missing > 0 else ""


def _situation(material: Material, now: float, timezone: str) -> str:
    moment = local_time(now, timezone)
    offset = f"UTC{moment:%z}"[:8].removesuffix("+0000")
    zone = timezone if timezone == offset else f"{timezone}, {offset}"
    title = f" This chat is {quote(material.title)}." if material.title else ""
    topic = f" Its topic is {quote(material.topic)}." if material.topic else ""
    return f"It is {_WEEKDAYS[moment.weekday()]}, {moment:%Y-%m-%d %H:%M} ({zone}).{title}{topic}"


def _referent(referent: Referent) -> str:
    if referent.mention:
        return f"- {quote(referent.mention)} meant {quote(referent.entity)}"
    return f'- the thing discussed last, so most likely the next "it": {quote(referent.entity)}'


def _document(document: Document) -> str:
    label = " ".join(filter(None, [quote_unless_plain(document.kind), document.name and quote(document.name)]))
    if not document.text:
        return f"- {label} cannot be read: {document.note}. Say so if the answer depends on it, and do not guess."
    return f"- {label}{f' ({document.note})' if document.note else ''}: {quote(document.text)}"
