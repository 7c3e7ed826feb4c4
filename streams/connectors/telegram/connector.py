"""The Telegram bot: signing in, and everything that goes out."""

import logging
from contextlib import suppress
from functools import partial
from hashlib import sha256
from mimetypes import guess_type
from typing import Any

from cachetools import TTLCache
from msgspec import Struct

from reticent.schemas.deployment import Deployment, Telegram
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import Request
from reticent.streams.connectors.admins import Admins
from reticent.streams.connectors.base import Intake, Limits, Part, PlatformError, Rate, Refused
from reticent.streams.connectors.telegram import markup
from reticent.streams.connectors.telegram.api import BotApi, Moved
from reticent.streams.connectors.telegram.inbox import Inbox, fetch_admins
from reticent.streams.connectors.telegram.text import User
from reticent.streams.connectors.telegram.updates import locate, message_id
from reticent.streams.connectors.web import cannot_sign_in

ACKNOWLEDGEMENTS = ("👍", "👌", "🤝")  # one may stand in for another where a chat limits its reactions

logger = logging.getLogger(__name__)


class _Me(User):
    can_read_all_group_messages: bool = False


class _Sent(Struct):
    message_id: int


class _Stored(Struct):
    file_path: str = ""


class _Reaction(Struct):
    emoji: str = ""


class _ChatInfo(Struct):
    available_reactions: list[_Reaction] | None = None


def connect(token: str, deployment: Deployment) -> "TelegramConnector":
    return TelegramConnector(token, deployment.telegram)


class TelegramConnector:
    def __init__(self, token: str, settings: Telegram) -> None:
        self.source = ""
        self.limits = Limits(4096, overall=Rate(settings.messages_per_second, 1), chat=Rate(1, 1), group=Rate(20, 60))
        self._settings = settings
        self._api = BotApi(settings.api_url, token)
        # Derived, so that every intake process has the same secret with nothing to configure.
        self._webhook_secret = sha256(f"reticent webhook {token}".encode()).hexdigest()
        self._chats: TTLCache[str, _ChatInfo] = TTLCache(10_000, 600)
        self._admins = Admins(partial(fetch_admins, self._api))

    async def open(self) -> Overrides:
        try:
            me = await self._api.call("getMe", _Me)
        except PlatformError as error:
            raise cannot_sign_in("Telegram", error, "RETICENT_TELEGRAM_TOKEN", "telegram.api_url") from None
        self.source = f"telegram:{me.id}"
        if not me.can_read_all_group_messages:
            logger.warning(
                "Telegram's privacy mode is on, so the bot does not see ordinary group messages. Make it an admin of "
                "the group, or turn the mode off with /setprivacy at @BotFather and add the bot to the group again."
            )
        names = [me.first_name] if me.first_name else []
        return {"bot.id": str(me.id), "bot.username": me.username or "", "bot.names": names}

    async def listen(self, intake: Intake) -> None:
        inbox = Inbox(self._api, self.source, intake)
        await (inbox.serve(self._settings, self._webhook_secret) if self._settings.webhook_url else inbox.poll())

    async def post(self, request: Request, part: Part, reply_to: str) -> str:
        chat, target = _numbers(request.chat, reply_to)
        # Without `allow_sending_without_reply`, an answer to a deleted message is refused, which is the only way to
        # learn of the deletion. A reminder is owed all the same.
        owed = {"allow_sending_without_reply": True} if request.kind == "reminder" else {}
        place = {"message_thread_id": _thread(request), "reply_parameters": {"message_id": target, **owed}}
        try:
            sent = await self._post(part, chat_id=chat, **place)
        except Moved as moved:  # the target stayed behind in the old group
            chat = int(moved.chat)
            sent = await self._post(part, chat_id=chat)
        return message_id(request.chat, str(chat), sent.message_id)

    async def react(self, request: Request, part: Part) -> None:
        chat, target = _numbers(request.chat, request.reply_to)
        emoji = await self._allowed(chat, part.text.replace("\ufe0f", ""))
        reaction = [{"type": "emoji", "emoji": emoji}]
        await self._api.call("setMessageReaction", bool, chat_id=chat, message_id=target, reaction=reaction)

    async def typing(self, request: Request) -> None:
        with suppress(PlatformError):
            chat, _ = _numbers(request.chat, request.reply_to)
            action = "upload_photo" if request.kind == "image" else "typing"
            await self._api.call(
                "sendChatAction", bool, chat_id=chat, message_thread_id=_thread(request), action=action
            )

    async def fetch_image(self, ref: str) -> tuple[str, bytes] | None:
        with suppress(PlatformError):
            path = (await self._api.call("getFile", _Stored, file_id=ref)).file_path
            if path and (content := await self._api.download(path)):
                return guess_type(path)[0] or "image/jpeg", content
        return None

    async def is_admin(self, request: Request, user: str) -> bool:
        return user in await self._admins.of(str(_numbers(request.chat, request.reply_to)[0]))

    async def close(self) -> None:
        await self._api.close()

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


def _number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise Refused("bad_id") from None
