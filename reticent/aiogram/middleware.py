"""Chooses which messages reach the handlers, and when."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from aiogram import Bot, Dispatcher, Router
from aiogram.client.session.middlewares.base import NextRequestMiddlewareType
from aiogram.dispatcher.event.bases import UNHANDLED
from aiogram.methods import TelegramMethod
from aiogram.types import Message, Update
from cachetools import TTLCache

from reticent.aiogram import gestures, speech
from reticent.aiogram.gate import VISIT, Gate, Handler, Visit
from reticent.aiogram.held import Held, Name
from reticent.aiogram.reader import Reader, source_of, with_rights
from reticent.api import Reticent
from reticent.schemas import events
from reticent.schemas.errors import ReticentError
from reticent.schemas.outputs import Decision
from reticent.streams.tasks import stop, together

logger = logging.getLogger(__name__)


class ReticentMiddleware:
    """Lets a message reach the handlers only when it is to be answered, with `decision` and `prompt` as arguments.

    Commands, dialogues in progress, service messages, and whatever `passes` accepts go through with both as None.
    """

    def __init__(self, reticent: Reticent, passes: Callable[[Message], bool] = lambda _: False) -> None:
        self._reticent, self._passes = reticent, passes
        self._bots: dict[str, Bot] = {}
        self._context: dict[str, Any] = {}
        self._edits: TTLCache[Name, Update] = TTLCache(10_000, 900)  # one that adds the bot's name may be answered
        self._starting = asyncio.Lock()
        self._follower: asyncio.Task[None] | None = None
        self._handlers: set[asyncio.Task[None]] = set()

    def install(self, dispatcher: Dispatcher, gate: Router | None = None) -> None:
        """Reticent then opens and closes with the dispatcher.

        With a `gate`, only that router's handlers wait for an answer, and all others get every message once.
        """
        self._dispatcher, self._has_gate = dispatcher, gate is not None
        if gate is not None:
            dispatcher.message.middleware(Gate(gate))
        dispatcher.message.outer_middleware(self._on_message)
        dispatcher.edited_message.outer_middleware(self._on_edit)
        # aiogram asks Telegram only for the kinds of update that have a handler. This one never matches.
        dispatcher.edited_message.register(lambda _: None, lambda _: False)
        dispatcher.startup.register(self._on_startup)
        dispatcher.shutdown.register(self.close)

    async def close(self) -> None:
        if follower := self._follower:
            self._follower, self._bots = None, {}
            try:
                await stop(follower, *self._handlers)
            finally:
                await self._reticent.close()

    async def _on_startup(self, **context: Any) -> None:
        self._context = {name: value for name, value in context.items() if name not in ("bot", "router")}
        await self._start(*filter(None, context.get("bots") or [context.get("bot")]))

    async def _start(self, *bots: Bot) -> None:
        """On startup or, where the program feeds the dispatcher by itself, with each bot's first update."""
        async with self._starting:
            new = [bot for bot in bots if source_of(bot) not in self._bots]
            accounts = [await bot.me() for bot in new]
            if self._follower is None:
                await self._reticent.open()
                self._held, self._reader = Held(self._reticent._host.log), Reader(self._reticent._host.log)
                await self._held.recover()
            for bot, me in zip(new, accounts, strict=True):
                await self._reticent.identify(me.id, me.username or "", [me.first_name], source=source_of(bot))
                if self._on_request not in list(bot.session.middleware):
                    bot.session.middleware(self._on_request)
                self._bots[source_of(bot)] = bot
            self._follower = self._follower or asyncio.create_task(self._follow())

    async def _on_message(self, handler: Handler, message: Any, data: dict[str, Any]) -> Any:
        due = data.pop("reticent_due", None)
        data[VISIT] = visit = Visit(is_repeat=bool(due))
        if due:
            if data.get("raw_state") is not None:  # a dialogue has begun since, and would take it for its own input
                return await self._reticent.report(due, status="declined")
            return await self._answer(handler, message, data, due)
        data |= {"decision": None, "prompt": None}
        event = await self._read(data["bot"], message)
        if event is None or data.get("raw_state") is not None or self._passes(message):
            return await handler(message, data)
        if _is_attachment(event) and not self._has_gate:
            return await handler(message, data)
        if event.text.startswith("/") and not event.forwarded:
            result = await handler(message, data)
            if result is not UNHANDLED:
                return result
            event = await with_rights(event, message)  # the bot has no such command, but Reticent may
            visit.is_repeat = True
        decision = await self._decide(event, data["event_update"])
        if decision and decision.action == "answer":
            return await self._answer(handler, message, data, decision)
        result = await handler(message, data) if self._has_gate and not visit.is_repeat else UNHANDLED
        if decision and result is not UNHANDLED and not visit.has_reached_gate:  # one of the bot's own has taken it
            await self._held.take((decision.key, decision.message))
        elif decision:
            await gestures.carry_out(self._reticent, decision, data["bot"], message)
        return None if result is UNHANDLED else result

    async def _on_edit(self, handler: Handler, message: Any, data: dict[str, Any]) -> Any:
        if event := await self._read(data["bot"], message):
            edit = events.Edit(source=event.source, chat=event.chat, id=event.id, ts=event.ts, text=event.text)
            name = event.key, event.id
            self._edits[name] = Update(update_id=data["event_update"].update_id, message=message)
            await self._reticent.feed(edit)
            await self._held.save(name, edited=message)
        return await handler(message, data)

    async def _on_request(
        self, make_request: NextRequestMiddlewareType[Any], bot: Bot, method: TelegramMethod[Any]
    ) -> Any:
        """Every message that the bot sends or edits comes back as the call's result."""
        result: Any = await make_request(bot, method)
        for sent in result if isinstance(result, list) else [result]:
            if isinstance(sent, Message) and source_of(bot) in self._bots:
                try:
                    if (event := await self._read(bot, sent)) and event.author.id == str(bot.id):
                        await speech.record(self._reticent, event)
                except ReticentError as error:  # the message is out, so its sender must not see a failure
                    logger.warning("A message of the bot is not recorded: %s", error)
        return result

    async def _read(self, bot: Bot, message: Message) -> events.Message | None:
        if source_of(bot) not in self._bots:
            await self._start(bot)
        return await self._reader.read(bot, message)

    async def _decide(self, event: events.Message, update: Update) -> Decision | None:
        name, decisions = (event.key, event.id), []
        # Held first, since its second decision may overtake its first.
        if not self._held.reserve(name, update):  # delivered again while it waits
            return None
        try:
            decisions = await self._reticent.feed(event)
        finally:
            if not any(decision.action == "pending" for decision in decisions):
                self._held.drop(name)
        await self._held.save(name)
        return next(iter(decisions), None)

    async def _answer(self, handler: Handler, message: Message, data: dict[str, Any], decision: Decision) -> Any:
        async with speech.answering(self._reticent, decision):
            result = await handler(message, data | {"decision": decision, "prompt": self._reticent.prompt(decision)})
            if isinstance(result, TelegramMethod):  # left to a webhook's reply, it would never be seen
                await data["bot"](result)
                return None
            return result

    async def _follow(self) -> None:
        await together([self._follow_decisions(), self._follow_signs()])

    async def _follow_decisions(self) -> None:
        async for decision in self._reticent.later(edits=True):
            handling = asyncio.create_task(self._conclude(decision))
            self._handlers.add(handling)
            handling.add_done_callback(self._handlers.discard)

    async def _follow_signs(self) -> None:
        async for sign in self._reticent.signs():
            if bot := self._bots.get(sign.source):
                await gestures.react(bot, sign.chat, sign.message, sign.emoji)

    async def _conclude(self, decision: Decision) -> None:
        name, bot = (decision.key, decision.message), self._bots.get(decision.source)
        edit = self._edits.pop(name, None)
        try:
            if edit and decision.action == "answer" and self._reticent.prompt(decision).late_call:
                self._held.reserve(name, edit)
            update = await (self._held.save(name) if decision.action == "pending" else self._held.take(name))
            is_due = decision.action == "answer" and time.time() < self._reticent.prompt(decision).deadline
            if is_due and update and bot:
                await self._dispatcher.feed_update(bot, update, **self._context, reticent_due=decision)
            elif decision.action == "answer":
                await self._reticent.report(decision, status="expired")
            elif update and update.message and bot:
                await gestures.carry_out(self._reticent, decision, bot, update.message)
        except Exception:
            logger.exception("The handler of a message that fell due has failed")


def _is_attachment(event: events.Message) -> bool:
    """A voice message, file, contact or place in a private chat is left to the bot's own handlers."""
    return event.private and not (event.text or event.image)
