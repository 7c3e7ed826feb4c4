"""Each route's input and its work. `docs/console.md` lists them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_type_hints

from msgspec import Meta, Struct
from msgspec.structs import replace

from reticent.console import running, tuning
from reticent.console.console import Console, NotNow
from reticent.console.index import Order
from reticent.processors.chat.configuration import Profiles
from reticent.schemas.fields import Id, Overrides
from reticent.schemas.reasons import Reason
from reticent.streams.settings import configuration
from reticent.streams.stages.pause import set_paused

Work = Callable[[Console, Any], Awaitable[object]]
W = TypeVar("W", bound=Work)


class Route(NamedTuple):
    method: str
    path: str
    work: Work
    asked: type  # read from the query or the body
    is_long: bool  # it replays or trains, and has no time limit


ROUTES: list[Route] = []


def route(method: str, path: str, *, is_long: bool = False) -> Callable[[W], W]:
    def register(work: W) -> W:
        ROUTES.append(Route(method, f"/api/{path}", work, get_type_hints(work)["asked"], is_long))
        return work

    return register


class Asked(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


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


class ForMessage(Asked, frozen=True, kw_only=True):
    key: str
    id: str


class ForSettings(Asked, frozen=True, kw_only=True):
    key: str | None = None  # None means all chats


class ForChange(ForSettings, frozen=True, kw_only=True):
    set: Overrides
    revision: int | None = None  # the one that the owner saw


class ForRollback(Asked, frozen=True, kw_only=True):
    revision: int | None = None


class ForTrial(ForSettings, frozen=True, kw_only=True):
    set: Overrides = {}
    private: bool = False


class ForSaying(Asked, frozen=True, kw_only=True):
    key: str
    name: Annotated[str, Meta(pattern=r"\S", max_length=64)]
    text: Annotated[str, Meta(pattern=r"\S", max_length=16_000)]
    reply_to: Id | None = None


class ForWaiting(Asked, frozen=True, kw_only=True):
    key: str
    seconds: Annotated[float, Meta(ge=0, le=86_400)]


class ForPause(Asked, frozen=True, kw_only=True):
    paused: bool


class ForLetter(Asked, frozen=True, kw_only=True):
    id: str
    record: str | None = None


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


@route("GET", "answer", is_long=True)
async def answer(console: Console, asked: ForMessage) -> object:
    return await console.read(asked.key, lambda view: view.answer(asked.id))


@route("GET", "settings", is_long=True)
async def settings(console: Console, asked: ForSettings) -> object:
    revision, chat = await console.revision(), console.chat(asked.key)
    described = await asyncio.to_thread(tuning.describe, console.history, revision.configuration, chat)
    return {"revision": revision.number, "settings": described, "personas": tuning.personas()}


@route("POST", "settings/preview", is_long=True)
async def preview(console: Console, asked: ForChange) -> object:
    logged, chat = await console.logged(), console.chat(asked.key)
    return await console.replay(lambda: tuning.preview(console.history, logged, chat, asked.set))


@route("POST", "settings")
async def change(console: Console, asked: ForChange) -> object:
    log, chat = console.live.log, console.chat(asked.key)

    async def publish() -> None:
        if asked.revision is not None and await configuration.settings_changed_since(log, asked.revision):
            raise NotNow("the settings have changed since this page read them; look at them again")
        wanted = configuration.changed(await console.logged(), chat.chat if chat else None, asked.set)
        await configuration.publish(log, wanted)

    return {"revision": await console.revise(publish)}


@route("GET", "settings/history")
async def settings_history(console: Console, asked: Asked) -> object:
    return {"revisions": tuning.revisions(await configuration.history(console.live.log) if console.is_live else [])}


@route("POST", "settings/rollback")
async def roll_back(console: Console, asked: ForRollback) -> object:
    return {"revision": await console.revise(lambda: configuration.roll_back(console.live.log, asked.revision))}


@route("POST", "try", is_long=True)
async def start_trial(console: Console, asked: ForTrial) -> object:
    history, logged, chat = console.history, await console.logged(), console.chat(asked.key)
    own = await asyncio.to_thread(history.own_settings, chat.key) if chat else {}
    setup = history.setup.changed(**tuning.overlay_with(history.setup.overlay, logged, chat, asked.set)._asdict())
    return {"key": await console.trials.start(setup, logged, chat, own, asked.private)}


@route("POST", "try/say")
async def say(console: Console, asked: ForSaying) -> object:
    return {"id": console.trials.get(asked.key).say(asked.name.strip(), asked.text, asked.reply_to)}


@route("POST", "try/wait")
async def wait(console: Console, asked: ForWaiting) -> object:
    console.trials.get(asked.key).wait(asked.seconds)
    return {}


@route("GET", "running")
async def report(console: Console, asked: Asked) -> object:
    return await running.report(console.deployment, *console.live)


@route("POST", "pause")
async def pause(console: Console, asked: ForPause) -> object:
    await set_paused(console.live.log, asked.paused)
    return asked


@route("POST", "dead/retry")
async def retry(console: Console, asked: ForLetter) -> object:
    await running.retry(*console.live, asked.id, asked.record)
    return {}
