"""Calls to the Bot API, and the one place where its errors get their meaning."""

import re
from typing import Any, TypeVar

import aiohttp
import msgspec
from msgspec import Struct

from reticent.streams.connectors.base import File, MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.connectors.web import MAX_BODY_BYTES, Web
from reticent.streams.limits.files import MIB

T = TypeVar("T")

MAX_UPDATES_BYTES = 16 * MIB

_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.I)
# Telegram tells its 400s and 409s apart only in words.
_REASONS = {
    "replied not found": "target_deleted",
    "reply not found": "target_deleted",
    "replied message not found": "target_deleted",
    "react not found": "target_deleted",
    "message_id_invalid": "target_deleted",
    "reaction_invalid": "emoji_not_allowed",
    "chat not found": "no_chat",
    "thread not found": "no_thread",
    "file is too big": "too_large",
    "topic_closed": "forbidden",
    "not enough rights": "forbidden",
    "entit": "markup",
    "url": "markup",
    "too long": "markup",
    "text is empty": "markup",
    "non-empty": "markup",
    "webhook is active": "webhook_active",
    "other getupdates": "another_process_polls",
}


class Moved(Refused):
    """The group has become a supergroup."""

    def __init__(self, chat: int) -> None:
        super().__init__("moved")
        self.chat = str(chat)


class _Parameters(Struct):
    retry_after: float | None = None
    migrate_to_chat_id: int | None = None


class _Answer(Struct):
    ok: bool
    result: msgspec.Raw = msgspec.Raw(b"null")
    error_code: int = 0
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class BotApi:
    def __init__(self, url: str, token: str) -> None:
        self._web = Web("telegram.api_url", url)
        self._token = token

    async def call(self, method: str, result: type[T], **parameters: Any) -> T:
        given = {name: value for name, value in parameters.items() if value is not None}
        body = {"data": _form(given)} if any(isinstance(value, File) for value in given.values()) else {"json": given}
        most = MAX_UPDATES_BYTES if method == "getUpdates" else MAX_BODY_BYTES
        response, raw = await self._web.request(
            "POST", f"/bot{self._token}/{method}", wait=given.get("timeout", 0), most=most, **body
        )
        try:
            answer = msgspec.json.decode(_without_half_pairs(raw), type=_Answer)
            if answer.ok:
                return msgspec.json.decode(answer.result, type=result)
        except (ValueError, RecursionError):
            answer = _Answer(ok=False)  # a proxy's page, most likely
        raise _failure(answer.error_code or response.status, answer)

    async def download(self, path: str, max_bytes: int) -> bytes:
        return await self._web.download(f"/file/bot{self._token}/{path}", max_bytes)

    async def close(self) -> None:
        await self._web.close()


def _without_half_pairs(raw: bytes) -> bytes:
    """Half an emoji in one update would make its whole batch unreadable, and so stop all that follow."""
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], raw)


def _form(parameters: dict[str, Any]) -> aiohttp.FormData:
    form = aiohttp.FormData()
    for name, value in parameters.items():
        if isinstance(value, File):
            form.add_field(name, value.content, filename=value.name, content_type=value.media_type)
        else:
            form.add_field(name, value if isinstance(value, str) else msgspec.json.encode(value).decode())
    return form


def _failure(status: int, answer: _Answer) -> PlatformError:
    if status == 429:
        return NotSent("rate_limited", answer.parameters.retry_after)
    if not 300 <= status < 500:
        return MaybeSent("server_error")
    if answer.parameters.migrate_to_chat_id:
        return Moved(answer.parameters.migrate_to_chat_id)
    worded = (reason for words, reason in _REASONS.items() if words in answer.description.lower())
    return Refused({401: "unauthorized", 403: "forbidden"}.get(status) or next(worded, f"http_{status}"))
