"""Reads an owner's labels, as CSV or JSON Lines: texts with meaning scores, or which messages were for the bot."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

import orjson

from reticent.processors.meaning.model import SCORES
from reticent.schemas.errors import ReticentError
from reticent.streams.readers.base import Note

MAX_BYTES = 16 * 2**20
MAX_EXAMPLES = 50_000
_HEADER_LINES = 20  # a title may stand above the header
_WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_LABELS = ("addressed", *SCORES)
_EXPECTED = f"`text` and at least one of {', '.join(_LABELS)}"
_ADDRESSED = ("chat", "message", "addressed")

Records = Iterator[tuple[int, Mapping[str, Any]]]
T = TypeVar("T")


class _Columns(NamedTuple):
    key: str
    labels: tuple[str, ...]  # a header names the key and at least one of these
    described: str


_BY_ID = _Columns("message", ("addressed",), "`message` and `addressed`")


class Labelled(NamedTuple):
    text: str
    labels: Mapping[str, float]  # `addressed`, or by the names in SCORES, in their ranges


def read_labelled(path: Path, note: Note) -> list[Labelled]:
    return _read(path, lambda records: _examples(records, note), _Columns("text", _LABELS, _EXPECTED))


def read_addressed(path: Path) -> dict[tuple[str, str], bool]:
    """Whether each message was for the bot, by its chat and id. The chat is "" where the file names none."""
    return _read(path, _addressed, _BY_ID)


def names_messages(path: Path) -> bool:
    """Whether the file labels messages by their ids, and gives no texts."""
    with suppress(ReticentError):
        return _read(
            path, lambda records: next(records, (0, {}))[1].keys() & {"text", "message"} == {"message"}, _BY_ID
        )
    return False


def _read(path: Path, parse: Callable[[Records], T], columns: _Columns) -> T:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ReticentError(f"{path} is over {MAX_BYTES // 2**20} MiB; give a sample of it")
    try:
        lines = io.StringIO(normalize("NFC", content.decode("utf-8-sig")), newline=None).readlines()
        is_json = next((line.lstrip() for line in lines if line.strip()), "").startswith(("{", "["))
        return parse(_json_records(lines) if is_json else _table_records(lines, columns))
    except UnicodeDecodeError:
        raise ReticentError(f"{path} is not UTF-8; save it as UTF-8") from None
    except ValueError as error:
        raise ReticentError(f"{path}: {error}") from None


def _addressed(records: Records) -> dict[tuple[str, str], bool]:
    labels = {}
    for number, record in records:
        chat, message, label = ("" if record.get(name) is None else str(record[name]) for name in _ADDRESSED)
        if not message or _WORDS.get(label.lower(), label) not in (0, 1, "0", "1"):
            raise ValueError(f"line {number} needs the id of a `message`, and yes or no for `addressed`")
        labels[chat, message.removeprefix("#")] = bool(_label("addressed", label, number))
    if not 0 < len(labels) <= MAX_EXAMPLES:
        raise ValueError(f"there must be from 1 to {MAX_EXAMPLES:,} labels, each with `message` and `addressed`")
    return labels


def _examples(records: Records, note: Note) -> list[Labelled]:
    examples, skipped = [], 0
    ignored: set[str] = set()
    for number, record in records:
        ignored |= record.keys() - {"text", "", *_LABELS}
        labels = {name: _label(name, record[name], number) for name in _LABELS if record.get(name) not in (None, "")}
        if not isinstance(text := record.get("text"), str):
            raise ValueError(f"line {number} has no `text`")
        if labels and text.strip():
            examples.append(Labelled(text, labels))
        else:
            skipped += 1
        if len(examples) > MAX_EXAMPLES:
            raise ValueError(f"there are over {MAX_EXAMPLES:,} examples; give a sample of them")
    if not examples:
        raise ValueError(f"there are no examples; each needs {_EXPECTED}")
    if ignored:
        note(f"ignored, since they are not scores: {', '.join(sorted(ignored))}")
    if skipped:
        note(f"lines skipped for having no text or no label: {skipped:,}")
    return examples


def _label(name: str, value: object, number: int) -> float:
    spelled, lowest = str(value).strip().lower(), -1 if name == "tone" else 0
    with suppress(ValueError):
        label = float(_WORDS.get(spelled, spelled.replace(",", ".").replace("−", "-")))
        if lowest <= label <= 1:
            return label
    raise ValueError(f"line {number}: `{name}` is {spelled[:40]!r}; write a number from {lowest} to 1, or yes or no")


def _json_records(lines: list[str]) -> Records:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = {_name(key): value for key, value in orjson.loads(line).items()}
            except (ValueError, AttributeError):
                raise ValueError(f"line {number} is not a JSON object; write one object on each line") from None
            yield number, record


def _table_records(lines: list[str], columns: _Columns) -> Records:
    start, delimiter, names = _header(lines, columns)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise csv.Error(f"more cells than the header has; put quotes around a text that holds {delimiter!r}")
            if any(cells) and [_name(cell) for cell in cells] != names:
                yield start + rows.line_num, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise ValueError(f"line {start + rows.line_num}: {error}") from None


def _header(lines: list[str], columns: _Columns) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter in ",;\t|":
            names = [_name(cell.strip(' "\n')) for cell in line.split(delimiter)]
            if columns.key in names and set(names) & set(columns.labels):
                if repeated := [name for name in (columns.key, *columns.labels) if names.count(name) > 1]:
                    raise ValueError(f"line {number} names the column `{repeated[0]}` twice")
                return number, delimiter, names
    raise ValueError(f"found no header; it must name {columns.described}")


def _name(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())
