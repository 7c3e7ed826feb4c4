"""Two corrections to discord.py's HTTP client, made through the request hooks that it offers.

It reads an answer of any size. And on a global rate limit it locks all calls, and unlocks them only when the call that
met the limit has slept it out: if that call is cancelled, as at a deadline, nothing is ever sent again. So the body is
read here, within a limit, and the global limit is hidden from discord.py and waited out here.
"""

import asyncio
import time
from contextlib import suppress

import aiohttp
import msgspec

from reticent.streams.connectors.base import MAX_RETRY_AFTER_SECONDS
from reticent.streams.connectors.web import read_answer
from reticent.streams.limits.files import MIB

MAX_ANSWER_BYTES = 10 * MIB


class _RateLimit(msgspec.Struct):
    retry_after: float
    is_global: bool = msgspec.field(name="global", default=False)


def request_hooks() -> aiohttp.TraceConfig:
    limited_until = 0.0

    async def before(*_: object) -> None:
        await asyncio.sleep(max(0, limited_until - time.monotonic()))

    async def after(_: aiohttp.ClientSession, __: object, call: aiohttp.TraceRequestEndParams) -> None:
        nonlocal limited_until
        if call.response.status == 101:  # the gateway's own connection has no body
            return
        body = await read_answer(call.response, MAX_ANSWER_BYTES)
        with suppress(msgspec.DecodeError):
            if call.response.status == 429 and (limit := msgspec.json.decode(body, type=_RateLimit)).is_global:
                limited_until = time.monotonic() + min(limit.retry_after, MAX_RETRY_AFTER_SECONDS)
                body = msgspec.json.encode(_RateLimit(limit.retry_after))
        call.response._body = body  # aiohttp's cache of the body, which discord.py then reads

    hooks = aiohttp.TraceConfig()
    hooks.on_request_start.append(before)
    hooks.on_request_end.append(after)
    return hooks
