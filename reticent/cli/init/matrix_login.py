"""Finds a homeserver and trades a password for an access token."""

from contextlib import suppress
from typing import Any, TypeVar

from msgspec import Struct, field

from reticent.schemas.codec import decode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.streams.connectors.base import PlatformError
from reticent.streams.connectors.web import Web

T = TypeVar("T")

_REFUSALS = {
    403: "the user name or the password is wrong",
    429: "the homeserver has had too many attempts; wait a few minutes",
}


class _Versions(Struct):
    versions: list[str]


class _Address(Struct):
    base_url: str


class _WellKnown(Struct):
    homeserver: _Address = field(name="m.homeserver")


class _Session(Struct):
    access_token: str


async def find_homeserver(url: str) -> str:
    """The address of the client API, which may be another than the domain in people's user ids."""
    with suppress(ReticentError):
        await _call(url, "GET", "/_matrix/client/versions", _Versions)
        return url
    try:
        found = (await _call(url, "GET", "/.well-known/matrix/client", _WellKnown)).homeserver.base_url
        await _call(found, "GET", "/_matrix/client/versions", _Versions)
    except ReticentError as error:
        raise ReticentError(f"no Matrix homeserver answers there: {error}") from None
    return found.rstrip("/")


async def log_in(url: str, user: str, password: str) -> str:
    """The access token of a new device, which is the bot's alone."""
    login = {"type": "m.login.password", "identifier": {"type": "m.id.user", "user": user}, "password": password}
    login["initial_device_display_name"] = "Reticent"
    return (await _call(url, "POST", "/_matrix/client/v3/login", _Session, json=login)).access_token


async def _call(url: str, method: str, path: str, result: type[T], **options: Any) -> T:
    web = Web("matrix.homeserver", url)
    try:
        response, body = await web.request(method, path, **options)
        return decode(body, result)
    except PlatformError as error:
        raise ReticentError(error.reason) from None
    except BadRecord:
        known = _REFUSALS.get(response.status) if method == "POST" else None
        raise ReticentError(known or f"an unexpected answer, with status {response.status}") from None
    finally:
        await web.close()
