"""IRC logs, as irssi, WeeChat, ZNC, HexChat and the common archive bots write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import IO

from reticent.schemas.codec import dead_letter
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Message
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.readers.base import Numbered, ReadContext, numbered_lines

_HOUR, _DAY = 3600, 86_400
_JITTER_SECONDS = 180  # merged logs step back a little
_UNDATED = date(2000, 1, 1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_DAY = rf"(?P<month>{'|'.join(_MONTHS)}) +(?P<day>\d\d?)"

_STAMPED = re.compile(
    rf"""[ ]*(?:(?P<channel>[^\s\[]\S{{0,99}})[ ](?=\d{{4}}-))?
    \[?(?:(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?)[T ]|{_MONTH_DAY.replace(" ", "[ ]")}[ ])?
    \[?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?
    (?:[ ]?(?P<half>[ap])m)?(?:Z|(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d))?\]?(?=[\s<]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_NICK = r"[~&@%+]?(?P<nick>[^\s<>*=:-][^\s<>]{0,63})"
_SAID = (
    re.compile(r"\s*<[ ~&@%+]{0,16}(?P<nick>[^\s>-][^>\t]{0,63})>\s*(?P<text>.*)", re.DOTALL),
    re.compile(rf"\s*\*\s+{_NICK}\s(?!has (?:joined|left|quit)|is now known as|sets mode)(?P<text>.*)", re.DOTALL),
    re.compile(rf"\t{_NICK}\t(?P<text>.*)", re.DOTALL),  # WeeChat
    re.compile(r" \((?P<nick>[^\s/]{1,64})/#\S+\) (?P<text>.*)", re.DOTALL),  # irssi, from another window
)
_SYSTEM = ("===", "---", "***", "-!-")
_NEW_DAY = re.compile(rf"(?:Log opened|Day changed|BEGIN LOGGING AT) \w+ {_MONTH_DAY} (?:\S+ )?(?P<year>\d{{4}})", re.I)
_DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./]?(0[1-9]|1[0-2])[-_./]?(0[1-9]|[12]\d|3[01])(?!\d)")
_CHANNEL_IN_NAME = re.compile(r"(?<![a-zA-Z])#.*?(?=[-_.]?\d{4}-?\d\d-?\d\d|\.(?:weechat)?log$|\.txt$|$)", re.I)
_FORMATTING = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d-\x1f]")


def is_log_line(line: bytes) -> bool:
    text = line.decode(errors="replace")
    stamp = _STAMPED.match(text)
    rest = text[stamp.end() :] if stamp else text
    if stamp and (_said(rest) or rest.lstrip().startswith((*_SYSTEM, "-->", "<--"))):
        return True
    return bool(_NEW_DAY.search(text))


def read(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    """A message's id is its line number from 0. It runs on when a channel continues in another file."""
    clock, default_chat = _Clock(path), _chat_of(path)
    chats: set[str] = set()
    number = garbled = 0
    for number, raw in numbered_lines(file):
        line = _FORMATTING.sub("", raw.decode(errors="replace"))
        stamp = _STAMPED.match(line)
        try:
            if len(raw) > MAX_RECORD_BYTES:
                raise BadRecord("the line is over 1 MiB")
            if "\r" in line and is_log_line(raw.partition(b"\r")[2]):
                raise BadRecord("lines end with a carriage return alone here; save the file with LF or CRLF")
            if not stamp:
                _read_unstamped(line, clock, is_title=not chats)
            elif said := _said(line[stamp.end() :]):
                chat, nick = stamp["channel"] or default_chat, said["nick"].strip()
                chats.add(chat)
                garbled += "\ufffd" in line and "\ufffd".encode() not in raw
                line_id = str(context.lines_before.get(chat, 0) + number - 1)
                ts = clock.read(stamp)
                yield (
                    number,
                    Message(chat=chat, id=line_id, ts=ts, author=Author(nick, nick), text=said["text"].strip()),
                )
        except BadRecord as error:
            yield number, dead_letter(raw, str(error))
    context.lines_before |= {chat: context.lines_before.get(chat, 0) + number for chat in chats}
    if garbled:
        context.note(f"{path}: {garbled} messages are not UTF-8, and lost some letters; save the file as UTF-8")
    if chats and not clock.dated:
        context.note(f"{path}: neither its name nor its lines give a date, so it starts on {_UNDATED}")


def _said(rest: str) -> re.Match[str] | None:
    return next(filter(None, (spelling.match(rest) for spelling in _SAID)), None)


def _read_unstamped(line: str, clock: "_Clock", *, is_title: bool) -> None:
    if line.lstrip().startswith(_SYSTEM):
        if day := _NEW_DAY.search(line):
            clock.start_day(int(day["year"]), _month(day), int(day["day"]))
    elif _said(line) or not is_title:
        raise BadRecord("not a line of an IRC log: it does not start with a time such as [12:34]")


def _month(found: re.Match[str]) -> int:
    return _MONTHS.index(found["month"].lower()) + 1


def _chat_of(path: Path) -> str:
    """The channel, where the file or its folder is named after one. Otherwise the file is a chat of its own."""
    channel = _CHANNEL_IN_NAME.search(path.name) or _CHANNEL_IN_NAME.search(path.absolute().parent.name)
    name = channel[0] if channel else re.sub(r"(?<=.)(\.(raw|ascii|txt|log|weechatlog))+$", "", path.name, flags=re.I)
    return name.encode(errors="replace").decode()[:128]


class _Clock:
    """Turns times of day into moments in UTC. A time that steps back has passed noon or midnight."""

    def __init__(self, path: Path) -> None:
        self.start_day(*_UNDATED.timetuple()[:3])
        self.dated = False
        self._counts_to_24 = False
        if found := _DATE_IN_PATH.search(path.name) or _DATE_IN_PATH.search("/".join(path.parts[-4:])):
            with suppress(BadRecord):
                self.start_day(*map(int, found.groups()))

    def start_day(self, year: int, month: int, day: int) -> None:
        try:
            self._day = date(year, month, day)
        except ValueError:
            raise BadRecord(f"there is no date {year}-{month:02}-{day:02}") from None
        self._shift = self._latest = 0
        self.dated = True

    def read(self, stamp: re.Match[str]) -> float:
        hour, minute, second = int(stamp["hour"]), int(stamp["minute"]), int(stamp["second"] or 0)
        if stamp["half"]:
            hour = hour % 12 + 12 * (stamp["half"].lower() == "p")
        if hour > 23 or minute > 59 or second > 60:
            raise BadRecord(f"there is no time {stamp['hour']}:{stamp['minute']}:{second:02}")
        if stamp["date"]:
            self.start_day(*map(int, re.split(r"\D", stamp["date"])))
        elif stamp["month"]:
            new_year = _month(stamp) < self._day.month - 6
            self.start_day(self._day.year + new_year, _month(stamp), int(stamp["day"]))
        if stamp["half"] or not 1 <= hour <= 12:
            self._counts_to_24 = True
            self._shift += self._shift % _DAY
        seconds = hour * _HOUR + minute * 60 + second
        while seconds + self._shift < self._latest - _JITTER_SECONDS:
            self._shift += _DAY if self._counts_to_24 else _DAY // 2
        self._latest = seconds + self._shift
        zone = stamp["zone"] and int(stamp["zone"]) * _HOUR + int(stamp["zone"][0] + stamp["zone_minutes"]) * 60
        ts = (self._day - date(1970, 1, 1)).days * _DAY + self._latest - int(zone or 0)
        if not 0 <= ts < 1e11:
            raise BadRecord(f"the year {self._day.year} is not one of an IRC log")
        return float(ts)
