"""Brings Telegram's updates into the log, by long polling or by webhook. Neither confirms one before it is durable."""

import asyncio
import hmac
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web
from msgspec import Struct

from reticent.schemas.codec import dead_letter, decode
from reticent.schemas.deployment import Telegram
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Edit, Message
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import CannotConnect, Intake, MaybeSent, NotSent, Refused
from reticent.streams.connectors.telegram.api import BotApi
from reticent.streams.connectors.telegram.reader import UpdateReader
from reticent.streams.connectors.telegram.updates import UPDATE_KINDS, locate
from reticent.streams.connectors.web import POLL_SECONDS, AnswerTooLarge
from reticent.streams.limits.serving import read_body, serving

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
MAX_CONNECTIONS = 100  # the most that Telegram opens to a webhook
TOKEN_CHECK_SECONDS = 60
MAX_BATCH = 100  # the most updates that one poll returns
PEEK_SECONDS = 1.0  # a poll that repeats its offset within half a second gets only one update

logger = logging.getLogger(__name__)


class _Numbered(Struct):
    update_id: int


class Inbox:
    def __init__(self, api: BotApi, source: str, intake: Intake, admins: Admins) -> None:
        self._api, self._source, self._intake, self._admins = api, source, intake, admins
        self._reader = UpdateReader(source, intake)
        self._offset: int | None = None
        self._peeked: set[int | None] = set()

    async def poll(self) -> None:
        wait = 0  # the first answer comes at once, and shows that polling works
        while True:
            updates = await self._get_updates(offset=self._offset, timeout=wait, allowed_updates=UPDATE_KINDS)
            await self._store(updates)
            numbers = [number for raw in updates if (number := _update_id(raw)) is not None]
            if updates and not numbers:
                raise MaybeSent("update_without_id")  # nothing can confirm it, so at least do not spin
            # Once all is confirmed the offset is dropped, because after an idle week the numbers start again anywhere.
            self._offset, wait = max(numbers) + 1 if numbers else None, POLL_SECONDS

    async def peek(self) -> None:
        """For a dry run. It sends no offset, which would confirm updates, and no `allowed_updates`, which is stored."""
        wait = 0
        while True:
            updates, wait = await self._get_updates(timeout=wait), POLL_SECONDS
            await self._store([raw for raw in updates if _update_id(raw) not in self._peeked])
            self._peeked.update(map(_update_id, updates))
            if len(updates) >= MAX_BATCH:
                logger.warning(
                    "Telegram shows no more than %d unconfirmed updates, so this dry run hears nothing new. "
                    "Go live, or try the settings on an export with `reticent replay`.",
                    MAX_BATCH,
                )
            if updates:  # Telegram holds no poll while anything is unconfirmed
                await asyncio.sleep(PEEK_SECONDS)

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
                await self._set_webhook(settings.webhook_url, secret)
                self._intake.connected()
                while True:  # a revoked token would otherwise look like a quiet day
                    await asyncio.sleep(TOKEN_CHECK_SECONDS)
                    with suppress(NotSent, MaybeSent):
                        await self._api.call("getMe", object)
        except OSError as error:
            raise CannotConnect(f"cannot listen on telegram.webhook_port: {error.strerror}") from None

    async def _set_webhook(self, url: str, secret: str) -> None:
        try:
            await self._api.call("setWebhook", bool, url=url, secret_token=secret, allowed_updates=UPDATE_KINDS)
        except Refused as error:
            if error.reason == "unauthorized":
                raise
            advice = "it must be a public HTTPS address"
            raise CannotConnect(f"Telegram refused telegram.webhook_url ({error.reason}): {advice}") from None

    async def _get_updates(self, **query: Any) -> list[bytes]:
        try:
            batch = await self._api.call("getUpdates", list[msgspec.Raw], **query)
        except AnswerTooLarge:  # or a hundred very long messages would block all that follow
            batch = await self._api.call("getUpdates", list[msgspec.Raw], limit=10, **query)
        self._intake.connected()
        if not batch and query["timeout"]:
            await asyncio.sleep(0.05)  # a server or proxy that does not hold the poll must not make this spin
        return [bytes(raw) for raw in batch]

    async def _store(self, updates: Sequence[bytes]) -> None:
        records: list[Message | Edit | DeadLetter] = []
        for raw in updates:
            try:
                records += await self._reader.read(decode(raw, object))
            except BadRecord as error:
                records.append(dead_letter(raw, str(error), where=self._source))
        if records:
            await self._intake.submit(await asyncio.gather(*map(self._with_rights, records)))

    async def _with_rights(self, record: Message | Edit | DeadLetter) -> Message | Edit | DeadLetter:
        if isinstance(record, Message):
            return await self._admins.mark(record, locate(record.chat, record.id)[0])
        return record


def _update_id(raw: bytes) -> int | None:
    try:
        return decode(raw, _Numbered).update_id
    except BadRecord:
        return None
