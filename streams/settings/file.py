"""Reads the settings file, its personas and `--set` values."""

import os
from collections.abc import Iterable
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import Any, NamedTuple

from reticent.schemas import overrides
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.schemas.fields import Overrides
from reticent.schemas.settings import Settings
from reticent.streams.limits.files import MIB, BadFile, read_text
from reticent.streams.settings.secrets import load_secrets
from reticent.streams.settings.toml import parse_toml

MAX_FILE_BYTES = MIB  # twice what the log takes of settings, which leaves room for comments
DEFAULT_FILE = Path("reticent.toml")
_OPTIONAL_PATHS = ("models.path", "knowledge.path", "telegram.files_path", "kafka.ca_file", "kafka.cert_file")
# The file that `init` writes has every table, so one that is pasted from the manual is a second one.
_TABLE_TWICE = "; the file has that table already, so put all of its keys under one heading"
SHIPPED_PERSONAS = Path(__file__).parent / "personas"


class SettingsFile(NamedTuple):
    deployment: Deployment
    settings: Overrides
    chats: dict[str, Overrides]


def load_settings(path: Path | None) -> SettingsFile:
    """The file's checked content, or the defaults for no file. Its relative paths start at its own folder.

    The secrets file beside it, if there is one, goes into the environment.
    """
    if path is None:
        return SettingsFile(Deployment(), {}, {})
    tables = _read_toml(path)
    load_secrets(path)
    try:
        chats = tables.pop("chats", {})
        if not isinstance(chats, dict) or not all(isinstance(table, dict) for table in chats.values()):
            raise BadSettings("chats must hold one [chats.ID] table for each chat")
        settings, deployment = overrides.split(with_persona(overrides.flatten(tables), path.parent))
        chats = {chat: with_persona(overrides.flatten(table), path.parent) for chat, table in chats.items()}
        _take_documents(settings, chats, deployment, path.parent)
        overrides.behaviour(settings)
        for layer in chats.values():
            overrides.behaviour(settings, layer)
        optional = dict.fromkeys(_OPTIONAL_PATHS, "")
        for key, default in {"storage.path": Deployment().storage.path, **optional}.items():
            if isinstance(folder := deployment.get(key, default), str) and folder:
                deployment[key] = str(_located(folder, path.parent))
        return SettingsFile(overrides.deployment(deployment), settings, chats)
    except BadSettings as error:
        raise BadSettings(f"{path}: {error}") from None


def _take_documents(settings: Overrides, chats: dict[str, Overrides], deployment: Overrides, folder: Path) -> None:
    """A path never enters the log. What does enter it is that a chat with documents needs one to speak unasked."""
    own = deployment.pop("knowledge.chats", {})
    if not isinstance(own, dict):
        raise BadSettings("knowledge.chats takes a table of folders, by chat id")
    own |= {chat: table.pop("knowledge.path") for chat, table in chats.items() if "knowledge.path" in table}
    if not all(isinstance(name, str) for name in own.values()):
        raise BadSettings("knowledge.path takes text")
    deployment["knowledge.chats"] = {chat: name and str(_located(name, folder)) for chat, name in own.items()}
    if "unasked.needs_source" not in settings:
        for chat, name in own.items():
            chats.setdefault(chat, {}).setdefault("unasked.needs_source", bool(name))
        if deployment.get("knowledge.path"):
            settings["unasked.needs_source"] = True


def find_settings(path: Path | None) -> SettingsFile:
    """For commands that act on a deployment: with no file named, `reticent.toml` is used if it is there."""
    return load_settings(path or (DEFAULT_FILE if DEFAULT_FILE.exists() else None))


def parse_assignments(assignments: Iterable[str]) -> Overrides:
    """Checked behaviour settings from `KEY=VALUE` strings. A value is TOML, or else a bare string."""
    parsed: Overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise BadSettings(f"expected KEY=VALUE, got {assignment[:80]!r}")
        parsed |= overrides.flatten({key.strip(): _value(key.strip(), text.strip())})
    parsed = with_persona(parsed, Path())
    overrides.behaviour(parsed)
    return parsed


def with_persona(settings: Overrides, folder: Path) -> Overrides:
    """Replace `persona.file` by what the file says, since the log must not depend on a local path."""
    if "persona.file" not in settings:
        return settings
    name = str(settings.pop("persona.file"))
    shipped = {path.stem: path for path in SHIPPED_PERSONAS.glob("*.toml")}
    path = shipped.get(name) or _located(name, folder)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        raise BadSettings(f"persona.file: {name[:200]!r} is neither a file nor one of {', '.join(sorted(shipped))}")
    is_prose = path.suffix.lower() in (".txt", ".md")
    persona = {"persona.text": _read_text(path).strip()} if is_prose else overrides.flatten(_read_toml(path))
    try:
        overrides.behaviour(persona)  # personas are passed around, and one must not redirect the LLM and its key
    except BadSettings as error:
        raise BadSettings(f"{path}: {error}") from None
    return persona | settings


def _value(key: str, text: str) -> Any:
    """What happens to be TOML of another type, such as 1.10 or [sic], stays text for a setting that takes text."""
    default = overrides.defaults(Settings).get(key)
    try:
        value = parse_toml(f"value = {text.lower() if isinstance(default, bool) else text}")["value"]
    except BadSettings as error:
        if isinstance(default, str):
            return text
        raise BadSettings(f"{key[:80]}: {error}") from None
    except TOMLDecodeError:
        if text.startswith("[") and not isinstance(default, str):
            raise BadSettings(f'{key[:80]}: not a TOML list; quote its strings, as in ["a", "b"]') from None
        return text
    takes_text = isinstance(default, str) or (default == () and not isinstance(value, list))
    return text if takes_text and not isinstance(value, str) else value


def _located(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 - Path.expanduser raises for an unknown ~user


def _read_toml(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        return parse_toml(text)
    except TOMLDecodeError as error:
        hint = _TABLE_TWICE if str(error).startswith("Cannot declare") else ""
        raise BadSettings(f"{path} is not valid TOML: {str(error)[:300]}{hint}") from None
    except BadSettings as error:
        raise BadSettings(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    try:
        return read_text(path, MAX_FILE_BYTES)
    except BadFile as error:
        raise BadSettings(str(error)) from None
