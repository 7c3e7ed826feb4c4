"""The Telegram bot: signing in, and everything that goes out."""

import asyncio
import logging
from contextlib import suppress
from hashlib import sha256
from typing import Any

from cachetools import TTLCache
from msgspec import Struct

from reticent.schemas.deployment import Telegram
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import (
    CannotConnect,
    Connector,
    Finding,
    Intake,
    Limits,
    Part,
    PlatformError,
    Rate,
    Refused,
    Setup,
)
from reticent.streams.connectors.emoji import unqualified
from reticent.streams.connectors.telegram import checks, files, markup
from reticent.streams.connectors.telegram.api import BotApi, Moved
from reticent.streams.connectors.telegram.inbox import Inbox
from reticent.streams.connectors.telegram.text import User
from reticent.streams.connectors.telegram.updates import locate, message_id
from reticent.streams.connectors.web import sign_in_refused

ACKNOWLEDGEMENTS = ("👍", "👌", "🤝")  # one may stand in for another where a chat limits its reactions

logger = logging.getLogger(__name__)


class _Member(Struct):
    user: User


class _Sent(Struct):
    message_id: int


class _Reaction(Struct):
    emoji: str = ""


class _ChatInfo(Struct):
    available_reactions: list[_Reaction] | None = None


class TelegramConnector(Connector):
    Settings = Telegram
    address_setting = "telegram.api_url"
    dry_run_warning = (
        "Telegram serves one poll at a time. If another program polls this bot, one of its polls fails with a "
        "conflict and the dry run stops listening; a second bot in the same group avoids that"
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._settings: Telegram = setup.settings
        overall = Rate(self._settings.messages_per_second, 1)
        self.limits = Limits(4096, overall, chat=Rate(1, 1), group=Rate(20, 60))
        self._api = BotApi(self._settings.api_url, setup.token)
        self._chats: TTLCache[str, _ChatInfo] = TTLCache(10_000, 600)
        self._admins = Admins(self._fetch_admins)
        self._inbox: Inbox | None = None  # kept when `listen` fails, since it knows what is still to be confirmed

    async def open(self) -> Overrides:
        try:
            self._me = me = await self._api.call("getMe", checks.Me)
        except Refused as error:
            raise sign_in_refused("Telegram", error, "RETICENT_TELEGRAM_TOKEN", self.address_setting) from None
        self.source = f"telegram:{me.id}"
        names = [me.first_name] if me.first_name else []
        return {"bot.id": str(me.id), "bot.username": me.username or "", "bot.names": names}

    async def listen(self, intake: Intake) -> None:
        if not (self._inbox or self._me.can_read_all_group_messages):
            logger.warning(checks.PRIVACY_MODE)
        self._inbox = inbox = self._inbox or Inbox(self._api, self.source, intake, self._admins)
        try:
            if self.setup.read_only:
                await self._peek(inbox)
            elif self._settings.webhook_url:
                # Derived, so that every intake process has the same secret with nothing to configure.
                await inbox.serve(self._settings, sha256(f"reticent webhook {self.setup.token}".encode()).hexdigest())
            else:
                await inbox.poll()
        except Refused as error:
            if error.reason == "unauthorized":
                raise CannotConnect("Telegram no longer accepts RETICENT_TELEGRAM_TOKEN") from None
            if error.reason == "webhook_active":
                raise CannotConnect(checks.HAS_WEBHOOK) from None
            raise

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        chat, target = _numbers(request.chat, reply_to)
        # Without `allow_sending_without_reply`, an answer to a deleted message is refused, which is the only way to
        # learn of the deletion. A reminder is owed all the same.
        owed = {"allow_sending_without_reply": True} if request.kind == "reminder" else {}
        place = {"reply_parameters": {"message_id": target, **owed}, "direct_messages_topic_id": _subscriber(request)}
        try:
            sent = await self._post(part, chat_id=chat, message_thread_id=_thread(request), **place)
        except Moved as moved:  # the target stayed behind in the old group
            chat = int(moved.chat)
            sent = await self._post(part, chat_id=chat)
        except Refused as error:
            if error.reason != "no_thread":
                raise
            # Comments under a channel post are no forum topic. The reply alone puts a message among them.
            sent = await self._post(part, chat_id=chat, **place)
        return message_id(request.chat, str(chat), sent.message_id)

    async def react(self, request: Request, part: Part) -> None:
        chat, target = _numbers(request.chat, request.reply_to)
        emoji = await self._allowed(chat, unqualified(part.text))
        reaction = [{"type": "emoji", "emoji": emoji}]
        await self._api.call("setMessageReaction", bool, chat_id=chat, message_id=target, reaction=reaction)

    async def typing(self, request: Request) -> None:
        with suppress(PlatformError):
            chat, _ = _numbers(request.chat, request.reply_to)
            action = "upload_photo" if request.kind == "image" else "typing"
            await self._api.call(
                "sendChatAction", bool, chat_id=chat, message_thread_id=_thread(request), action=action
            )

    async def fetch_file(self, ref: str, max_bytes: int) -> bytes:
        return await files.fetch_file(self._api, self._settings, self.setup.token, ref, max_bytes)

    async def check(self) -> list[Finding]:
        return await checks.check(self._api, self._settings, self._me)

    async def is_admin(self, request: Request, user: str) -> bool:
        return user in await self._admins.of(str(_numbers(request.chat, request.reply_to)[0]))

    async def close(self) -> None:
        await self._api.close()

    async def _peek(self, inbox: Inbox) -> None:
        """A dry run leaves the updates to any other program that takes them."""
        advice = "so the dry run cannot hear it: add a second bot to the group, and use its token"
        try:
            await inbox.peek()
        except Refused as error:
            if error.reason == "webhook_active":
                raise CannotConnect(f"this Telegram bot has a webhook, {advice}") from None
            if error.reason != "another_process_polls":
                raise
        logger.warning("another program polls this Telegram bot, %s", advice)
        await asyncio.Future()

    async def _fetch_admins(self, chat: str) -> set[str]:
        members = await self._api.call("getChatAdministrators", list[_Member], chat_id=int(chat))
        return {str(member.user.id) for member in members}

    async def _post(self, part: Part, **place: Any) -> _Sent:
        if part.file and part.file.media_type.startswith("image/"):
            return await self._api.call("sendPhoto", _Sent, photo=part.file, **place)
        if part.file:
            return await self._api.call("sendDocument", _Sent, document=part.file, **place)
        # A preview would make Telegram fetch any address that the model was talked into writing.
        place["link_preview_options"] = {"is_disabled": True}
        try:
            return await self._api.call("sendMessage", _Sent, **markup.formatted(part.text), **place)
        except Refused as error:
            if error.reason != "markup":
                raise
        return await self._api.call("sendMessage", _Sent, **markup.plain(part.text), **place)

    async def _allowed(self, chat: int, emoji: str) -> str:
        info = self._chats.get(str(chat))
        if info is None:
            with suppress(PlatformError):  # the reaction itself will tell
                info = self._chats[str(chat)] = await self._api.call("getChat", _ChatInfo, chat_id=chat)
        if info is None or info.available_reactions is None:
            return emoji
        allowed = {reaction.emoji for reaction in info.available_reactions}
        for candidate in (emoji, *(ACKNOWLEDGEMENTS if emoji in ACKNOWLEDGEMENTS else ())):
            if candidate in allowed:
                return candidate
        raise Refused("emoji_not_allowed")


def _numbers(chat: str, message: str) -> tuple[int, int]:
    current, number = locate(chat, message)
    return _number(current), _number(number)


def _thread(request: Request) -> int | None:
    return _number(request.thread) if request.thread else None


def _subscriber(request: Request) -> int | None:
    """The topic of a direct message to a channel."""
    topic = request.chat.partition("/")[2]
    return _number(topic) if topic else None


def _number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise Refused("bad_id") from None
