"""Brings Telegram's updates into the log, by long polling or by webhook. Neither confirms one before it is durable."""

import asyncio
import hmac
import logging
from collections.abc import Sequence
from functools import partial

import msgspec
from aiohttp import web
from cachetools import LRUCache
from msgspec import Struct

from reticent.schemas.codec import dead_letter, decode
from reticent.schemas.deployment import Telegram
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Edit, Message
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import UNCONFIRMED_NOTE, Intake, MaybeSent, Refused
from reticent.streams.connectors.telegram.api import BotApi
from reticent.streams.connectors.telegram.text import User
from reticent.streams.connectors.telegram.updates import UPDATE_KINDS, locate, to_events
from reticent.streams.connectors.web import POLL_SECONDS, AnswerTooLarge, keep_polling
from reticent.streams.serving import read_body, serving

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
MAX_CONNECTIONS = 100  # the most that Telegram opens to a webhook

logger = logging.getLogger(__name__)


class _Numbered(Struct):
    update_id: int


class _Member(Struct):
    user: User


class Inbox:
    def __init__(self, api: BotApi, source: str, intake: Intake) -> None:
        self._api, self._source, self._intake = api, source, intake
        self._admins = Admins(partial(fetch_admins, api))
        self._first_ids: LRUCache[str, str] = LRUCache(100_000)
        self._offset: int | None = None
        self._to_leave = 0
        self._unconfirmed: set[bytes] = set()

    async def poll(self) -> None:
        self._to_leave = int(await self._intake.recall(UNCONFIRMED_NOTE) or 0)
        await keep_polling("Telegram", self._poll_once)

    async def serve(self, settings: Telegram, secret: str) -> None:
        async def receive(request: web.Request) -> web.Response:
            given = request.headers.get(SECRET_HEADER, "")
            if not given.isascii() or not hmac.compare_digest(given, secret):
                return web.Response(status=403)
            raw = await read_body(request)
            try:
                await self._store([raw])
            except (ReticentError, OSError) as error:
                logger.warning("cannot store an update, so Telegram will send it again: %s", error)
                return web.Response(status=503)
            return web.Response()

        app = web.Application(client_max_size=MAX_RECORD_BYTES)
        app.router.add_post("/{path:.*}", receive)  # the proxy in front may keep or strip the public path
        try:
            async with serving(app, settings.webhook_host, settings.webhook_port, max_connections=MAX_CONNECTIONS):
                await keep_polling("Telegram", lambda: self._hold_webhook(settings.webhook_url, secret))
        except OSError as error:
            raise ReticentError(f"cannot listen on telegram.webhook_port: {error.strerror}") from None

    async def _hold_webhook(self, url: str, secret: str) -> None:
        """Only a refusal is final: processes that start together run into Telegram's rate limit here."""
        try:
            await self._api.call("setWebhook", bool, url=url, secret_token=secret, allowed_updates=UPDATE_KINDS)
        except Refused as error:
            raise ReticentError(
                f"Telegram refused telegram.webhook_url ({error.reason}): it must be a public HTTPS address"
            ) from None
        await asyncio.Future()

    async def _poll_once(self) -> None:
        try:
            batch = await self._get_updates()
        except Refused as error:
            if error.reason == "webhook_active":
                raise ReticentError(
                    "this Telegram bot has a webhook, so it cannot be polled: "
                    "set telegram.webhook_url, or remove the webhook with the Bot API's deleteWebhook"
                ) from None
            raise
        updates = [bytes(raw) for raw in batch]
        if not updates:
            await asyncio.sleep(0.05)  # a server or proxy that does not hold the poll must not make this spin
        await self._store(fresh := [raw for raw in updates if raw not in self._unconfirmed])
        numbers = [number for raw in updates if (number := _update_id(raw)) is not None]
        if updates and not numbers:
            raise MaybeSent("update_without_id")  # nothing can confirm it, so at least do not spin
        # Once all is confirmed the offset is dropped, because after an idle week the numbers start again anywhere.
        self._offset = max(numbers) + 1 if numbers else None
        if self._to_leave:
            self._offset = numbers[-self._to_leave] if len(numbers) > self._to_leave else None
            self._unconfirmed = set(updates)
            if updates and not fresh:  # Telegram holds no poll while anything is unconfirmed
                await asyncio.sleep(1)

    async def _get_updates(self) -> list[msgspec.Raw]:
        query = {"offset": self._offset, "timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        try:
            return await self._api.call("getUpdates", list[msgspec.Raw], **query)
        except AnswerTooLarge:  # or a hundred very long messages would block all that follow
            return await self._api.call("getUpdates", list[msgspec.Raw], limit=10, **query)

    async def _store(self, updates: Sequence[bytes]) -> None:
        records: list[Message | Edit | DeadLetter] = []
        for raw in updates:
            try:
                records += await self._events(raw)
            except BadRecord as error:
                records.append(dead_letter(raw, str(error), where=self._source))
        if records:
            await self._intake.submit(await asyncio.gather(*map(self._with_rights, records)))

    async def _events(self, raw: bytes) -> list[Message | Edit]:
        update = decode(raw, object)
        moves: dict[str, str] = {}
        events = to_events(update, self._source, moves)
        for chat, first in moves.items():
            await self._intake.note(f"alias:{chat}", first.encode())
            self._first_ids[chat] = first
        if events and (first := await self._first_id(chat := events[0].chat)) != chat:
            return to_events(update, self._source, {chat: first})
        return events

    async def _first_id(self, chat: str) -> str:
        if chat not in self._first_ids:
            stored = await self._intake.recall(f"alias:{chat}")
            self._first_ids.setdefault(chat, stored.decode() if stored else chat)
        return self._first_ids[chat]

    async def _with_rights(self, record: Message | Edit | DeadLetter) -> Message | Edit | DeadLetter:
        if isinstance(record, Message):
            return await self._admins.mark(record, locate(record.chat, record.id)[0])
        return record


def _update_id(raw: bytes) -> int | None:
    try:
        return decode(raw, _Numbered).update_id
    except BadRecord:
        return None


async def fetch_admins(api: BotApi, chat: str) -> set[str]:
    members = await api.call("getChatAdministrators", list[_Member], chat_id=int(chat))
    return {str(member.user.id) for member in members}
