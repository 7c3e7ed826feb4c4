"""Reading, previewing, changing and rolling back the behaviour settings."""

from reticent.console import tuning
from reticent.console.console import Console, NotNow
from reticent.console.routes.base import Asked, ForSettings, route
from reticent.schemas.fields import Overrides
from reticent.streams.settings import configuration


class ForChange(ForSettings, frozen=True, kw_only=True):
    set: Overrides
    revision: int | None = None  # the one that the owner saw


class ForRollback(Asked, frozen=True, kw_only=True):
    revision: int | None = None


@route("GET", "settings", is_long=True)
async def settings(console: Console, asked: ForSettings) -> object:
    revision, chat = await console.revision(), console.chat(asked.key)
    described = tuning.describe(console.history.setup, revision.configuration, chat, await console.own_settings(chat))
    return {"revision": revision.number, "settings": described, "personas": tuning.personas()}


@route("POST", "settings/preview", is_long=True)
async def preview(console: Console, asked: ForChange) -> object:
    logged, chat = await console.logged(), console.chat(asked.key)
    return await console.quote(lambda history: tuning.preview(history, logged, chat, asked.set))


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
