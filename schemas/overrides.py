"""Turns layers of dotted keys into checked settings."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar
from zoneinfo import available_timezones

import msgspec

from reticent.schemas import hints
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.schemas.fields import Overrides
from reticent.schemas.presets import PRESETS
from reticent.schemas.settings import Section, Settings

S = TypeVar("S", bound=Section)


def flatten(table: Mapping[str, Any], prefix: str = "") -> Overrides:
    """Nested tables as dotted keys. A setting whose value is a table, such as `llm.headers`, stays whole."""
    flat: Overrides = {}
    for key, value in table.items():
        is_section = isinstance(value, Mapping) and defaults(Deployment).get(prefix + key) != {}
        flat |= flatten(value, f"{prefix}{key}.") if is_section else {prefix + key: value}
    return flat


def items(section: Section, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in msgspec.structs.asdict(section).items():
        yield from items(value, f"{prefix}{name}.") if isinstance(value, Section) else [(prefix + name, value)]


@cache
def defaults(kind: type[Section]) -> Overrides:
    return dict(items(kind()))


def split(overrides: Overrides) -> tuple[Overrides, Overrides]:
    """The behaviour keys and the deployment keys."""
    deployment = {key: value for key, value in overrides.items() if key in defaults(Deployment)}
    return {key: value for key, value in overrides.items() if key not in deployment}, deployment


def behaviour(*layers: Overrides) -> Settings:
    """Later layers win. A preset counts as part of the last layer that chooses one, below that layer's own keys."""
    merged: Overrides = {}
    for position, layer in enumerate(layers):
        for key, presets in PRESETS.items():
            if key in layer and not any(key in later for later in layers[position + 1 :]):
                merged |= presets.get(str(layer[key]).lower(), {})
        if "cooldown.seconds" in layer:  # whoever sets the least time between answers means it
            merged["cooldown.hurry"] = False
        merged |= layer
    return _build(Settings, merged)


def deployment(overrides: Overrides) -> Deployment:
    return _build(Deployment, overrides)


def refuse_unknown(overrides: Overrides, kind: type[Section] = Settings) -> None:
    for key in overrides:
        if key in defaults(kind):
            continue
        if key in defaults(Deployment):
            raise BadSettings(f"{key} is a deployment setting: it belongs at the top of the settings file alone")
        if key == "persona.file":
            raise BadSettings("persona.file names a local file, so only the settings file may; set persona.text here")
        known = [*defaults(Settings), *defaults(Deployment), "persona.file"]
        raise BadSettings(f"unknown setting {key[:80]!r}{hints.for_unknown(key[:80], known)}")


def _build(kind: type[S], overrides: Overrides) -> S:
    refuse_unknown(overrides, kind)
    tables: dict[str, Any] = {}
    for key, value in overrides.items():
        section, _, name = key.rpartition(".")
        table = tables.setdefault(section, {}) if section else tables
        table[name] = _as_typed(kind, key, value)
    try:
        return msgspec.convert(tables, kind)
    except msgspec.ValidationError as error:
        if not (place := re.search(r" - at `\$\.([\w.]+)[^`]*`$", str(error))):
            raise BadSettings(str(error)) from None
        inside_table = f": {error}" if defaults(kind).get(place[1]) == {} else ""
        raise BadSettings(f"{place[1]} takes {hints.values_of(kind, place[1])}{inside_table}") from None


def _as_typed(kind: type[Section], key: str, value: Any) -> Any:
    """Accept what people type: a number as an id, one item for a list, a handle with its @, a choice in any case."""
    default = defaults(kind)[key]
    if default in ((), ("*",)):
        listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
        return [str(item).strip() if type(item) in (str, int) else item for item in listed if item != ""]
    if isinstance(default, str) and type(value) is int:
        return str(value)
    if key == "bot.timezone" and isinstance(value, str):
        return _zone(value)
    if key == "bot.username" and isinstance(value, str):
        return value.removeprefix("@")
    return hints.choices_of(kind, key).get(value.lower(), value) if isinstance(value, str) else value


def _zone(typed: str) -> str:
    """The zone's own spelling. `localtime` would differ from one machine to the next."""
    name = typed.strip().replace(" ", "_").lower()
    if name == "localtime" or name not in _zones():
        raise BadSettings(f"bot.timezone takes the name of a zone, such as Europe/Berlin or UTC, not {typed[:80]!r}")
    return _zones()[name]


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
