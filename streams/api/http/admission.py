"""Who may call, and how much."""

import hmac
import os
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from reticent.schemas.deployment import Http
from reticent.schemas.errors import BadSettings

TOKEN_VARIABLE = "RETICENT_HTTP_TOKEN"


class Admission:
    def __init__(self, settings: Http) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not self._token and not is_loopback(settings.host):
            raise BadSettings(f"http.host {settings.host!r} is not loopback, so it needs a token in {TOKEN_VARIABLE}")
        self._rate = settings.events_per_second
        self._credit, self._counted = float(self._rate), time.monotonic()

    def check_caller(self, request: web.Request) -> None:
        if self._token:
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            offered = token.strip().encode(errors="replace")
            if scheme.lower() != "bearer" or not hmac.compare_digest(offered, self._token.encode()):
                raise web.HTTPUnauthorized(
                    text="send Authorization: Bearer TOKEN", headers={"WWW-Authenticate": "Bearer"}
                )
        # Any page that is open in the owner's browser can reach loopback, directly or under its own rebound name.
        elif "Origin" in request.headers or not _names_loopback(request.host):
            raise web.HTTPForbidden(
                text=f"a browser, or a name other than loopback's, needs {TOKEN_VARIABLE} to be set"
            )

    def check_rate(self) -> None:
        now = time.monotonic()
        self._credit, self._counted = min(self._rate, self._credit + (now - self._counted) * self._rate), now
        if self._credit < 1:
            wait = {"Retry-After": str(int(-self._credit / self._rate) + 1)}
            raise web.HTTPTooManyRequests(text="over http.events_per_second", headers=wait)
        self.charge(1)

    def charge(self, events: int) -> None:
        """A long list is let through, and the debt is paid before the next request."""
        self._credit -= events


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"
