"""The list of all chats, kept in memory as the log is followed. It holds figures and titles, and no message's words."""

import re
from array import array
from collections import defaultdict, deque
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from reticent.schemas.events import Configuration, Correction, Erasure, Event, Message, Outcome, Snapshot
from reticent.schemas.outputs import Decision
from reticent.streams.stages.budget import HOUR_SECONDS
from reticent.streams.stages.delivery.ledger import is_in_doubt

TITLE_CHARS = 200
LISTED_SENDS = 100
_CORRECTING = re.compile("/wrong|/missed", re.IGNORECASE)

Order = Literal["activity", "share", "waiting", "failures", "cost", "messages"]


class Chat(Struct, gc=False):
    key: str
    source: str
    chat: str
    title: str = ""
    private: bool = False
    last_ts: float = 0.0
    messages: int = 0
    answers: int = 0
    share: float = 0.0
    waiting: int = 0
    failures: int = 0
    cost: float = 0.0


class Spending(Struct):
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0


class UnknownSend(Struct, frozen=True):
    key: str
    message: str
    kind: str
    ts: float
    reason: str
    tools: list[str]


class Index:
    """One thread adds to it while others read."""

    def __init__(self) -> None:
        self.chats: dict[str, Chat] = {}
        self.decisions: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))  # each chat's, by offset
        self.corrected: dict[str, float] = {}  # when each chat last was
        self.configuration = Configuration()
        self.spending: defaultdict[int, Spending] = defaultdict(Spending)  # by clock hour
        self.unknown_sends: deque[UnknownSend] = deque(maxlen=LISTED_SENDS)
        self.unknown_total = 0
        self._waiting: set[tuple[str, str]] = set()

    def find(self, search: str = "", order: Order = "activity", *, descending: bool = True) -> list[Chat]:
        chats = list(self.chats.values())
        if wanted := search.strip().casefold():
            chats = [chat for chat in chats if wanted in chat.title.casefold() or wanted in chat.key.casefold()]
        chats.sort(key=attrgetter("last_ts"), reverse=descending)
        if order != "activity":
            chats.sort(key=attrgetter(order), reverse=descending)
        return chats

    def add_event(self, event: Event) -> None:
        if isinstance(event, Configuration):
            self.configuration = event
            return
        key = event.key
        chat = self.chats.get(key)
        if isinstance(event, Message):
            chat = chat or self._add(key, event.source, event.chat)
            chat.private, chat.last_ts = event.private, max(chat.last_ts, event.received_ts or event.ts)
            title = event.chat_title or (event.author.name if event.private and not event.author.is_bot else "")
            chat.title = title[:TITLE_CHARS] or chat.title
            if "/" in event.text and _CORRECTING.search(event.text):  # only a live bot logs a correction for it
                self.corrected[key] = event.ts
        elif isinstance(event, Outcome) and chat:
            self._add_outcome(chat, event)
        elif isinstance(event, Correction):
            self.corrected[key] = event.ts
        elif isinstance(event, Erasure) and chat and chat.private and event.user:  # its title is that person's name
            chat.title = ""
        elif isinstance(event, Snapshot) and not chat:
            self._add(key, event.source, event.chat).last_ts = event.ts

    def add_decision(self, offset: int, decision: Decision) -> None:
        key = decision.key
        chat = self.chats.get(key) or self._add(key, decision.source, decision.chat)
        self.decisions[key].append(offset)
        chat.share = decision.bot_share
        chat.answers += decision.action == "answer"
        if chat.waiting and (key, decision.message) in self._waiting:
            self._waiting.remove((key, decision.message))
            chat.waiting -= 1
            return
        chat.messages += 1
        if decision.action == "pending":
            self._waiting.add((key, decision.message))
            chat.waiting += 1

    def _add(self, key: str, source: str, chat: str) -> Chat:
        return self.chats.setdefault(key, Chat(key, source, chat))

    def _add_outcome(self, chat: Chat, outcome: Outcome) -> None:
        chat.cost += outcome.cost
        chat.failures += outcome.status in ("failed", "expired", "unknown")
        hour = self.spending[int(outcome.ts // HOUR_SECONDS)]
        hour.calls += outcome.calls
        hour.tokens += outcome.input_tokens + outcome.output_tokens
        hour.cost += outcome.cost
        if is_in_doubt(outcome):
            tools = [use.name for use in outcome.tools if use.status == "unknown"]
            send = UnknownSend(chat.key, outcome.message, outcome.kind, outcome.ts, outcome.reason, tools)
            self.unknown_sends.appendleft(send)
            self.unknown_total += 1
