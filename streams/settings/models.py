"""Loads the weights that the fold is given."""

from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import crc32
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from reticent import processors, schemas
from reticent.processors.engine import Models
from reticent.processors.meaning import MeaningModel
from reticent.processors.routing import AddressingModel, KindModel
from reticent.schemas.errors import BadSettings
from reticent.streams.limits.files import MIB

MAX_WEIGHTS_BYTES = 64 * MIB

_PURE_ROOMS = [Path(room.__file__ or "").parent for room in (schemas, processors)]
SHIPPED = _PURE_ROOMS[1] / "weights"


@cache
def load_models(folder: str = "") -> Models:
    """The shipped weights, each replaced by the one of the same name in `folder` if that has it."""
    names = ("meaning.npz", "addressing.npz")
    adapted = [name for name in names if folder and (Path(folder) / name).is_file()]
    if folder and not adapted:
        raise BadSettings(f"models.path: {folder} holds neither {names[0]} nor {names[1]}")
    meaning, addressing = ((Path(folder) if name in adapted else SHIPPED) / name for name in names)
    try:
        return Models(
            MeaningModel(_arrays(meaning)),
            AddressingModel(_arrays(addressing), _kinds()),
            _version(meaning, addressing),
        )
    except (ValueError, KeyError, EOFError, BadZipFile, ZlibError, MemoryError) as error:
        raise BadSettings(f"models.path: cannot use the weights in {folder or SHIPPED}: {error}") from None


@cache
def _kinds() -> KindModel:
    """The kinds of line are not adapted, so all the addressing weights share them."""
    return KindModel(_arrays(SHIPPED / "kinds.npz"))


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    if path.stat().st_size > MAX_WEIGHTS_BYTES or _unpacked_size(path) > MAX_WEIGHTS_BYTES:
        raise ValueError(f"{path.name} is over {MAX_WEIGHTS_BYTES // MIB} MiB, packed or unpacked")
    with np.load(path) as archive:
        return dict(archive)


def _unpacked_size(path: Path) -> int:
    with ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _version(*weights: Path) -> str:
    """Checksums of the pure code and of the weights, so that no change of behaviour can go unnamed."""
    sources = [path for room in _PURE_ROOMS for path in sorted(room.rglob("*.py"))]
    code = crc32("".join(path.read_text(encoding="utf-8") for path in sources).encode())
    code = crc32((SHIPPED / "kinds.npz").read_bytes(), code)
    return "-".join(f"{checksum:08x}" for checksum in (code, *(crc32(path.read_bytes()) for path in weights)))
