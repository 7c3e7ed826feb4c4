"""Finds the installed connectors, ours among them, and builds those that are configured. No other is imported."""

import os
import re
from importlib.metadata import EntryPoint, entry_points

import msgspec

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings, ReticentError
from reticent.schemas.settings import Section
from reticent.streams.connectors.base import Connector, Setup
from reticent.streams.connectors.intake import LogNotes
from reticent.streams.log import Log

ENTRY_POINTS = "reticent.connectors"


def installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def variable(name: str, secret: str = "TOKEN") -> str:
    return re.sub(r"\W", "_", f"RETICENT_{name}_{secret}").upper()


def how_to_add_one() -> str:
    built_in = [variable(name) for name, entry in installed().items() if _is_built_in(entry)]
    others = [f"[connectors.{name}]" for name, entry in installed().items() if not _is_built_in(entry)]
    return f"set {' or '.join([*built_in, *others])}"


def build_connectors(deployment: Deployment, log: Log, *, read_only: bool = False) -> dict[str, Connector]:
    """By name, each connector that has a secret in the environment or a table under `connectors`."""
    names = installed().keys()
    for name in deployment.connectors.keys() - names:
        raise BadSettings(f"[connectors.{name}]: no installed package offers it; there are {', '.join(names)}")
    wanted = [name for name in names if _token(name) or _password(name) or name in deployment.connectors]
    return {name: build_connector(name, deployment, log, read_only=read_only) for name in wanted}


def build_connector(name: str, deployment: Deployment, log: Log, *, read_only: bool = False) -> Connector:
    kind = _load(installed()[name])
    return kind(Setup(_settings(name, kind, deployment), LogNotes(log, name), _token(name), _password(name), read_only))


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.module.startswith("reticent.")


def _token(name: str) -> str:
    token = os.environ.get(variable(name), "").strip()
    if not token.isascii() or not token.isprintable() or any(mark in token for mark in " '\"?#"):
        raise ReticentError(f"{variable(name)} is not a token: it holds a space, a quote or another stray character")
    return token


def _password(name: str) -> str:
    return os.environ.get(variable(name, "PASSWORD"), "").strip("\r\n")


def _load(entry: EntryPoint) -> type[Connector]:
    try:
        kind = entry.load()
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and _is_built_in(entry):
            advice = f"install reticent[{entry.name}]"
            raise ReticentError(f"{variable(entry.name)} is set, but {error.name} is missing: {advice}") from None
        raise ReticentError(f"cannot load the connector {entry.value}: {type(error).__name__}: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Connector)):
        raise ReticentError(f"{entry.value} is not a subclass of reticent.connectors.Connector")
    if missing := sorted(kind.__abstractmethods__):
        raise ReticentError(f"the connector {entry.value} lacks the methods {', '.join(missing)}")
    return kind


def _settings(name: str, kind: type[Connector], deployment: Deployment) -> Section:
    """The tables of the built-in connectors stand at the top of the file, where they were checked already."""
    if type(table := getattr(deployment, name, None)) is kind.Settings:
        if deployment.connectors.get(name):
            raise BadSettings(f"the settings in [connectors.{name}] belong in [{name}]")
        return table
    try:
        return msgspec.convert(deployment.connectors.get(name, {}), kind.Settings)
    except msgspec.ValidationError as error:
        known = ", ".join(kind.Settings.__struct_fields__) or "none"
        raise BadSettings(f"[connectors.{name}]: {error}. Its settings are: {known}") from None
