"""All the platforms of one process. Each signs in and listens by itself, so one that fails stops no other."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.streams.connectors.base import Connector
from reticent.streams.connectors.status import REFRESH_SECONDS, write_status
from reticent.streams.connectors.supervisor import Supervisor
from reticent.streams.log import Log
from reticent.streams.settings import configuration
from reticent.streams.tasks import together

SLOW_SIGN_IN_SECONDS = 3  # the start waits no longer for one platform once another has signed in
POLL_SECONDS = 0.05


class Platforms:
    """`connectors` is keyed by name. Unless the process `has_other_input`, it ends if every platform refuses it."""

    def __init__(self, connectors: Mapping[str, Connector], log: Log, *, has_other_input: bool = False) -> None:
        self._log, self._has_other_input = log, has_other_input
        self._changed = asyncio.Event()
        self.supervisors = [Supervisor(name, connector, self._changed.set) for name, connector in connectors.items()]
        self.connectors: dict[str, Connector] = {}  # by source; each appears once it has signed in
        self.identities: dict[str, Overrides] = {}

    def problems(self) -> dict[str, str]:
        return {each.name: each.problem for each in self.supervisors if each.problem}

    def can_hear(self) -> bool:
        return self._has_other_input or not self.supervisors or len(self.problems()) < len(self.supervisors)

    async def run(self, *, writes_status: bool) -> None:
        await together([*map(self._sign_in, self.supervisors), self._watch(writes_status)])

    async def first_attempts(self) -> None:
        """Return once each has tried to sign in, so that a start in good order logs all identities together."""
        started = time.monotonic()
        while any(each.identity is None and not each.problem for each in self.supervisors):
            if self.connectors and time.monotonic() - started > SLOW_SIGN_IN_SECONDS:
                break
            await asyncio.sleep(POLL_SECONDS)
        self._end_if_all_refuse()

    def is_awaited(self, source: str) -> bool:
        """Whether this may be the source of a connector that has yet to sign in."""
        return any(each.identity is None and source.startswith(f"{each.name}:") for each in self.supervisors)

    async def listen(self) -> None:
        await together(map(self._listen, self.supervisors))

    async def close(self) -> None:
        await asyncio.gather(*(each.connector.close() for each in self.supervisors), return_exceptions=True)

    async def _sign_in(self, supervisor: Supervisor) -> None:
        identity, connector = await supervisor.sign_in(), supervisor.connector
        self.connectors[connector.source], self.identities[connector.source] = connector, identity

    async def _listen(self, supervisor: Supervisor) -> None:
        while supervisor.identity is None:
            await asyncio.sleep(POLL_SECONDS)
        await configuration.add_sources(self._log, self.identities)  # the fold must know the bot before any call to it
        await supervisor.listen(self._log)

    async def _watch(self, writes_status: bool) -> None:
        while self.supervisors:
            with suppress(TimeoutError):
                async with asyncio.timeout(REFRESH_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            self._end_if_all_refuse()
            for each in self.supervisors if writes_status else ():
                if each.problem or each.identity is not None:
                    await write_status(self._log, each.status())

    def _end_if_all_refuse(self) -> None:
        """Such a start is a mistake that the owner should see at once. A platform that has worked is tried again."""
        refusals = [each.problem for each in self.supervisors if each.needs_owner and not each.has_listened]
        if refusals and len(refusals) == len(self.supervisors) and not self._has_other_input:
            raise ReticentError("; ".join(refusals))
