"""The list of chats, one chat, and one answer."""

import asyncio
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from reticent.console.console import Console
from reticent.console.index import Order
from reticent.console.routes.base import Asked, ForMessage, route
from reticent.lab.replay.feature_labels import label_of
from reticent.processors.chat.configuration import Profiles
from reticent.schemas.reasons import Reason


class ForChats(Asked, frozen=True, kw_only=True):
    search: Annotated[str, Meta(max_length=200)] = ""
    sort: Order = "activity"
    order: Literal["asc", "desc"] = "desc"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=200)] = 50


class ForChat(Asked, frozen=True, kw_only=True):
    key: str
    limit: Annotated[int, Meta(ge=1, le=5000)] = 500
    before: int | None = None
    after: Annotated[str, Meta(max_length=28)] | None = None


class ForErasures(Asked, frozen=True, kw_only=True):
    since: Annotated[str, Meta(max_length=27)]  # the `mark` of an answer that quotes people


@route("GET", "session")
async def session(console: Console, asked: Asked) -> dict[str, Any]:
    logged, (models, overlay), llm = await console.logged(), console.history.setup, console.deployment.llm
    profiles = Profiles(logged, overlay, models.addressing)
    bot = profiles.of(next(iter(logged.sources), ""), "", {}).settings.bot
    return {
        "mode": "live" if console.is_live else "file",
        "title": console.title,
        "bot": next(iter(bot.names), bot.username),
        "engine": models.version,
        "speech": profiles.speech,
        "can_reply": bool(llm.base_url or llm.writer),
        "reasons": [{"name": r.value, "action": r.action, "layer": r.layer, "meaning": r.meaning} for r in Reason],
        "labels": {name: label_of(name) for name in models.addressing.features},
    }


@route("GET", "chats")
async def chats(console: Console, asked: ForChats) -> object:
    found = console.history.index.find(asked.search, asked.sort, descending=asked.order == "desc")
    indexing = console.is_live and console.live.follower.is_indexing
    return {"total": len(found), "indexing": indexing, "chats": found[asked.offset : asked.offset + asked.limit]}


@route("GET", "chat", is_long=True)
async def chat(console: Console, asked: ForChat) -> object:
    page = await console.read(asked.key, lambda view: view.page(asked.limit, asked.before, asked.after))
    return replace(page, chat=replace(page.chat, key=asked.key))


@route("GET", "erasures")
async def erasures(console: Console, asked: ForErasures) -> object:
    return {"keys": await asyncio.to_thread(console.history.erased_since, asked.since)}


@route("GET", "answer", is_long=True)
async def answer(console: Console, asked: ForMessage) -> object:
    return await console.read(asked.key, lambda view: view.answer(asked.id))
