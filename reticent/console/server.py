"""Serves the front end and the routes, with the headers and refusals that all of them share."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from reticent.console.console import Busy, Console, Live, NotNow
from reticent.console.follower import Follower
from reticent.console.history import NotFound
from reticent.console.routes import ROUTES, Route
from reticent.console.routes.chats import session
from reticent.console.secrets import Secrets
from reticent.lab.inputs.log import Setup
from reticent.lab.page import POLICY, STATIC
from reticent.processors.chat.configuration import NO_OVERLAY
from reticent.schemas import overrides
from reticent.schemas.codec import decode
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadRecord, BadSettings, ReticentError
from reticent.schemas.settings import Settings
from reticent.streams.api.console_access import Access
from reticent.streams.drivers.factory import open_log
from reticent.streams.limits.files import MIB
from reticent.streams.limits.serving import read_body, serving
from reticent.streams.settings.models import load_models
from reticent.streams.tasks import stop

MAX_BODY_BYTES = 2 * MIB  # a corrected dead letter, spelled as JSON
MAX_CONNECTIONS = 64
LOG_SECONDS = 15  # for a route that only waits for the store or the brokers
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # erased words must not live on in a browser's cache
}
_KEPT_HEADERS = ("Allow", "WWW-Authenticate")
_STATUS = {NotFound: 404, NotNow: 409, Busy: 503}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}

logger = logging.getLogger(__name__)


async def serve_live(deployment: Deployment, listener: socket.socket) -> None:
    """Beside a deployment's workers, until cancelled."""
    log = await open_log(deployment, create=False)
    try:
        follower = Follower(log, Setup(load_models(deployment.models.path), NO_OVERLAY))
        title = deployment.kafka.prefix if deployment.kafka.brokers else Path(deployment.storage.path).name
        console = Console(deployment, title, Live(log, follower))
        async with served(console, listener):
            dropping = asyncio.create_task(console.drop_erased())
            try:
                await follower.run()
            finally:
                await stop(dropping)
    finally:
        await log.close()


async def serve(console: Console, listener: socket.socket) -> None:
    async with served(console, listener):
        await asyncio.Future()


@asynccontextmanager
async def served(console: Console, listener: socket.socket) -> AsyncIterator[None]:
    try:
        async with serving(_Server(console).app, listener, max_connections=MAX_CONNECTIONS):
            yield
    finally:
        await console.close()


class _Server:
    def __init__(self, console: Console) -> None:
        self._console, self._access = console, Access(console.deployment.console)
        self._secrets = Secrets(console.deployment)
        self.app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        files = {f"/static/{path.relative_to(STATIC).as_posix()}": path for path in STATIC.rglob("*") if path.is_file()}
        files["/"] = STATIC / "index.html"
        self.app.add_routes(web.get(url, partial(_send_file, path)) for url, path in files.items())
        self.app.add_routes(web.route(route.method, route.path, partial(self._call, route)) for route in ROUTES)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._access.check_host(request)
            response = await handler(request)
        except web.HTTPException as refusal:
            response = self._json({"error": refusal.text}, refusal.status)
            response.headers.update({name: refusal.headers[name] for name in _KEPT_HEADERS if name in refusal.headers})
        except BadSettings as error:
            named = [key for key in overrides.defaults(Settings) if str(error).startswith(f"{key} ")]
            response = self._json({"error": str(error)} | dict(zip(["key"], named, strict=False)), 400)
        except ReticentError as error:
            response = self._json({"error": str(error)}, _STATUS.get(type(error), 400))
        except TimeoutError:
            response = self._json({"error": "the bot's log does not answer"}, 503)
        except Exception:
            logger.exception("The console failed at %s", request.path[:100])
            response = self._json({"error": "the console failed; the bot's log says where"}, 500)
        response.headers.update(_HEADERS)
        return response

    async def _call(self, route: Route, request: web.Request) -> web.Response:
        role = self._access.role_of(request)
        if request.method == "POST":
            asked: object = decode(await read_body(request), route.asked)
        else:
            try:
                asked = msgspec.convert({k: v for k, v in request.query.items() if v}, route.asked, strict=False)
            except msgspec.ValidationError as error:
                raise BadRecord(str(error)[:300]) from None
        async with asyncio.timeout(None if route.is_long else LOG_SECONDS):
            result = await route.work(self._console, asked)
        return self._json(result | {"role": role} if isinstance(result, dict) and route.work is session else result)

    def _json(self, value: object, status: int = 200) -> web.Response:
        return web.Response(body=self._secrets.encode(value), status=status, content_type="application/json")


async def _send_file(path: Path, _: web.Request) -> web.Response:
    return web.Response(
        body=path.read_bytes(), content_type=_MEDIA_TYPES.get(path.suffix, "text/plain"), charset="utf-8"
    )
