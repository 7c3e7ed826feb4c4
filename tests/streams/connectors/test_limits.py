"""What a platform's server cannot make a connector do: hold a huge answer, or wait for ever."""

import gzip
import math

import pytest
from aiohttp import web

from reticent.schemas.events import Message
from reticent.streams.connectors.base import NotSent, PlatformError
from reticent.streams.connectors.telegram import api
from tests.support.fake_telegram import too_many_requests


async def inflating(_):
    """20 MiB in 20 KiB."""
    return web.Response(body=gzip.compress(b" " * 20 * 2**20), headers={"Content-Encoding": "gzip"})


@pytest.fixture
def group(telegram):
    return telegram


@pytest.mark.parametrize(("platform", "limit"), [("telegram", 2), ("discord", 10)])
async def test_an_answer_is_measured_after_decompression(request, platform, limit):
    group = request.getfixturevalue(platform)
    group.server.stop()
    group.server.routes = lambda: [web.route("*", "/{path:.*}", inflating)]
    group.server.start()
    connector = group.connector()
    with pytest.raises(PlatformError, match=f"answer_over_{limit}_mib"):
        await connector.open()
    await connector.close()


async def test_updates_that_are_too_large_together_are_taken_in_smaller_batches(group, listener, monkeypatch):
    monkeypatch.setattr(api, "MAX_UPDATES_BYTES", 50_000)
    with group.server.at_once():
        for _ in range(30):
            group.say("x" * 4000)
    assert len(await listener.wait_for(30, Message)) == 30


@pytest.mark.parametrize(("asked", "kept"), [(7, 7), (10**9, 600), (math.inf, 600), (-1, None), (math.nan, None)])
def test_the_wait_that_a_platform_asks_for_is_capped(asked, kept):
    assert NotSent("rate_limited", asked).retry_after == kept


async def test_polling_pauses_for_a_minute_at_most(group, listener, caplog):
    group.server.fail("getUpdates", too_many_requests(10**9))
    group.say("ends the poll that is under way")
    await listener.until(lambda: "trying again in 60 s" in caplog.text)
