"""Puts Reticent in front of the message handlers of an aiogram bot."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from aiogram import Bot, Dispatcher
from aiogram.client.session.middlewares.base import NextRequestMiddlewareType
from aiogram.dispatcher.event.bases import UNHANDLED
from aiogram.exceptions import TelegramAPIError
from aiogram.methods import TelegramMethod
from aiogram.types import Message, ReactionTypeEmoji, Update
from msgspec.structs import replace

from reticent.api import Reticent
from reticent.schemas import events
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.outputs import Decision
from reticent.streams.connectors.telegram.updates import to_events
from reticent.streams.log import Log
from reticent.streams.tasks import stop

__all__ = ["ReticentMiddleware"]

Handler = Callable[[Any, dict[str, Any]], Awaitable[Any]]

_HELD, _ALIAS = "aiogram:held:", "aiogram:alias:"
_HELD_SECONDS = 7 * 86_400  # a crash may leave a message behind, and its text must not stay for ever

logger = logging.getLogger(__name__)


@dataclass
class _Answer:
    """What a handler has sent so far in answer to one message."""

    key: str
    texts: dict[str, str] = field(default_factory=dict)  # by message id
    is_over: bool = False


_answering: ContextVar[_Answer | None] = ContextVar("answering", default=None)


class ReticentMiddleware:
    """Lets a message reach the handlers only when it is to be answered, with `decision` and `prompt` as arguments.

    Commands, dialogues in progress, service messages, and whatever `passes` accepts go through with both as None.
    """

    def __init__(self, reticent: Reticent, passes: Callable[[Message], bool] = lambda _: False) -> None:
        self._reticent, self._passes = reticent, passes
        self._bots: dict[str, Bot] = {}
        self._aliases: dict[str, str] = {}
        self._held: dict[str, Update] = {}  # the messages that may yet fall due
        self._context: dict[str, Any] = {}
        self._starting = asyncio.Lock()
        self._follower: asyncio.Task[None] | None = None
        self._handlers: set[asyncio.Task[None]] = set()

    def install(self, dispatcher: Dispatcher) -> None:
        """Reticent then opens and closes with the dispatcher."""
        self._dispatcher = dispatcher
        dispatcher.message.outer_middleware(self._on_message)
        dispatcher.edited_message.outer_middleware(self._on_edit)
        dispatcher.startup.register(self._on_startup)
        dispatcher.shutdown.register(self.close)

    async def close(self) -> None:
        if follower := self._follower:
            self._follower, self._bots = None, {}
            try:
                await stop(follower, *self._handlers)
            finally:
                await self._reticent.close()

    @property
    def _log(self) -> Log:
        return self._reticent._host.log

    async def _on_startup(self, **context: Any) -> None:
        self._context = {name: value for name, value in context.items() if name not in ("bot", "router")}
        await self._start(*filter(None, context.get("bots") or [context.get("bot")]))

    async def _start(self, *bots: Bot) -> None:
        """On startup or, where the program feeds the dispatcher by itself, with each bot's first update."""
        async with self._starting:
            new = [bot for bot in bots if _source(bot) not in self._bots]
            accounts = [await bot.me() for bot in new]
            if self._follower is None:
                await self._reticent.open()
                await self._recover()
            for bot, me in zip(new, accounts, strict=True):
                await self._reticent.identify(me.id, me.username or "", [me.first_name], source=_source(bot))
                if self._on_request not in list(bot.session.middleware):
                    bot.session.middleware(self._on_request)
                self._bots[_source(bot)] = bot
            self._follower = self._follower or asyncio.create_task(self._follow())

    async def _recover(self) -> None:
        for name, raw in (await self._log.notes(_HELD)).items():
            update = Update.model_validate_json(raw)
            if update.message and time.time() - update.message.date.timestamp() < _HELD_SECONDS:
                self._held[name] = update
            else:
                await self._log.note(name, None)
        for name, first_id in (await self._log.notes(_ALIAS)).items():
            self._aliases[name.removeprefix(_ALIAS)] = first_id.decode()

    async def _on_message(self, handler: Handler, message: Any, data: dict[str, Any]) -> Any:
        if due := data.pop("reticent_due", None):
            if data.get("raw_state") is not None:  # a dialogue has begun since, and would take it for its own input
                return await self._reticent.report(due, status="declined")
            return await self._answer(handler, message, data, due)
        data |= {"decision": None, "prompt": None}
        event = await self._read(data["bot"], message)
        if event is None or data.get("raw_state") is not None or _is_attachment(event) or self._passes(message):
            return await handler(message, data)
        if event.text.startswith("/") and not event.forwarded:
            result = await handler(message, data)
            if result is not UNHANDLED:
                return result
            event = await _with_rights(event, message)  # the bot has no such command, but Reticent may
        decision = await self._decide(event, data["event_update"])
        if decision and decision.action == "answer":
            return await self._answer(handler, message, data, decision)
        if decision:
            await self._gesture(message, decision)
        return None

    async def _on_edit(self, handler: Handler, message: Any, data: dict[str, Any]) -> Any:
        if event := await self._read(data["bot"], message):
            edit = events.Edit(source=event.source, chat=event.chat, id=event.id, ts=event.ts, text=event.text)
            await self._reticent.feed(edit)
            if (name := _held_name(event.key, event.id)) in self._held:
                await self._hold(name, Update(update_id=self._held[name].update_id, message=message))
        return await handler(message, data)

    async def _on_request(
        self, make_request: NextRequestMiddlewareType[Any], bot: Bot, method: TelegramMethod[Any]
    ) -> Any:
        """Every message that the bot sends or edits comes back as the call's result."""
        result: Any = await make_request(bot, method)
        for sent in result if isinstance(result, list) else [result]:
            if isinstance(sent, Message) and _source(bot) in self._bots:
                try:
                    await self._record(bot, sent)
                except ReticentError as error:  # the message is out, so its sender must not see a failure
                    logger.warning("A message of the bot is not recorded: %s", error)
        return result

    async def _record(self, bot: Bot, sent: Message) -> None:
        event, answer = await self._read(bot, sent), _answering.get()
        if event is None or event.author.id != str(bot.id):
            return
        if answer and not answer.is_over and answer.key == event.key:
            answer.texts[event.id] = event.text
        else:
            await self._reticent.feed(event)

    async def _read(self, bot: Bot, message: Message) -> events.Message | None:
        if _source(bot) not in self._bots:
            await self._start(bot)
        fields = message.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
        try:
            found = to_events({"message": fields}, _source(bot), self._aliases)
        except BadRecord as error:
            logger.warning("A message passes undecided: %s", error)
            return None
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            chat = str(message.migrate_to_chat_id or message.chat.id)
            await self._log.note(_ALIAS + chat, self._aliases[chat].encode())
        return next((event for event in found if isinstance(event, events.Message)), None)

    async def _decide(self, event: events.Message, update: Update) -> Decision | None:
        name = _held_name(event.key, event.id)
        if name in self._held:  # delivered again while it waits
            return None
        self._held[name], decisions = update, []  # held first, since its second decision may overtake its first
        try:
            decisions = await self._reticent.feed(event)
        finally:
            if not any(decision.action == "pending" for decision in decisions):
                self._held.pop(name, None)
        if name in self._held:
            await self._hold(name, update)
        return next(iter(decisions), None)

    async def _hold(self, name: str, update: Update) -> None:
        self._held[name] = update
        await self._log.note(name, update.model_dump_json(by_alias=True, exclude_unset=True).encode())

    async def _answer(self, handler: Handler, message: Message, data: dict[str, Any], decision: Decision) -> Any:
        answer = _Answer(decision.key)
        unsent: events.Status = "failed"
        token = _answering.set(answer)
        try:
            result = await handler(message, data | {"decision": decision, "prompt": self._reticent.prompt(decision)})
            if isinstance(result, TelegramMethod):  # left to a webhook's reply, it would never be seen
                await data["bot"](result)
                result = None
            unsent = "declined"
            return result
        finally:
            _answering.reset(token)
            answer.is_over = True
            sent, text = list(answer.texts), "\n".join(answer.texts.values())
            await self._reticent.report(decision, sent=sent, text=text, status="delivered" if sent else unsent)

    async def _gesture(self, message: Message, decision: Decision) -> None:
        """What needs no handler. The chat may forbid the emoji, or the message may be gone."""
        with suppress(TelegramAPIError):
            if decision.emoji:
                await message.react([ReactionTypeEmoji(emoji=decision.emoji)])
            if notice := self._reticent.notice(decision):
                await message.reply(notice, parse_mode=None)

    async def _follow(self) -> None:
        async for decision in self._reticent.later():
            handling = asyncio.create_task(self._conclude(decision))
            self._handlers.add(handling)
            handling.add_done_callback(self._handlers.discard)

    async def _conclude(self, decision: Decision) -> None:
        if decision.action == "pending":
            return
        name = _held_name(decision.key, decision.message)
        update, bot = self._held.pop(name, None), self._bots.get(decision.source)
        try:
            await self._log.note(name, None)
            is_due = decision.action == "answer" and time.time() < self._reticent.prompt(decision).deadline
            if is_due and update and bot:
                await self._dispatcher.feed_update(bot, update, **self._context, reticent_due=decision)
            elif decision.action == "answer":
                await self._reticent.report(decision, status="expired")
            elif update and update.message and bot:
                await self._gesture(update.message.as_(bot), decision)
        except Exception:
            logger.exception("The handler of a message that fell due has failed")


def _source(bot: Bot) -> str:
    return f"telegram:{bot.id}"


def _held_name(key: str, message: str) -> str:
    return f"{_HELD}{key}\t{message}"


def _is_attachment(event: events.Message) -> bool:
    """A voice message, file, contact or place in a private chat has no words to decide on, and is for the bot."""
    return event.private and not (event.text or event.image)


async def _with_rights(event: events.Message, message: Message) -> events.Message:
    if event.private or event.author.is_admin:
        return event
    with suppress(TelegramAPIError):
        is_admin = event.author.id in {str(admin.user.id) for admin in await message.chat.get_administrators()}
        return replace(event, author=replace(event.author, is_admin=is_admin))
    return event
