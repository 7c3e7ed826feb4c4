"""What `reticent aspects` has read so far, so that it can go on after an interruption.

The file holds no word, name or id from the chat: only positions in a window, under the hash of that window's content.
Once a message is erased or has expired, nothing can be read back from them.
"""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reticent.processors.aspects.dialogue import speaker
from reticent.processors.aspects.windows import insight_of
from reticent.processors.erasure.events import redact
from reticent.schemas.codec import decode, encode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Insight, Opinion, Polarity
from reticent.schemas.outputs import Window

_Span = tuple[int, int]  # its start and end in the window's text


class _Placed(Struct, frozen=True, array_like=True):
    lines: tuple[int, ...]  # the one that voices the opinion comes first
    entity: _Span
    opinion: _Span
    mention: _Span
    polarity: Polarity


class _Entry(Struct, frozen=True, kw_only=True):
    v: Literal[2]  # version 1 was the whole insight
    window: str
    reward: float
    path: Literal["accepted", "reflected", "merged"]
    opinions: tuple[_Placed, ...]


class Progress:
    """The insights on these windows, kept one a line in a file for each server, model and α."""

    def __init__(self, deployment: Deployment, folder: Path | None, windows: Sequence[Window]) -> None:
        reader = encode(
            [deployment.llm.base_url, deployment.aspects.model or deployment.llm.model, deployment.aspects.alpha]
        )
        folder = folder or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reticent"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = folder / f"aspects-{blake2b(reader, digest_size=6).hexdigest()}.jsonl"
        self.path.touch(mode=0o600)
        self._windows = {window.id: window for window in windows}
        self.insights = {insight.id: insight for insight in self._stored()}

    def add(self, insight: Insight) -> None:
        self.insights[insight.id] = insight
        with self.path.open("ab") as file:
            file.write(b"\n" + encode(_entry(insight, self._windows[insight.id])))

    def erase_from_version_1(self, erased: Mapping[str, Container[str]]) -> None:
        """Those lines quote the chat. `erased` holds the ids of messages, by chat key."""
        for path in self.path.parent.glob("aspects-*.jsonl"):
            lines = path.read_bytes().split(b"\n")
            if (kept := [_redacted(line, erased) for line in lines]) != lines:
                (partial := path.with_suffix(".partial")).touch(mode=0o600)
                partial.write_bytes(b"\n".join(kept))
                partial.replace(path)

    def _stored(self) -> Iterator[Insight]:
        for line in self.path.read_bytes().splitlines():
            # An interruption may have torn the line, and it may be of another log.
            with suppress(BadRecord, LookupError):
                entry = decode(line, _Entry)
                yield _insight(entry, self._windows[entry.window])
            with suppress(BadRecord):
                yield decode(line, Insight)


def _redacted(line: bytes, erased: Mapping[str, Container[str]]) -> bytes:
    try:
        insight = decode(line, Insight)
    except BadRecord:
        return line
    kept = redact(insight, erased.get(insight.key, ()), "")
    return line if kept is insight else encode(kept)


def _text(window: Window) -> str:
    """Every span of an insight occurs in it, since spans are spelt as in the dialogue."""
    return " ".join(word for line in window.lines for word in f"{speaker(line)} {line.text}".split())


def _entry(insight: Insight, window: Window) -> _Entry:
    text, ids = _text(window), [line.id for line in window.lines]

    def span(words: str) -> _Span:
        return (start := text.index(words)), start + len(words)

    opinions = tuple(
        _Placed(
            tuple(map(ids.index, said.messages)),
            span(said.entity),
            span(said.opinion),
            span(said.mention or ""),
            said.polarity,
        )
        for said in insight.opinions
    )
    return _Entry(v=2, window=window.id, reward=insight.reward, path=insight.path, opinions=opinions)


def _insight(entry: _Entry, window: Window) -> Insight:
    text = _text(window)
    opinions = tuple(
        Opinion(
            speaker=window.lines[placed.lines[0]].author,
            entity=text[slice(*placed.entity)],
            opinion=text[slice(*placed.opinion)],
            polarity=placed.polarity,
            mention=text[slice(*placed.mention)] or None,
            messages=tuple(window.lines[place].id for place in placed.lines),
        )
        for placed in entry.opinions
    )
    return insight_of(window, opinions, entry.reward, entry.path)
