"""What the routes work on: a live deployment or a file, and the threads on which it is read."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from reticent.console.follower import Follower
from reticent.console.history import History
from reticent.console.index import Chat
from reticent.console.trying import PREFIX, Trials
from reticent.console.view import ChatView
from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import Overrides
from reticent.schemas.weights import Weights
from reticent.streams.log import Log
from reticent.streams.settings import configuration

T = TypeVar("T")

KEPT_VIEWS = 32
KEPT_MESSAGES = 100_000  # in those together
DROP_SECONDS = 1
WAITING_REPLAYS = 4
COPY_WAITS = 100  # of a tenth of a second


class NotNow(ReticentError):
    """It cannot be done on a file, or in the state that things are in."""


class Busy(ReticentError):
    """It can be done a little later."""


class Live(NamedTuple):
    log: Log
    follower: Follower


class Console:
    """Chats are read on one thread and long replays run on another, so that neither holds up the other routes."""

    def __init__(self, deployment: Deployment, title: str, source: History | Live) -> None:
        self.deployment, self.title, self._source = deployment, title, source
        self.trials = Trials(deployment)
        self.retrained: dict[str, Weights] = {}  # the latest, until the owner applies it
        self._views: dict[str, ChatView] = {}
        self._reading, self._replaying = ThreadPoolExecutor(1, "read"), ThreadPoolExecutor(1, "replay")
        self._replays, self._revising = 0, asyncio.Lock()

    @property
    def is_live(self) -> bool:
        return isinstance(self._source, Live)

    @property
    def live(self) -> Live:
        if isinstance(self._source, Live):
            return self._source
        raise NotNow("this console shows a file, and that needs a running bot: set console.port for `reticent run`")

    @property
    def history(self) -> History:
        return self._source.follower.history if isinstance(self._source, Live) else self._source

    async def current(self) -> History:
        """The history, for whatever shows people's words."""
        for _ in range(COPY_WAITS):
            if not (isinstance(self._source, Live) and self._source.follower.may_hold_erased):
                return self.history
            await asyncio.sleep(0.1)
        raise Busy("the console is still reading the log")

    def chat(self, key: str | None) -> Chat | None:
        """None stands for all chats."""
        return self.history.chat(key) if key else None

    async def revision(self) -> configuration.Revision:
        if isinstance(self._source, Live):
            return await configuration.require_current(self._source.log)
        return configuration.Revision(0, self.history.index.configuration)

    async def logged(self) -> Configuration:
        return (await self.revision()).configuration

    async def revise(self, change: Callable[[], Awaitable[object]]) -> int:
        """One change of the configuration at a time, carried through even if its browser goes. Returns the revision."""

        async def in_turn() -> configuration.Revision:
            async with self._revising:
                await change()
                return await self.revision()

        revision = await asyncio.shield(in_turn())
        await self.live.follower.until(lambda index: index.configuration.ts >= revision.configuration.ts)
        return revision.number

    async def read(self, key: str, reader: Callable[[ChatView], T]) -> T:
        if key.startswith(PREFIX) and key not in self.history.index.chats:
            return reader(self.trials.get(key).view)
        history = await self.current()
        return await asyncio.wrap_future(self._reading.submit(lambda: reader(self._view(history, key))))

    async def own_settings(self, chat: Chat | None) -> Overrides:
        """What settings events and commands have set in the chat."""
        return await self.read(chat.key, ChatView.own_settings) if chat else {}

    async def replay(self, job: Callable[[History], T]) -> T:
        """One at a time. A job whose browser has gone is dropped, unless it has begun."""
        history = await self.current()
        if self._replays >= WAITING_REPLAYS:
            raise Busy("other replays are under way; try again when they are done")
        self._replays += 1
        try:
            return await asyncio.wrap_future(self._replaying.submit(job, history))
        finally:
            self._replays -= 1

    async def quote(self, job: Callable[[History], dict[str, Any]]) -> dict[str, Any]:
        """A replay whose result holds people's words. With its `mark`, a page asks whether any were erased since."""
        return await self.replay(lambda history: {"mark": history.mark()} | job(history))

    async def drop_erased(self) -> None:
        """Until cancelled. A view that nobody reads again would otherwise keep erased words."""
        while True:
            await asyncio.sleep(DROP_SECONDS)
            with suppress(sqlite3.Error):  # the follower reports it
                await asyncio.wrap_future(self._reading.submit(self._drop_outdated_views))

    async def close(self) -> None:
        for thread in (self._reading, self._replaying):
            thread.shutdown(wait=False, cancel_futures=True)
        await self.trials.close()

    def _drop_outdated_views(self) -> None:
        views = self._views.items()
        self._views = {key: view for key, view in views if view.history is self.history and not view.holds_erased()}

    def _view(self, history: History, key: str) -> ChatView:
        view = self._views.pop(key, None)
        while len(self._views) >= KEPT_VIEWS or sum(map(len, self._views.values())) > KEPT_MESSAGES:
            del self._views[next(iter(self._views))]
        self._views[key] = view if view is not None and view.history is history else ChatView(history, key)
        return self._views[key]
