"""Who may open the console, and who may change the bot through it."""

import hmac
import os
from contextlib import suppress
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from aiohttp import web

from reticent.schemas.deployment import Console
from reticent.schemas.errors import BadSettings
from reticent.streams.api.http.admission import is_loopback

TOKEN_VARIABLE = "RETICENT_CONSOLE_TOKEN"
VIEW_TOKEN_VARIABLE = "RETICENT_CONSOLE_VIEW_TOKEN"

Role = Literal["owner", "viewer"]


class Access:
    """Raises `BadSettings` for settings that would leave the console open to others."""

    def __init__(self, settings: Console) -> None:
        variables: dict[Role, str] = {"viewer": VIEW_TOKEN_VARIABLE, "owner": TOKEN_VARIABLE}
        tokens = {role: os.environ.get(name, "").strip() for role, name in variables.items()}
        self._tokens = {role: token.encode(errors="replace") for role, token in tokens.items() if token}
        self._is_local = is_loopback(settings.host)
        self._names = {name.lower() for name in (settings.host, *settings.hosts)}
        if not self._tokens and not self._is_local:
            raise BadSettings(
                f"console.host {settings.host!r} is not loopback, so it needs a token in {TOKEN_VARIABLE}"
            )
        if not self._tokens and settings.hosts:
            raise BadSettings(f"console.hosts lets others reach the console, so it needs a token in {TOKEN_VARIABLE}")
        if tokens["owner"] and tokens["owner"] == tokens["viewer"]:
            raise BadSettings(f"{VIEW_TOKEN_VARIABLE} must differ from {TOKEN_VARIABLE}")

    def check_host(self, request: web.Request) -> None:
        """Another site can point a name of its own at this machine, and would then count as the same origin."""
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
            if is_loopback(name) or name in self._names or (not self._is_local and ip_address(name)):
                return
        raise web.HTTPForbidden(text="the console is not served under this name: add it to console.hosts")

    def role_of(self, request: web.Request) -> Role:
        """For a request for data. It raises unless that role may make it."""
        _check_site(request)
        role = self._role_by_token(request) if self._tokens else "owner"
        if role == "viewer" and request.method not in ("GET", "HEAD"):
            raise web.HTTPForbidden(text="this token only views")
        return role

    def _role_by_token(self, request: web.Request) -> Role:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        for role, token in self._tokens.items():
            if scheme.lower() == "bearer" and hmac.compare_digest(offered.strip().encode(errors="replace"), token):
                return role
        raise web.HTTPUnauthorized(text="the console needs its token", headers={"WWW-Authenticate": "Bearer"})


def _check_site(request: web.Request) -> None:
    """Any page that is open in the owner's browser can send requests to loopback."""
    site, origin = request.headers.get("Sec-Fetch-Site", "none"), request.headers.get("Origin")
    is_own_origin = origin is None or origin.partition("://")[2].lower() == request.host.lower()
    if site not in ("same-origin", "none") or not is_own_origin:
        raise web.HTTPForbidden(text="a request from another site is refused")
    # A form cannot send this type, and another site's script cannot without a leave that is never given.
    if request.method == "POST" and request.content_type != "application/json":
        raise web.HTTPForbidden(text="a change must be sent as application/json")
