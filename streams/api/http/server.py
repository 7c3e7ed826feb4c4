"""The routes."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from hashlib import blake2b
from typing import TypeVar
from uuid import uuid4

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Struct
from msgspec.structs import replace

from reticent.schemas.codec import decode, encode
from reticent.schemas.deployment import Http
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Message
from reticent.streams.api.callers import Posted, stamped, status_question
from reticent.streams.api.http.admission import Admission
from reticent.streams.api.http.bodies import MAX_BODY_BYTES, Decided, Draft, Problem, Vetted, posted_events
from reticent.streams.api.http.openapi import ChatQuery, EventsQuery, StreamQuery, description
from reticent.streams.api.http.topics import Pages, Receipts
from reticent.streams.limits.serving import read_body, serving
from reticent.streams.log import Log
from reticent.streams.monitoring import metrics
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.vetting import vet
from reticent.streams.stages.erasures import Erasures
from reticent.streams.tasks import together

Q = TypeVar("Q", bound=Struct)

MAX_OPEN_REQUESTS = 512
MAX_CONNECTIONS = 544  # a few more, so that there is one on which to answer 429
MAX_URL_BYTES = 64 * 1024  # a cursor grows with the partitions
_RETRY = {"Retry-After": "1"}

logger = logging.getLogger(__name__)


class HttpApi:
    """It raises `BadSettings` at once for an address that needs a token and has none."""

    def __init__(self, settings: Http) -> None:
        self._settings, self._admission = settings, Admission(settings)
        self._open_requests = 0

    async def serve(self, log: Log, gatherer: Gatherer | None = None) -> None:
        """Until cancelled."""
        self._erasures = Erasures(log)
        self._receipts, self._pages = Receipts(log), Pages(log, self._erasures, gatherer or Gatherer())
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        app.router.add_post("/v1/events", self._post_events)
        app.router.add_post("/v1/vet", self._vet)
        app.router.add_get("/v1/stream", self._stream, allow_head=False)
        app.router.add_get("/v1/chats/{chat:.+}", self._chat, allow_head=False)
        for path in ("/v1/openapi.json", "/openapi.json"):
            app.router.add_get(path, self._describe, allow_head=False)
        host, port = self._settings.host, self._settings.port
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(
                    serving(app, host, port, max_connections=MAX_CONNECTIONS, max_url_bytes=MAX_URL_BYTES)
                )
            except OSError as error:
                raise ReticentError(f"cannot serve http.port at {host}:{port}: {error.strerror}") from None
            logger.info("The HTTP API is at http://%s:%s/v1", host, port)
            await together([self._receipts.follow(), self._pages.prepare()])

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Admits the request, and turns every failure into a JSON answer."""
        self._open_requests += 1
        try:
            self._admission.check_caller(request)
            self._admission.check_rate()
            if self._open_requests > MAX_OPEN_REQUESTS:
                raise web.HTTPTooManyRequests(text=f"over {MAX_OPEN_REQUESTS} open requests", headers=_RETRY)
            return await handler(request)
        except web.HTTPException as refusal:
            headers = {name: value for name, value in refusal.headers.items() if name != "Content-Type"}
            return _json(Problem(refusal.text or refusal.reason), refusal.status, headers)
        except BadRecord as error:
            return _json(Problem(str(error)), 400)
        except web.RequestPayloadError:
            return _json(Problem("the body is cut short or wrongly compressed"), 400)
        except (TimeoutError, ReticentError):
            return _json(Problem("no answer in time; the same request may be sent again"), 503, _RETRY)
        finally:
            self._open_requests -= 1

    async def _post_events(self, request: web.Request) -> web.Response:
        reports = _query(request, EventsQuery).reports
        async with asyncio.timeout(self._settings.timeout_seconds):
            posted = posted_events(await read_body(request))
            self._admission.charge(len(posted) - 1 if posted else 0)
            metrics.events_received.inc(len(posted))
            now = time.time()
            receipts = await self._receipts.exchange([stamped(e, _receipt_id(e), now, reports) for e in posted])
        decisions = [decision for receipt in {r.id: r for r in receipts}.values() for decision in receipt.decisions]
        errors = [f"event {number}: {receipt.error}" for number, receipt in enumerate(receipts, 1) if receipt.error]
        return _json(Problem("; ".join(errors), decisions), 422) if errors else _json(Decided(decisions))

    async def _vet(self, request: web.Request) -> web.Response:
        async with asyncio.timeout(self._settings.timeout_seconds):
            draft, now = decode(await read_body(request), Draft), time.time()
            if (await self._erasures.current(draft.prompt)).erased:
                return _json(Vetted("", "erased"))
            reply = vet(draft.prompt, draft.output)
            await self._receipts.exchange([stamped(fact, uuid4().hex, now, reports=False) for fact in reply.events])
        return _json(Vetted(reply.text, reply.fault))

    async def _stream(self, request: web.Request) -> web.Response:
        query = _query(request, StreamQuery)
        async with asyncio.timeout(query.wait + self._settings.timeout_seconds):
            return _json(await self._pages.next(query.after, query.source, query.wait))

    async def _chat(self, request: web.Request) -> web.Response:
        query = _query(request, ChatQuery)
        async with asyncio.timeout(self._settings.timeout_seconds):
            (receipt,) = await self._receipts.exchange([status_question(query.source, query.chat, uuid4().hex)])
        if receipt.status is None:
            raise web.HTTPNotFound(text="no event of this chat and source has come")
        return _json(receipt.status)

    async def _describe(self, _: web.Request) -> web.Response:
        return _json(description())


def _receipt_id(event: Posted) -> str:
    """The same for a repeat. A message is the same by its id, whatever a retry has changed about it."""
    same = [event.key, event.id] if isinstance(event, Message) else replace(event, received_ts=None, receipt="")
    return blake2b(encode(same), digest_size=16).hexdigest()


def _query(request: web.Request, kind: type[Q]) -> Q:
    if len(set(request.query)) < len(request.query):
        raise BadRecord("a query parameter is repeated")
    try:
        return msgspec.convert({**request.query, **request.match_info}, kind, strict=False)
    except ValueError as error:
        raise BadRecord(str(error)[:300]) from None


def _json(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(body=encode(body), status=status, headers=headers, content_type="application/json")
