"""A bot in another language, as far as the HTTP API can tell."""

import time
import uuid
from contextlib import contextmanager

import httpx
import msgspec

from tests.support.deployed import Deployed
from tests.support.ports import free_port
from tests.support.waiting import wait_until

SETTINGS = {"bot.id": "bot", "bot.names": ["Johnny"], "cooldown.seconds": 1}
SETTINGS |= {"http.timeout_seconds": 60, "http.events_per_second": 100_000}


def deployed(folder, request=None, *, driver="embedded", llm=None, settings=None):
    """With the HTTP API on, and no platform."""
    chosen = SETTINGS | {"http.port": free_port()} | (settings or {})
    if driver == "kafka":
        kafka = request.getfixturevalue("broker").settings()
        chosen |= {f"kafka.{name}": msgspec.to_builtins(getattr(kafka, name)) for name in _KAFKA}
    return Deployed(folder, llm=llm, settings=chosen)


_KAFKA = ("brokers", "prefix", "partitions")


@contextmanager
def serving(bot, *arguments):
    with bot.running(*arguments) as process:
        process.wait_for("The HTTP API is at")
        with httpx.Client(base_url=f"http://127.0.0.1:{bot.settings['http.port']}", timeout=90, trust_env=False) as api:
            api.process = process
            yield api


class Caller:
    """One new chat, under a source of its own."""

    def __init__(self, api, chat="c1"):
        self.api, self.source, self.chat = api, f"test:{uuid.uuid4().hex[:8]}", chat
        self.seen = {"decisions": [], "prompts": [], "responses": []}
        self.cursor, self._count = "v1_0_0_0", 0

    def event(self, kind, **fields):
        return {"type": kind, "source": self.source, "chat": self.chat, "ts": time.time()} | fields

    def message(self, who, text, **fields):
        self._count += 1
        return self.event("message", id=self._count, author={"id": who.lower(), "name": who}, text=text, **fields)

    def post(self, events, **query):
        answer = self.api.post("/v1/events", json=events, params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()["decisions"]

    def say(self, who, text, **query):
        return self.post(self.message(who, text), **query)[-1]

    def status(self):
        return self.api.get(f"/v1/chats/{self.chat}", params={"source": self.source})

    def read(self, wait=0):
        page = self.api.get("/v1/stream", params={"after": self.cursor, "source": self.source, "wait": wait}).json()
        self.cursor = page.pop("cursor")
        for topic, records in page.items():
            self.seen[topic] += records
        return page

    def wait_for(self, topic, count):
        wait_until(lambda: len(self.seen[topic]) >= count or not self.read(wait=1))
        return self.seen[topic]
