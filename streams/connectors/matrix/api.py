"""Calls to a homeserver, and the one place where its errors get their meaning."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from reticent.streams.connectors.base import File, MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.connectors.web import Web
from reticent.streams.limits.files import MIB

T = TypeVar("T")

MAX_LIST_BYTES = 16 * MIB  # a page of events, or the members of a room or their keys

_REASONS = {
    "M_UNKNOWN_TOKEN": "unauthorized",
    "M_MISSING_TOKEN": "unauthorized",
    "M_USER_DEACTIVATED": "unauthorized",
    "M_USER_LOCKED": "unauthorized",
    "M_FORBIDDEN": "forbidden",
    "M_NOT_FOUND": "not_found",
    "M_TOO_LARGE": "too_large",
    "M_DUPLICATE_ANNOTATION": "already_reacted",
}


class _Error(Struct):
    errcode: str = ""
    retry_after_ms: float = 0


class _Uploaded(Struct):
    content_uri: str


class MatrixApi:
    def __init__(self, url: str) -> None:
        self._web = Web("matrix.homeserver", url)
        self.token = ""
        self.renew: Callable[[str], Awaitable[None]] | None = None  # is given the token that the server has refused

    async def call(self, method: str, path: tuple[str, ...], result: type[T], **options: Any) -> T:
        return await self._signed(partial(self._call, method, "/_matrix/client/v3" + _path(*path), result, **options))

    async def log_in(self, request: dict[str, Any], result: type[T]) -> T:
        return await self._call("POST", "/_matrix/client/v3/login", result, json=request)

    async def upload(self, file: File) -> str:
        options = {"data": file.content, "params": {"filename": file.name}}
        upload = partial(self._call, "POST", "/_matrix/media/v3/upload", _Uploaded, **options)
        return (await self._signed(upload, {"Content-Type": file.media_type})).content_uri

    async def download(self, uri: str, max_bytes: int) -> bytes:
        server, _, media = uri.removeprefix("mxc://").partition("/")
        if not (uri.startswith("mxc://") and server.strip(".") and media.strip(".")):
            raise Refused("not_found")
        path = "/_matrix/client/v1/media/download" + _path(server, media)
        return await self._signed(partial(self._web.download, path, max_bytes))

    async def close(self) -> None:
        await self._web.close()

    async def _signed(self, request: Callable[..., Awaitable[T]], headers: dict[str, str] | None = None) -> T:
        """A call that was refused for its token has done nothing, so it is made again with a new one."""
        token = self.token
        try:
            return await request(headers={**(headers or {}), "Authorization": f"Bearer {token}"})
        except Refused as error:
            if error.reason != "unauthorized" or self.renew is None:
                raise
        await self.renew(token)
        return await request(headers={**(headers or {}), "Authorization": f"Bearer {self.token}"})

    async def _call(self, method: str, path: str, result: type[T], **options: Any) -> T:
        response, raw = await self._web.request(method, path, **options)
        try:
            if response.status == 200:
                return msgspec.json.decode(raw, type=result)
            error = msgspec.json.decode(raw, type=_Error)
        except (ValueError, RecursionError):
            error = _Error()  # a proxy's page, most likely
        raise _failure(response.status, error, response.headers.get("Retry-After", ""))


def _path(*segments: str) -> str:
    return "".join(f"/{quote(segment, safe='')}" for segment in segments)


def _failure(status: int, error: _Error, retry_after: str) -> PlatformError:
    if status == 429:
        return NotSent(
            "rate_limited", error.retry_after_ms / 1000 or (float(retry_after) if retry_after.isdecimal() else None)
        )
    if not 300 <= status < 500:
        return MaybeSent("server_error")
    return Refused(_REASONS.get(error.errcode, f"http_{status}"))
