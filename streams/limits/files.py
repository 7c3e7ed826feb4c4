"""Reads a user's small files whole. Each has a size limit, which holds for a pipe or a device too."""

from pathlib import Path

from reticent.schemas.errors import ReticentError

MIB = 1024 * 1024


class BadFile(ReticentError):
    """The file is missing, too large or not text."""


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise BadFile(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise BadFile(f"{path} is over {max_bytes / MIB:g} MiB, the limit for such a file")
    return content


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8 text without its byte-order mark, and with every line ending in a line feed alone."""
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise BadFile(f"{path} is not UTF-8 text; save it as UTF-8") from None
