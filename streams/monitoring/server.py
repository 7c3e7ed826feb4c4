"""Serves /metrics, /healthz and /readyz."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from itertools import count

from aiohttp import web
from prometheus_client import disable_created_metrics, generate_latest

from reticent.schemas.deployment import Metrics
from reticent.streams.limits.serving import serving
from reticent.streams.log import Driver
from reticent.streams.monitoring import metrics

MAX_CONNECTIONS = 32
RETRY_SECONDS = 2
TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

logger = logging.getLogger(__name__)


async def serve_monitoring(
    settings: Metrics, driver: Driver, ready: Callable[[], bool], problems: Callable[[], Mapping[str, str]]
) -> None:
    """Until cancelled. The routes run on the workers' own event loop, so an answer shows that it turns."""

    def report(verdict: str, status: int = 200) -> web.Response:
        lines = [verdict, *(f"{platform} is down: {problem}" for platform, problem in problems().items())]
        return web.Response(text="\n".join(lines) + "\n", status=status)

    async def scrape(_: web.Request) -> web.Response:
        metrics.ready.set(ready())
        metrics.lag.clear()
        for role, records in driver.lag().items():
            metrics.lag.labels(role).set(records)
        return web.Response(body=generate_latest(), headers={"Content-Type": TEXT_FORMAT})

    async def health(_: web.Request) -> web.Response:
        return report("alive")

    async def readiness(_: web.Request) -> web.Response:
        return report("ready") if ready() else report("not ready", 503)

    disable_created_metrics()  # type: ignore[no-untyped-call]
    address = f"{settings.host}:{settings.port}"
    for attempt in count():  # a busy port does not stop the bot: it is taken once it is free
        app = web.Application()
        app.add_routes([web.get("/metrics", scrape), web.get("/healthz", health), web.get("/readyz", readiness)])
        try:
            async with serving(app, settings.host, settings.port, max_connections=MAX_CONNECTIONS):
                logger.info("Metrics are at http://%s/metrics", address)
                await asyncio.Future()
        except OSError as error:
            if attempt == 0:
                logger.warning("No metrics until %s is free, or metrics.port is changed: %s", address, error.strerror)
            await asyncio.sleep(RETRY_SECONDS)
