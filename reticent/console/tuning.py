"""The behaviour settings as a form shows them, their history, and what a change would have done to the past."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct, inspect
from msgspec.structs import replace

from reticent.console.history import History
from reticent.console.index import Chat
from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import EVERYTHING, Moment, name_of
from reticent.lab.replay.rows import TEXT_CHARS
from reticent.lab.tuning.diff import Comparison
from reticent.processors.chat.configuration import Overlay, Profiles
from reticent.schemas import hints, overrides
from reticent.schemas.events import Author, Configuration
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Decision
from reticent.schemas.settings import Settings
from reticent.streams.drivers.replay import Replay
from reticent.streams.settings import configuration
from reticent.streams.settings.configuration import Revision
from reticent.streams.settings.file import SHIPPED_PERSONAS, with_persona

PREVIEW_MESSAGES = 30_000  # of the most recently active chats
LISTED_FLIPS = 200

Origin = Literal["default", "preset", "all", "chat", "platform", "event"]
_TYPES: dict[type, str] = {
    inspect.BoolType: "boolean",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.StrType: "text",
}


class Change(Struct, frozen=True):
    chat: str | None
    key: str
    before: Any
    after: Any


class Flip(Struct, frozen=True):
    key: str
    title: str
    id: str
    ts: float
    author: Author
    text: str
    before: list[Decision]
    after: list[Decision]


def describe(setup: Setup, logged: Configuration, chat: Chat | None, own: Overrides) -> list[dict[str, Any]]:
    """Every setting, with its value in this chat or in all, and where that comes from."""
    source, id = (chat.source, chat.chat) if chat else (next(iter(logged.sources), ""), "")
    (models, overlay), identity = setup, logged.sources.get(source, {})
    values = Profiles(logged, overlay, models.addressing).of(source, id, own).settings
    layers: list[tuple[Origin, Overrides]] = [  # the last one wins
        ("platform", identity),
        ("all", logged.settings | overlay.settings),
        ("chat", logged.chats.get(id, {}) | overlay.chats.get(id, {})),
        ("platform", {key: value for key, value in identity.items() if key != "bot.names"}),
        ("event", own),
        ("all", overlay.forced),
    ]
    origins = {key: origin for origin, layer in layers for key in layer}
    described = []
    for key, value in overrides.items(values):
        default = overrides.defaults(Settings)[key]
        origin = origins.get(key, "default" if value == default else "preset")
        locked = origin == "event" or (origin == "platform" and key != "bot.names")
        described.append(_field(key) | {"default": default, "value": value, "origin": origin, "locked": locked})
    return described


def personas() -> dict[str, str]:
    names = sorted(path.stem for path in SHIPPED_PERSONAS.glob("*.toml"))
    return {name: with_persona({"persona.file": name}, SHIPPED_PERSONAS)["persona.text"] for name in names}


def revisions(known: Sequence[Revision]) -> list[dict[str, Any]]:
    """Those that changed a setting, newest first. A restart or a retraining makes a revision too."""
    listed: list[dict[str, Any]] = []
    for before, revision in pairwise([Revision(0, Configuration()), *known]):
        if (changes := list(_changes(before.configuration, revision.configuration))) or not listed:
            listed.append({"number": revision.number, "ts": revision.configuration.ts, "changes": changes})
    return [entry | {"current": entry is listed[-1]} for entry in reversed(listed)]


def preview(history: History, logged: Configuration, chat: Chat | None, changes: Overrides) -> dict[str, Any]:
    """The past as it was, against the past with the new values all along. It raises `BadSettings` as applying would."""
    keys = [chat.key] if chat else history.busiest(PREVIEW_MESSAGES)
    models, overlay = history.setup
    old, new = Replay(models, overlay), Replay(models, overlay_with(overlay, logged, chat, changes))
    comparison, flips = Comparison(EVERYTHING, {}), deque[tuple[Moment, Moment]](maxlen=LISTED_FLIPS)
    for batch in history.source(keys).batches():
        flips += comparison.flips([old.fold(batch), new.fold(batch)])
    flips += comparison.flips([old.finish(), new.finish()])
    before, after = comparison.summaries
    return {
        "flipped": comparison.kinds.total(),
        "messages": before.messages,
        "chats": len(keys),
        "complete": bool(chat) or len(keys) == len(history.index.chats),
        "kinds": [
            {"before": was, "after": now, "count": count} for (was, now), count in comparison.kinds.most_common()
        ],
        "answers": {"before": before.calls, "after": after.calls},
        "flips": sorted((_flip(history, *pair) for pair in flips), key=lambda flip: flip.ts),
    }


def overlay_with(overlay: Overlay, logged: Configuration, chat: Chat | None, changes: Overrides) -> Overlay:
    """Lays the values that the changes lead to over a whole log, and keeps what single chats have set."""
    listed = {id: logged.chats.get(id, {}) | overlay.chats.get(id, {}) for id in (*logged.chats, *overlay.chats)}
    now = replace(logged, settings=logged.settings | overlay.settings | overlay.forced, chats=listed)
    then = configuration.changed(now, chat.chat if chat else None, changes)

    def values(of: Configuration, id: str) -> Overrides:
        return dict(overrides.items(overrides.behaviour(of.settings, of.chats.get(id, {}))))

    scope = chat.chat if chat else ""
    keys = {*overrides.flatten(changes), *configuration.difference(values(now, scope), values(then, scope))}
    laid = {id: {key: values(then, id)[key] for key in keys} for id in ([scope] if chat else ["", *listed])}
    # What --set and --bot force would hide the change, so it moves a layer down.
    forced = {key: value for key, value in overlay.forced.items() if key not in keys}
    return overlay._replace(
        settings=overlay.settings | overlay.forced | laid.pop("", {}),
        chats=overlay.chats | {id: overlay.chats.get(id, {}) | own for id, own in laid.items()},
        forced=forced,
    )


def _field(key: str) -> dict[str, Any]:
    kind = hints.type_of(Settings, key)
    field = {"key": key, "section": key.rpartition(".")[0], "help": hints.help_of(Settings, key)}
    field["takes"] = hints.values_of(Settings, key)
    match kind:
        case inspect.LiteralType(values):
            return field | {"type": "choice", "choices": values}
        case inspect.IntType() | inspect.FloatType():
            limits = {"min": kind.gt if kind.ge is None else kind.ge, "max": kind.lt if kind.le is None else kind.le}
            return field | {"type": _TYPES[type(kind)]} | limits
        case inspect.VarTupleType(item_type=inspect.StrType()):
            return field | {"type": "list"}
    return field | {"type": _TYPES.get(type(kind), "json")}


def _changes(old: Configuration, new: Configuration) -> Iterator[Change]:
    tables: list[tuple[str | None, Overrides, Overrides]] = [(None, old.settings, new.settings)]
    tables += [(chat, old.chats.get(chat, {}), new.chats.get(chat, {})) for chat in old.chats | new.chats]
    for chat, before, after in tables:
        for key, value in configuration.difference(before, after).items():
            yield Change(chat, key, before.get(key), value)


def _flip(history: History, before: Moment, after: Moment) -> Flip:
    message, key = before.message, before.arrival.key
    old, new = ([side.arrival] if side.is_arrival else [side.arrival, side.decision] for side in (before, after))
    author, title = Author(message.author.id, name_of(message.author)), history.chat(key).title
    return Flip(key, title, message.id, before.arrival.ts, author, message.text[:TEXT_CHARS], old, new)
