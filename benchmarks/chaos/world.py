"""Everything around the workers: people who talk, a platform and an LLM, each with its own record."""

import asyncio
import json
import random
import threading
from collections import Counter
from contextlib import ExitStack

from benchmarks.chaos.worker import Worker
from reticent.streams.drivers.factory import open_log
from reticent.streams.settings.file import load_settings
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import GROUP, FakeTelegram
from tests.support.waiting import wait_until

ROLES = ("intake", "fold", "llm", "delivery")
CHATS = 48

SETTINGS = """
bot.names = ["Johnny"]
cooldown = {{seconds = {cooldown}, stretch = 1}}
pending.max_seconds = 10
pacing = {{deadline_seconds = {deadline}, fragment_seconds = 2}}
llm = {{base_url = "{llm}", model = "fake", timeout_seconds = {timeout}, attempts = 2}}
telegram.api_url = "{telegram}"
metrics.port = {port}
"""
KAFKA = """
kafka = {{brokers = {brokers}, prefix = "{prefix}", partitions = 4, session_seconds = {session}}}
"""
# Short times let a run with many takeovers end soon. Three brokers get the defaults, and leave less CPU for talk.
SHORT_TIMES = {"session": 3, "deadline": 40, "timeout": 4, "messages_a_second": 15}
DEFAULT_TIMES = {"session": 10, "deadline": 180, "timeout": 60, "messages_a_second": 3}


class World(ExitStack):
    """With no broker it is one embedded worker. With one, each role has a process."""

    def __init__(self, folder, seed, broker=None, sabotage=None, times=SHORT_TIMES):
        super().__init__()
        self.folder, self.seed, self.broker, self._sabotage = folder, seed, broker, sabotage
        self.random = random.Random(seed)
        self.roles = ROLES if broker else ("all",)
        self.cooldown = 3
        self.said = set()  # chat and id of each message
        self.poison = 0
        self.faults = Counter()
        self.slowest_drain = 0.0
        self.workers, self._started = {}, []
        self.reply_seconds = {}  # for each fault of a broker, how long the slowest reply to a question at it took
        self._times, self._kafka = times, ""
        if kafka := broker and broker.settings():
            self._kafka = KAFKA.format(brokers=json.dumps(kafka.brokers), prefix=kafka.prefix, **times)
        self._quiet, self._starting = threading.Event(), threading.Lock()
        self._talker = threading.Thread(target=self._talk, daemon=True)

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self.telegram, self.llm = stack.enter_context(FakeTelegram()), stack.enter_context(FakeLlm())
            self.deployment = load_settings(self.write_settings("reticent")).deployment
            self.log = asyncio.run(open_log(self.deployment))
            stack.callback(lambda: asyncio.run(self.log.close()))
            stack.callback(lambda: [worker.kill() for worker in self._started])
            self.workers = {role: self.start(role) for role in self.roles}
            self.wait_until_ready()
            self._talker.start()
            stack.callback(self.hush)
            self.push(stack.pop_all())
        return self

    def write_settings(self, name, port=0):
        values = {"cooldown": self.cooldown, "llm": self.llm.base_url, "telegram": self.telegram.url, "port": port}
        (path := self.folder / f"{name}.toml").write_text(SETTINGS.format(**values, **self._times) + self._kafka)
        return path

    def start(self, role):
        with self._starting:
            self._started.append(Worker(self, role, self._sabotage))
            return self._started[-1]

    def retire(self, worker):
        self.slowest_drain = max(self.slowest_drain, worker.terminate())

    def wait_until_ready(self, *workers):
        wait_until(lambda: all(worker.ready() for worker in workers or self.workers.values()), 120)

    def hush(self):
        self._quiet.set()
        self._talker.join()

    def _talk(self):
        choose = random.Random(self.seed)
        while not self._quiet.wait(choose.expovariate(self._times["messages_a_second"])):
            chat = GROUP - choose.randrange(CHATS)
            person = choose.randrange(1, 5)
            number = len(self.said)
            text = choose.choice(
                [
                    f"Johnny, why does build {number} fail?",
                    f"@johnny_bot how do I undo commit {number}?",
                    "Johnny, thanks!",
                    "Johnny, I have a question about,",
                    *(f"I am on ticket {number} until {hour} today" for hour in (3, 4, 5, 6)),
                ]
            )
            message = self.telegram.say(text, chat=chat, user={"id": person, "first_name": f"Person {person}"})
            self.said.add((str(chat), str(message["message_id"])))
            if choose.random() < 0.05:
                self.telegram.edit(message, f"{text} (edited)")
