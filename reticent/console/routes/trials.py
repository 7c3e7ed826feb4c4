"""Talking to the bot with nothing sent. A trial is read like any chat."""

from typing import Annotated

from msgspec import Meta

from reticent.console import tuning
from reticent.console.console import Console
from reticent.console.routes.base import Asked, ForSettings, route
from reticent.schemas.fields import Id, Overrides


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


@route("POST", "try", is_long=True)
async def start_trial(console: Console, asked: ForTrial) -> object:
    history, logged, chat = console.history, await console.logged(), console.chat(asked.key)
    own = await console.own_settings(chat)
    setup = history.setup.changed(**tuning.overlay_with(history.setup.overlay, logged, chat, asked.set)._asdict())
    return {"key": await console.trials.start(setup, logged, chat, own, asked.private)}


@route("POST", "try/say")
async def say(console: Console, asked: ForSaying) -> object:
    return {"id": console.trials.get(asked.key).say(asked.name.strip(), asked.text, asked.reply_to)}


@route("POST", "try/wait")
async def wait(console: Console, asked: ForWaiting) -> object:
    console.trials.get(asked.key).wait(asked.seconds)
    return {}
