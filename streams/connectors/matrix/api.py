"""Calls to a homeserver, and the one place where its errors get their meaning."""

from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from reticent.streams.connectors.base import MAX_IMAGE_BYTES, File, MaybeSent, NotSent, PlatformError, Refused
from reticent.streams.connectors.web import Web

T = TypeVar("T")

_REASONS = {
    "M_UNKNOWN_TOKEN": "unauthorized",
    "M_MISSING_TOKEN": "unauthorized",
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
    def __init__(self, url: str, token: str) -> None:
        self._web = Web("matrix.homeserver", url, {"Authorization": f"Bearer {token}"})

    async def call(self, method: str, path: tuple[str, ...], result: type[T], **options: Any) -> T:
        return await self._call(method, "/_matrix/client/v3" + _path(*path), result, **options)

    async def upload(self, file: File) -> str:
        options = {
            "data": file.content,
            "headers": {"Content-Type": file.media_type},
            "params": {"filename": file.name},
        }
        try:
            return (await self._call("POST", "/_matrix/media/v3/upload", _Uploaded, **options)).content_uri
        except MaybeSent as error:  # an upload alone posts nothing
            raise NotSent(error.reason) from None

    async def download(self, server: str, media: str) -> tuple[str, bytes] | None:
        path = "/_matrix/client/v1/media/download" + _path(server, media)
        response, content = await self._web.request("GET", path, most=MAX_IMAGE_BYTES)
        is_image = response.status == 200 and response.content_type.startswith("image/")
        return (response.content_type, content) if is_image else None

    async def close(self) -> None:
        await self._web.close()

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
