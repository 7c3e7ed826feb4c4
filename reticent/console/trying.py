"""Chats in which the owner plays everybody. They run the real fold and writer, and reach no log and no platform."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace

from reticent.console.history import History, NotFound
from reticent.console.index import Chat
from reticent.console.records import Records
from reticent.console.view import ChatView
from reticent.lab.inputs.log import Setup
from reticent.lab.replies.chat import events_after
from reticent.processors.engine import Engine
from reticent.schemas.deployment import Deployment
from reticent.schemas.events import (
    AnyChatEvent,
    Author,
    Configuration,
    Correction,
    Erasure,
    Event,
    Message,
    SettingsChange,
    Tick,
)
from reticent.schemas.fields import Overrides, chat_key
from reticent.schemas.outputs import Decision, Prompt, Response
from reticent.streams.llm.meter import Meter
from reticent.streams.log import entry
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.records import record_of
from reticent.streams.reply.replier import Replier, open_replier
from reticent.streams.reply.vetting import Reply
from reticent.streams.retrieval.archive import Archive
from reticent.streams.retrieval.knowledge import Knowledge, open_knowledge
from reticent.streams.tasks import stop

PREFIX = "try:"
MAX_CHATS = 8  # the one that was used longest ago makes room
BOT = Author("bot", "Johnny", is_bot=True)


class Trial:
    """Its clock runs in real time, and `wait` moves it on. The id of `chat` selects its settings and documents."""

    def __init__(self, setup: Setup, chat: Chat, replier: Replier | None, knowledge: Knowledge, archived: bool) -> None:
        self._chat, self._replier = chat, replier
        self._engine = Engine(setup.models, overlay=setup.overlay)
        self._archive = Archive(setup.models.addressing, overlay=setup.overlay)
        self._gatherer = Gatherer(self._archive if archived else None, knowledge=knowledge)
        self._history = History(Records.temporary(), setup)
        self._history.index.chats[chat.key] = chat
        self._ahead, self._posted = 0.0, 0
        self._replies: set[asyncio.Task[None]] = set()
        self._view = ChatView(self._history, chat.key)

    @property
    def view(self) -> ChatView:
        self.wait(0)
        return self._view

    def begin(self, configuration: Configuration, own: Overrides) -> None:
        self._fold([configuration, SettingsChange(**self._stamp(), set=own)])
        bot = self._engine.settings_of(self._chat.source, self._chat.chat).bot
        identity = {"bot.id": bot.id or BOT.id} | ({} if bot.names or bot.username else {"bot.names": [BOT.name]})
        self._fold([SettingsChange(**self._stamp(), set=identity)])

    def say(self, name: str, text: str, reply_to: str | None) -> str:
        self.wait(0)
        author, id = Author(f"person:{name.casefold()}", name, is_admin=True), self._next_id()
        fields: dict[str, Any] = {
            "id": id,
            "author": author,
            "text": text,
            "reply_to": reply_to,
            "private": self._chat.private,
        }
        self._fold([Message(**self._stamp(), **fields, chat_title="Trying")])
        return id

    def wait(self, seconds: float) -> None:
        self._ahead += seconds
        state = self._engine.chats.get(self._chat.key)
        if state and state.pacing.wake is not None and state.pacing.wake <= time.time() + self._ahead:
            self._fold([Tick(**self._stamp())])

    async def close(self) -> None:
        await stop(*self._replies)
        self._archive.close()
        self._history.records.close()

    def _fold(self, events: Sequence[Event]) -> None:
        outputs = self._engine.fold(events)
        logged = [*events, *(output for output in outputs if isinstance(output, Erasure | Correction))]
        self._archive.add((0, event) for event in logged)
        self._history.add(logged, (output for output in outputs if isinstance(output, Decision)))
        for output in outputs:
            if isinstance(output, Prompt):
                self._replies.add(task := asyncio.create_task(self._answer(output)))
                task.add_done_callback(self._replies.discard)
            elif isinstance(output, Response) and output.kind in ("notice", "reminder"):
                self._post(output)

    async def _answer(self, prompt: Prompt) -> None:
        meter = Meter()
        if prompt.kind == "lookup":
            events: list[AnyChatEvent] = [await self._gatherer.look_up(prompt)]
        else:
            reply = await self._write(prompt, meter)
            if isinstance(response := record_of(prompt, reply, meter), Response):
                self._history.records.add([entry("responses", response)])
            events = events_after(prompt, reply, meter, self._next_id())
        self._fold([replace(event, **self._stamp()) for event in events])

    async def _write(self, prompt: Prompt, meter: Meter) -> Reply:
        if prompt.kind == "image":
            return Reply("(A picture would be drawn.)")
        if not self._replier:
            return Reply("(An answer would be written, but no LLM is set in llm.base_url.)")
        return await self._replier.reply(prompt, self._gatherer, meter)

    def _post(self, notice: Response) -> None:
        """A platform would show a command's reply in the chat."""
        bot = self._engine.settings_of(self._chat.source, self._chat.chat).bot
        author = replace(BOT, id=bot.id, name=next(iter(bot.names), bot.username))
        self._fold(
            [Message(**self._stamp(), id=self._next_id(), author=author, text=notice.text, reply_to=notice.reply_to)]
        )

    def _stamp(self) -> dict[str, Any]:
        now = time.time() + self._ahead
        return {"source": self._chat.source, "chat": self._chat.chat, "ts": now, "received_ts": now}

    def _next_id(self) -> str:
        self._posted += 1
        return str(self._posted)


class Trials:
    """The writer, its tool servers and the documents are opened for the first one."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._resources, self._opening = AsyncExitStack(), asyncio.Lock()
        self._opened: tuple[Replier | None, Knowledge] | None = None
        self._trials: dict[str, Trial] = {}

    async def start(self, setup: Setup, logged: Configuration, like: Chat | None, own: Overrides, private: bool) -> str:
        """`own` is what settings events have set in the chat that it is `like`."""
        source, id = (like.source, like.chat) if like else (next(iter(logged.sources), ""), "trying")
        setup = setup.changed(speech="reported")  # or changed settings would make it a what-if, which calls no writer
        chat = Chat(chat_key(source, id), source, id, "Trying", private)
        trial = Trial(setup, chat, *await self._open(), self._deployment.archive.enabled)
        trial.begin(logged, own | {"access.chats": []})
        self._trials[key := PREFIX + secrets.token_hex(8)] = trial
        if len(self._trials) > MAX_CHATS:
            await self._trials.pop(next(iter(self._trials))).close()
        return key

    def get(self, key: str) -> Trial:
        if key not in self._trials:
            raise NotFound("this trial is over; start a new one")
        self._trials[key] = self._trials.pop(key)
        return self._trials[key]

    async def close(self) -> None:
        for trial in self._trials.values():
            await trial.close()
        await self._resources.aclose()

    async def _open(self) -> tuple[Replier | None, Knowledge]:
        async with self._opening:
            if not self._opened:
                knowledge = await self._resources.enter_async_context(open_knowledge(self._deployment))
                opening = open_replier(self._deployment, with_basis=True)
                self._opened = await self._resources.enter_async_context(opening), knowledge
        return self._opened
