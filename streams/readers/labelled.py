"""Reads an owner's labelled examples: a `text` and any of the meaning scores, as CSV or JSON Lines."""

import csv
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import orjson

from reticent.processors.meaning.adapt import Labelled
from reticent.processors.meaning.model import SCORES
from reticent.schemas.errors import ReticentError
from reticent.streams.readers.base import Note

MAX_BYTES = 16 * 2**20
MAX_EXAMPLES = 50_000
_HEADER_LINES = 20  # a title may stand above the header
_WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_EXPECTED = f"`text` and at least one of {', '.join(SCORES)}"

Records = Iterator[tuple[int, Mapping[str, Any]]]


def read_labelled(path: Path, note: Note) -> list[Labelled]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ReticentError(f"{path} is over {MAX_BYTES // 2**20} MiB; give a sample of it")
    try:
        lines = io.StringIO(normalize("NFC", content.decode("utf-8-sig")), newline=None).readlines()
        is_json = next((line.lstrip() for line in lines if line.strip()), "").startswith(("{", "["))
        examples = _examples(_json_records(lines) if is_json else _table_records(lines), note)
    except UnicodeDecodeError:
        raise ReticentError(f"{path} is not UTF-8; save it as UTF-8") from None
    except ValueError as error:
        raise ReticentError(f"{path}: {error}") from None
    return examples


def _examples(records: Records, note: Note) -> list[Labelled]:
    examples, skipped = [], 0
    ignored: set[str] = set()
    for number, record in records:
        ignored |= record.keys() - {"text", "", *SCORES}
        labels = {name: _label(name, record[name], number) for name in SCORES if record.get(name) not in (None, "")}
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


def _table_records(lines: list[str]) -> Records:
    start, delimiter, names = _header(lines)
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


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter in ",;\t|":
            names = [_name(cell.strip(' "\n')) for cell in line.split(delimiter)]
            if "text" in names and set(names) & set(SCORES):
                if repeated := [name for name in ("text", *SCORES) if names.count(name) > 1]:
                    raise ValueError(f"line {number} names the column `{repeated[0]}` twice")
                return number, delimiter, names
    raise ValueError(f"found no header; it must name {_EXPECTED}")


def _name(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())
