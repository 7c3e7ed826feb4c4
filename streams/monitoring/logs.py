"""The process's own log lines, as text or JSON. They hold no message text and no secret."""

import logging
import os
import re
import sys
import traceback
from dataclasses import dataclass, field
from datetime import UTC, datetime

import orjson

from reticent.schemas.deployment import Logging
from reticent.streams.settings.environment import SECRET_NAME

REPEAT_SECONDS = 60
MAX_LINES_FROM_ONE_PLACE = 20  # in that time, however their words differ
MAX_MESSAGE_CHARACTERS = 2000

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def redact(text: str) -> str:
    for name, secret in os.environ.items():
        if SECRET_NAME.match(name) and len(secret.strip()) >= 4:
            text = text.replace(secret.strip(), f"<{name}>")
    return _URL_CREDENTIALS.sub("", text)


def _one_line(text: str) -> str:
    """Control characters spelled out, so that text can neither forge a line nor steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class Formatter(logging.Formatter):
    """What a caller passes as `extra` becomes fields."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, level = redact(record.getMessage())[:MAX_MESSAGE_CHARACTERS], record.levelname.lower()
        fields = {
            name: value if isinstance(value, int | float) else redact(str(value))
            for name, value in _extras(record).items()
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own words may quote a message, so only its type and place are kept.
            frames = traceback.extract_tb(record.exc_info[2])[-6:]
            fields["error"] = record.exc_info[0].__name__
            fields["at"] = " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
        if self._as_json:
            line = {"time": time, "level": level, "logger": record.name, "message": message}
            return orjson.dumps(line | fields).decode()
        return _one_line(" ".join([time, level, message, *(f"{name}={value}" for name, value in fields.items())]))


@dataclass
class _Period:
    """What one line of code has logged lately."""

    start: float
    said: set[int] = field(default_factory=set)  # hashes
    left_out: int = 0


class Unrepeated(logging.Filter):
    """Lets a warning or error through once a minute, since an outage repeats one hundreds of times a second.

    The next line from the same place in the code says how many were left out.
    """

    def __init__(self) -> None:
        self._periods: dict[tuple[str, int], _Period] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if record.name == "kafka.net.selector":  # it calls every busy moment a stall
            return False
        place = record.pathname, record.lineno
        period = self._periods.get(place)
        if period is None or not 0 <= record.created - period.start < REPEAT_SECONDS:
            period = self._periods[place] = _Period(record.created, left_out=period.left_out if period else 0)
        words = hash((record.getMessage(), str(_extras(record)), record.exc_info and record.exc_info[0]))
        if words in period.said or len(period.said) >= MAX_LINES_FROM_ONE_PLACE:
            period.left_out += 1
            return False
        period.said.add(words)
        if period.left_out:
            record.left_out, period.left_out = period.left_out, 0
        return True


def _extras(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if name not in _BUILT_IN}


def configure(settings: Logging) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(Unrepeated())
    handler.setFormatter(Formatter(settings.format == "json"))
    # Libraries stay at warnings whatever the level: below it, they log whole requests.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _level(settings)), force=True)
    logging.getLogger("reticent").setLevel(_level(settings))


def _level(settings: Logging) -> int:
    return logging.getLevelNamesMapping()[settings.level.upper()]
