"""The secrets file: `NAME=value` lines in `reticent.env`, beside `reticent.toml`, so that the settings hold none."""

import json
import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from reticent.schemas.errors import BadSettings
from reticent.streams.limits.files import MIB, read_text

_HEADER = "# Reticent's secrets. Keep this file out of version control. A variable in the environment wins over it.\n"


def secrets_path(settings_path: Path) -> Path:
    return settings_path.with_name(f"{settings_path.stem}.env")


def load_secrets(settings_path: Path) -> None:
    """Put them into the environment, where everything that needs or redacts a secret looks for it."""
    path = secrets_path(settings_path)
    if path == settings_path or not path.is_file():
        return
    from dotenv.parser import parse_stream

    secrets: dict[str, str] = {}
    for line in parse_stream(StringIO(read_text(path, MIB))):
        if line.error or (line.key and (line.value is None or "\0" in line.original.string or "=" in line.key)):
            blank_lines = line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise BadSettings(f"{path}, line {line.original.line + blank_lines}: expected NAME=value")
        if line.key and line.value:
            secrets[line.key] = line.value
    os.environ.update({name: value for name, value in secrets.items() if not os.environ.get(name)})


def save_secrets(settings_path: Path, secrets: Mapping[str, str]) -> None:
    """Add them to the file, which only its owner may read. Of two lines with one name, the later counts."""
    path = secrets_path(settings_path)
    path.touch(mode=0o600)
    path.chmod(0o600)
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" if file.tell() else _HEADER)
        file.writelines(f"{name}={json.dumps(value, ensure_ascii=False)}\n" for name, value in secrets.items())
