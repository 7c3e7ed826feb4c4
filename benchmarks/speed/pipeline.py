"""The whole bot from event to send, beside a bare loop that makes the same two HTTP calls for each answer.

Every chat has some talk and then one question, and all the questions come at once. The bot has its default settings,
but for Telegram's overall rate. The bare loop is given the very prompts that the bot has built, and stores nothing.
"""

import asyncio
import logging
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import cache
from logging.handlers import BufferingHandler
from typing import NamedTuple
from unittest.mock import patch

import aiohttp
import orjson

from benchmarks.speed.instant_servers import BOT_ID
from benchmarks.speed.load import lines
from benchmarks.speed.report import at_least, figure
from reticent.schemas.codec import decode_event
from reticent.schemas.deployment import Deployment, Kafka, Llm, Metrics, Storage, Telegram
from reticent.schemas.events import Author, Message, Outcome
from reticent.streams.log import entry
from reticent.streams.service.garbage_collection import collect_seldom
from reticent.streams.service.wiring import Service
from reticent.streams.settings.file import SettingsFile
from reticent.streams.tasks import stop

ANSWERS = 2000
TALK = 10  # messages in each chat before its question
WARM_UP = 50  # answers
SLOW_MODEL_SECONDS = 0.1  # quicker than any real model
CONCURRENCY = Llm().concurrency
TOKEN = f"{BOT_ID}:benchmark"
TARGET = 0.5


class Speed(NamedTuple):
    per_second: float
    cpu_us: float  # of this process with all its threads, for one answer


def embedded(size, folder):
    return compare("embedded", size, folder, Kafka)


def on_kafka(size, broker):
    return compare("on Kafka", size, broker.folder, lambda: broker.settings(partitions=4))


def compare(name, size, folder, new_kafka):
    answers = min(ANSWERS, size.chats // 20)
    with instant_servers() as url, patch.dict(os.environ, RETICENT_TELEGRAM_TOKEN=TOKEN):

        def measure(answers, model_seconds):
            store = tempfile.mkdtemp(dir=folder)
            return asyncio.run(both(url, deployment_of(url, store, new_kafka()), answers, model_seconds))

        rounds = [measure(answers, 0) for _ in range(size.rounds)]
        for side, speeds in zip((f"Reticent, {name}", "Two bare calls"), zip(*rounds, strict=True), strict=True):
            median = Speed(*map(statistics.median, zip(*speeds, strict=True)))
            yield figure(
                f"{side}: answers a second", f"{median.per_second:,.0f}, at {median.cpu_us:,.0f} µs of CPU each"
            )
        ratio = statistics.median(ours.per_second / bare.per_second for ours, bare in rounds)
        yield at_least(f"Answers a second {name}, against two bare calls", ratio, TARGET)
        ours, bare = measure(answers // 2, SLOW_MODEL_SECONDS)
        slow = f"The same with a model that takes {SLOW_MODEL_SECONDS * 1000:.0f} ms, {CONCURRENCY} calls at once"
        yield figure(slow, f"{ours.per_second / bare.per_second:.2f}×")


@contextmanager
def instant_servers():
    command = [sys.executable, "-m", "benchmarks.speed.instant_servers"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


def deployment_of(url, store, kafka):
    return Deployment(
        llm=Llm(base_url=f"{url}/v1", model="instant"),
        telegram=Telegram(api_url=url, messages_per_second=100_000),
        kafka=kafka,
        storage=Storage(path=store),
        metrics=Metrics(port=0),
    )


async def both(url, deployment, answers, model_seconds):
    collect_seldom()
    warnings = BufferingHandler(sys.maxsize)
    warnings.setLevel(logging.WARNING)
    logging.getLogger("reticent.streams.retrieval").handlers = [warnings]
    async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout(total=300)) as servers:

        async def timed(work, answers=answers):
            """Until the Telegram server has every answer."""
            done = asyncio.create_task(servers.post("/start", json=[answers, model_seconds]))
            await asyncio.sleep(0.2)
            warnings.flush()
            started, cpu = time.perf_counter(), time.process_time()
            await work
            calls = await (await done).json()
            speed = Speed(answers / (time.perf_counter() - started), (time.process_time() - cpu) / answers * 1e6)
            assert calls["completions"] == answers, calls
            return speed

        ours = await whole_bot(deployment, answers, timed)
        requests = await (await servers.get("/requests")).json()
        assert not warnings.buffer, warnings.buffer[0].getMessage()  # as when a reply goes without the archive
        return ours, await timed(bare_loop(url, requests))


async def whole_bot(deployment, answers, timed):
    opened = asyncio.Future()

    async def take_the_log(log, _):  # in place of polling Telegram
        opened.set_result(log)

    running = asyncio.create_task(Service(SettingsFile(deployment, {}, {}), listen=take_the_log).run())
    try:
        await asyncio.wait([opened, running], return_when=asyncio.FIRST_COMPLETED)
        log, chats = opened.result(), range(WARM_UP + answers)
        await log.append([message(chat, turn) for turn in range(TALK) for chat in chats])
        # These answers come only when the talk has been folded and archived.
        await timed(log.append([message(chat, TALK) for chat in chats[:WARM_UP]]), WARM_UP)
        speed = await timed(log.append([message(chat, TALK) for chat in chats[WARM_UP:]]))
        while (endings := await asyncio.to_thread(outcomes, log)).total() < len(chats):
            await asyncio.sleep(0.2)
        assert endings == {"delivered": len(chats)}, endings
        return speed
    finally:
        await stop(running)


@cache
def talk():
    """With no call of the bot and no command."""
    return [(author, text) for author, text in lines() if not re.search("john|джон|bot|бот|^/", text, re.IGNORECASE)]


def message(chat, turn):
    """The last turn is the question, with words of the talk for the archive to search for."""
    author, text = talk()[(chat * 101 + turn % TALK) % len(talk())]
    if turn == TALK:
        subject = " ".join(sorted(re.findall(r"\w+", text), key=len)[-2:])
        author, text = Author("asker", "Ada"), f"Johnny, how do I find the cause of the error about {subject}?"
    place, now = {"source": f"telegram:{BOT_ID}", "chat": str(-1000 - chat), "id": str(turn + 1)}, time.time()
    return entry("events", Message(**place, ts=now, received_ts=now, author=author, text=text))


def outcomes(log):
    events = (decode_event(stored.value) for stored in log.read("events"))
    return Counter(event.status for event in events if isinstance(event, Outcome) and event.kind == "answer")


async def bare_loop(url, requests):
    """As many calls of the model at once as the bot makes, and as many workers again to send meanwhile."""
    waiting, slots = iter(enumerate(requests)), asyncio.Semaphore(CONCURRENCY)
    async with aiohttp.ClientSession(url, headers={"Content-Type": "application/json"}) as session:

        async def post(path, body):
            async with session.post(path, data=orjson.dumps(body)) as response:
                return orjson.loads(await response.read())

        async def work():
            for chat, request in waiting:
                async with slots:
                    completion = await post("/v1/chat/completions", request)
                text = completion["choices"][0]["message"]["content"]
                reply = {"chat_id": chat, "text": text, "reply_parameters": {"message_id": TALK + 1}}
                await post(f"/bot{TOKEN}/sendMessage", reply)

        await asyncio.gather(*(work() for _ in range(2 * CONCURRENCY)))
