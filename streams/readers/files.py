"""Files that together form one log."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, NamedTuple

import msgspec

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Event
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers import events
from reticent.streams.readers.base import Note, Numbered, ReadContext, Reader, rewind
from reticent.streams.readers.formats import NoChat, UnknownFormat, platform_format, recognise
from reticent.streams.readers.source import Batch, Source
from reticent.streams.readers.telegram_html import folders

# A batch is folded chat by chat, so in a large one each state stays longer in the CPU's cache.
_BATCH_EVENTS, _BATCH_BYTES = 10_000, 2 * 1024 * 1024


class _File(NamedTuple):
    path: Path  # as the user named it
    content: Path
    reader: Reader


class _Signed(msgspec.Struct, gc=False):
    author: Author | None = None


class LogFiles(Source):
    """Every file is recognised at once, so that a wrong one is refused before any work is done."""

    def __init__(self, paths: Iterable[Path], note: Note = lambda _: None) -> None:
        super().__init__()
        self._note = note
        self._quoted_bots: dict[Author, None] = {}
        self._files: list[_File] = []
        self._copies: list[IO[bytes]] = []
        for path in folders.in_page_order(paths):
            if path.is_dir():
                self._add_folder(path)
            elif path.name == folders.ACCOUNT_PAGE and path.is_file():
                self._add_folder(path.parent)
            else:
                self._add(path, NoChat)
        for remark in folders.left_out(file.path for file in self._files):
            note(remark)
        self.size = sum(file.content.stat().st_size for file in self._files)

    def batches(self, *, quietly: bool = False) -> Iterator[Batch]:
        context = ReadContext((lambda _: None) if quietly else self._note, self.titles, self._quoted_bots)
        before = 0
        for path, content, reader in self._files:
            with content.open("rb") as file:
                for taken in _in_batches(reader(file, path, context), file):
                    batch = Batch.of(taken, f"{path}, line", done=before + file.tell())
                    yield batch._replace(format=platform_format(reader))
                before += file.tell()
        context.finish()

    def authors(self) -> Iterator[Author]:
        if all(file.reader is events.read_lines for file in self._files):
            try:
                for file in self._files:
                    yield from _skim_authors(file.content)
                return
            except (ValueError, RecursionError):  # a bad line, or a spelling that only the full reader knows
                pass
        yield from super().authors()
        yield from self._quoted_bots

    def _add_folder(self, folder: Path) -> None:
        before = len(self._files)
        paths = sorted(path for path in folder.iterdir() if path.is_file() and path.name != folders.ACCOUNT_PAGE)
        if folder / "result.json" in paths and any(map(folders.is_page, paths)):
            self._note(f"{folder} holds its chat as JSON and as HTML, so only the JSON is read")
            paths = [path for path in paths if not folders.is_page(path)]
        for path in folders.in_page_order(paths):
            self._add(path, UnknownFormat)
        for path in folders.pages_below(folder) if len(self._files) == before else ():
            self._add(path, UnknownFormat)
        if len(self._files) == before:
            hint = f"; for its subfolders, give {folder / '*'}" if any(map(Path.is_dir, folder.iterdir())) else ""
            raise UnknownFormat(f"the folder {folder} holds no chat log{hint}")

    def _add(self, path: Path, skipped: type[UnknownFormat]) -> None:
        try:
            content = path if path.is_file() else self._copy(path)
            with content.open("rb") as file:
                self._files.append(_File(path, content, recognise(file, path)))
        except OSError as error:
            raise ReticentError(f"cannot read {path}: {error.strerror}") from None
        except skipped as error:
            self._note(f"skipped: {error}")

    def _copy(self, path: Path) -> Path:
        """A pipe can be read only once."""
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as pipe:
            copy = NamedTemporaryFile(prefix="reticent-")  # noqa: SIM115 - it lives as long as this object
            self._copies.append(copy)
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        return Path(copy.name)


def read_events(*paths: Path) -> Iterator[Event | DeadLetter]:
    """The events of files that form one log. A record that cannot be read comes as a dead letter with its line."""
    for batch in LogFiles(paths).batches():
        yield from batch.bad
        yield from batch.events


def _in_batches(numbered: Iterator[Numbered], file: IO[bytes]) -> Iterator[list[Numbered]]:
    """Long messages make short batches, so that a batch is bounded in bytes too."""
    taken: list[Numbered] = []
    start = 0
    while more := list(islice(numbered, 50)):
        taken += more
        if len(taken) >= _BATCH_EVENTS or file.tell() - start >= _BATCH_BYTES:
            yield taken
            taken, start = [], file.tell()
    if taken:
        yield taken


def _skim_authors(path: Path) -> Iterator[Author]:
    """Several times faster than reading the events."""
    decode_lines = msgspec.json.Decoder(_Signed).decode_lines
    with path.open("rb") as file:
        rewind(file)
        while chunk := file.read(MAX_RECORD_BYTES) + file.readline(MAX_RECORD_BYTES):
            yield from filter(None, {signed.author: None for signed in decode_lines(chunk)})
