"""Reads the settings file, its personas and `--set` values."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from reticent.schemas import overrides
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.schemas.fields import Overrides

DEFAULT_FILE = Path("reticent.toml")
SHIPPED_PERSONAS = Path(__file__).parent / "personas"


class SettingsFile(NamedTuple):
    deployment: Deployment
    settings: Overrides
    chats: dict[str, Overrides]


def load_settings(path: Path | None) -> SettingsFile:
    """The file's checked content, or the defaults for no file. Its relative paths start at its own folder."""
    if path is None:
        return SettingsFile(Deployment(), {}, {})
    tables = _read_toml(path)
    try:
        chats = tables.pop("chats", {})
        if not isinstance(chats, dict) or not all(isinstance(table, dict) for table in chats.values()):
            raise BadSettings("chats must hold one [chats.ID] table for each chat")
        settings, deployment = overrides.split(with_persona(overrides.flatten(tables), path.parent))
        chats = {chat: with_persona(overrides.flatten(table), path.parent) for chat, table in chats.items()}
        overrides.behaviour(settings)
        for layer in chats.values():
            overrides.behaviour(settings, layer)
        optional = dict.fromkeys(("models.path", "kafka.ca_file", "kafka.cert_file"), "")
        for key, default in {"storage.path": Deployment().storage.path, **optional}.items():
            if isinstance(folder := deployment.get(key, default), str) and folder:
                deployment[key] = str(path.parent / Path(folder).expanduser())
        return SettingsFile(overrides.deployment(deployment), settings, chats)
    except BadSettings as error:
        raise BadSettings(f"{path}: {error}") from None


def find_settings(path: Path | None) -> SettingsFile:
    """For commands that act on a deployment: with no file named, `reticent.toml` is used if it is there."""
    return load_settings(path or (DEFAULT_FILE if DEFAULT_FILE.exists() else None))


def parse_assignments(assignments: Iterable[str]) -> Overrides:
    """Checked behaviour settings from `KEY=VALUE` strings. A value is TOML, or else a bare string."""
    parsed: Overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise BadSettings(f"expected KEY=VALUE, got {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            if text.lstrip().startswith("["):
                raise BadSettings(f'{key}: not a TOML list; quote its strings, as in ["a", "b"]') from None
            value = text.strip()
        parsed |= overrides.flatten({key.strip(): value})
    parsed = with_persona(parsed, Path())
    overrides.behaviour(parsed)
    return parsed


def with_persona(settings: Overrides, folder: Path) -> Overrides:
    """Replace `persona.file` by what the file says, since the log must not depend on a local path."""
    if "persona.file" not in settings:
        return settings
    name = str(settings.pop("persona.file"))
    shipped = {path.stem: path for path in SHIPPED_PERSONAS.glob("*.toml")}
    if name not in shipped and not (folder / name).is_file():
        raise BadSettings(f"persona.file: {name!r} is neither a file nor one of {', '.join(sorted(shipped))}")
    return overrides.flatten(_read_toml(shipped.get(name, folder / name))) | settings


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadSettings(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadSettings(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadSettings(f"{path} is not valid TOML: {error}") from None
