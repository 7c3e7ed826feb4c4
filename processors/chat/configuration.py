"""Which settings hold in which chat, and how the bot's speech is counted."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import orjson

from reticent.processors.affect import Dynamics
from reticent.processors.routing import AddressingModel, Router
from reticent.schemas.errors import BadSettings
from reticent.schemas.events import Author, Configuration, Speech
from reticent.schemas.fields import Overrides
from reticent.schemas.overrides import behaviour
from reticent.schemas.settings import Bot, Settings
from reticent.schemas.weights import Weights

_DISTINCT_SETTINGS = 4096

Answers = Mapping[tuple[str, str], float]  # when each was decided, by its chat's key and the message that it answers


class Overlay(NamedTuple):
    """What a replay lays over the log's own configuration."""

    settings: Overrides = {}  # --config
    chats: dict[str, Overrides] = {}  # its [chats.ID] tables
    forced: Overrides = {}  # --set and --bot, which win over a chat's settings events
    speech: Speech | None = None
    weights: Weights | None = None  # in place of those that the log records
    live_answers: Answers = {}  # what a what-if compares its own with


NO_OVERLAY = Overlay()


class Profile:
    """One set of settings with all that is derived from it. Chats with the same settings share one."""

    __slots__ = ("dynamics", "router", "served", "settings")

    def __init__(self, settings: Settings, addressing: AddressingModel) -> None:
        self.settings = settings
        self.router = _router(settings.bot, addressing)
        self.dynamics = Dynamics(settings.affect)
        self.served = frozenset(settings.access.chats)

    def is_bot(self, author: Author) -> bool:
        bot = self.settings.bot
        return author.id == bot.id if bot.id else bool(bot.username) and author.username.lower() == bot.username.lower()


@lru_cache(_DISTINCT_SETTINGS)
def _router(bot: Bot, addressing: AddressingModel) -> Router:
    return Router(bot, addressing)


def usable(overrides: Overrides) -> Overrides:
    """A chat's stored settings, less those that another version of Reticent took and this one does not."""
    kept = {}
    for key, value in overrides.items():
        with suppress(BadSettings):
            behaviour({key: value})
            kept[key] = value
    return kept


class Profiles:
    """Every chat's profile under one configuration. It raises BadSettings if that configuration is unusable."""

    def __init__(self, configuration: Configuration, overlay: Overlay, addressing: AddressingModel) -> None:
        self.configuration = configuration
        self.live_answers = overlay.live_answers
        self._overlay = overlay
        self._addressing = addressing
        self._listed = {*configuration.chats, *overlay.chats}
        self._cached = lru_cache(_DISTINCT_SETTINGS)(self._build)
        cases = [(source, chat) for source in [*configuration.sources] or [""] for chat in ["", *self._listed]]
        changed = [
            case for case in cases if self._settings(*case, {}, overlay) != self._settings(*case, {}, NO_OVERLAY)
        ]
        retrained = overlay.weights not in (None, configuration.weights)
        what_if = (bool(changed) or retrained) and configuration.speech == "reported"
        self.speech: Speech = overlay.speech or ("what_if" if what_if else configuration.speech)

    def of(self, source: str, chat: str, overrides: Overrides) -> Profile:
        hashable = orjson.dumps(overrides) if overrides else b"{}"
        return self._cached(source, chat if chat in self._listed else "", hashable)

    def _build(self, source: str, chat: str, overrides: bytes) -> Profile:
        return Profile(self._settings(source, chat, usable(orjson.loads(overrides)), self._overlay), self._addressing)

    def _settings(self, source: str, chat: str, overrides: Overrides, overlay: Overlay) -> Settings:
        logged = self.configuration
        identity = logged.sources.get(source, {})
        # The platform knows the bot's id and handle best, and the owner its names.
        account = {key: value for key, value in identity.items() if key != "bot.names"}
        return behaviour(
            identity,
            logged.settings,
            logged.chats.get(chat, {}),
            overlay.settings,
            overlay.chats.get(chat, {}),
            account,
            overrides,
            overlay.forced,
        )
