"""Corrections, and retraining from them."""

import secrets
import time
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from reticent.console.console import Console, NotNow
from reticent.console.history import History
from reticent.console.routes.base import Asked, ForMessage, route
from reticent.lab.replay.messages import MessageKey
from reticent.lab.training import teaching
from reticent.schemas.events import Correction, Want
from reticent.schemas.fields import chat_key
from reticent.streams.readers.source import Source

OTHER_MESSAGES = 20_000  # of chats that nobody corrected, to see what a retraining does to them


class ForCorrection(ForMessage, frozen=True, kw_only=True):
    want: Want | None  # None withdraws it


class ForCorrections(Asked, frozen=True, kw_only=True):
    """All of them, or that of one message."""

    key: str | None = None
    id: str | None = None


class ForWeights(Asked, frozen=True, kw_only=True):
    id: str  # of the retraining


class ForVersion(Asked, frozen=True, kw_only=True):
    number: int | None = None


@route("POST", "corrections", is_long=True)
async def correct(console: Console, asked: ForCorrection) -> object:
    """On a file, it is kept until the console ends."""
    chat = console.history.chat(asked.key)
    await console.read(asked.key, lambda view: view.message(asked.id))
    if console.is_live:
        logged = await teaching.correct(console.live.log, chat.source, chat.chat, asked.id, asked.want)
        await console.live.follower.until(lambda index: index.corrected.get(chat.key, 0) >= logged.ts)
    else:
        correction = Correction(source=chat.source, chat=chat.chat, ts=time.time(), message=asked.id, want=asked.want)
        console.history.add([correction])
    only = ForCorrections(key=asked.key, id=asked.id)
    return next(iter(await console.replay(lambda history: _reviewed(history, only))), {})


@route("GET", "corrections", is_long=True)
async def corrections(console: Console, asked: ForCorrections) -> object:
    return await console.quote(lambda history: {"corrections": _reviewed(history, asked)})


@route("GET", "corrections/scenario", is_long=True)
async def scenario(console: Console, asked: ForCorrections) -> object:
    def export(history: History) -> str:
        source, only = _selected(history, asked)
        return teaching.scenarios(source, history.setup, only)

    return {"name": "corrections.scenario", "text": await console.replay(export)}


@route("POST", "training", is_long=True)
async def retrain(console: Console, asked: Asked) -> object:
    """Nothing takes effect yet. The weights stay here, under the id that it returns."""

    def train(history: History) -> dict[str, Any]:
        chats = {*history.index.corrected, *history.busiest(OTHER_MESSAGES)}
        result = teaching.retrain(history.source(chats), history.setup)
        placed = {"corrections": _placed(history, result.corrections), "flips": _placed(history, result.flips)}
        return asdict(result) | placed

    shown = await console.quote(train)
    id = secrets.token_hex(8) if (weights := shown.pop("weights")) else None
    console.retrained = {id: weights} if id else {}
    return shown | {"id": id}


@route("POST", "training/apply")
async def apply(console: Console, asked: ForWeights) -> object:
    log = console.live.log
    if not (weights := console.retrained.get(asked.id)):
        raise NotNow("that retraining is no longer at hand; train again")
    await console.revise(lambda: teaching.apply(log, weights))
    return await versions(console, Asked())


@route("POST", "training/rollback")
async def roll_back(console: Console, asked: ForVersion) -> object:
    await console.revise(lambda: teaching.roll_back(console.live.log, asked.number))
    return await versions(console, Asked())


@route("GET", "training")
async def versions(console: Console, asked: Asked) -> object:
    return {"versions": await teaching.versions(console.live.log) if console.is_live else []}


def _reviewed(history: History, asked: ForCorrections) -> list[dict[str, Any]]:
    source, only = _selected(history, asked)
    return _placed(history, teaching.corrections(source, history.setup, only=only))


def _selected(history: History, asked: ForCorrections) -> tuple[Source, MessageKey | None]:
    if not asked.key:
        return history.source(set(history.index.corrected)), None
    chat = history.chat(asked.key)
    return history.source([chat.key]), (chat.source, chat.chat, asked.id) if asked.id else None


def _placed(history: History, found: Iterable[teaching.Reviewed | teaching.Flip]) -> list[dict[str, Any]]:
    """Each with its chat's key and title."""
    chats = ((each, history.index.chats.get(key := chat_key(each.source, each.chat)), key) for each in found)
    return [asdict(each) | {"key": key, "title": chat.title if chat else ""} for each, chat, key in chats]
