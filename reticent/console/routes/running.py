"""How a live deployment is doing: its platforms, lag and budget, and what went wrong."""

import asyncio
import time
from collections.abc import Iterator

from msgspec.structs import asdict

from reticent.console.console import Console
from reticent.console.follower import Follower
from reticent.console.history import NotFound
from reticent.console.index import Spending
from reticent.console.routes.base import Asked, route
from reticent.streams.connectors.status import read_statuses
from reticent.streams.maintenance.dead_letters import RETRIED_NOTES, Letter, letter_of, send_again
from reticent.streams.stages.budget import HOUR_SECONDS
from reticent.streams.stages.pause import PAUSED_NOTE, set_paused

LISTED_LETTERS = 100


class ForPause(Asked, frozen=True, kw_only=True):
    paused: bool


class ForLetter(Asked, frozen=True, kw_only=True):
    id: str
    record: str | None = None


@route("GET", "running")
async def report(console: Console, asked: Asked) -> object:
    deployment, (log, follower) = console.deployment, console.live
    index, llm = follower.history.index, deployment.llm
    spent = index.spending.get(int(time.time() // HOUR_SECONDS), Spending())
    retried = await log.notes(RETRIED_NOTES)
    offsets = await asyncio.to_thread(follower.history.records.offsets, "dead")
    still_open = [offset for offset in offsets if RETRIED_NOTES + follower.letter_id(offset) not in retried]
    listed = [] if follower.may_hold_erased else still_open[-LISTED_LETTERS:]
    letters = await asyncio.to_thread(lambda: list(_letters(follower, listed)))
    return {
        "paused": await log.recall(PAUSED_NOTE) is not None,
        "store": "kafka" if deployment.kafka.brokers else "embedded",
        "connectors": await read_statuses(log),
        "lag": await log.lag(),
        "budget": asdict(spent) | {"calls_per_hour": llm.calls_per_hour, "tokens_per_hour": llm.tokens_per_hour},
        "dead": {"total": len(still_open), "letters": [{"id": id} | asdict(letter) for id, letter in letters[::-1]]},
        "unknown": {
            "total": index.unknown_total,
            "sends": [asdict(send) | {"title": index.chats[send.key].title} for send in list(index.unknown_sends)],
        },
    }


@route("POST", "pause")
async def pause(console: Console, asked: ForPause) -> object:
    await set_paused(console.live.log, asked.paused)
    return asked


@route("POST", "dead/retry")
async def retry(console: Console, asked: ForLetter) -> object:
    """From the console's own records, in which an erased letter is empty and so cannot bring its words back."""
    log, follower = console.live
    records = (await console.current()).records
    offsets = [offset for offset in records.offsets("dead") if follower.letter_id(offset) == asked.id]
    if not offsets or await log.recall(RETRIED_NOTES + asked.id):
        raise NotFound("there is no such open dead letter")
    await send_again(log, next(_letters(follower, offsets)), None if asked.record is None else asked.record.encode())
    return {}


def _letters(follower: Follower, offsets: list[int]) -> Iterator[Letter]:
    for stored in follower.history.records.at("dead", offsets):
        yield letter_of(follower.letter_id(stored.offset), stored.value)
