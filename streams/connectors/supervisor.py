"""Keeps one connector signed in and listening. Its failures are retried here, and reach no other platform."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import NoReturn

from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.fields import Overrides
from reticent.streams.connectors.base import CannotConnect, Connector, MaybeSent, PlatformError
from reticent.streams.connectors.intake import LogIntake
from reticent.streams.connectors.status import PlatformStatus
from reticent.streams.log import Log
from reticent.streams.monitoring import metrics
from reticent.streams.monitoring.logs import redact

# The first and the longest pause. It doubles until a connection has lasted longer than the pause before it.
OUTAGE_PAUSES = 0.5, 30.0
REFUSAL_PAUSES = 5.0, 600.0  # about 150 tries a day: Discord resets a token after 1,000 sign-ins
MAX_ASKED_PAUSE_SECONDS = 60.0  # the bot is deaf meanwhile, and asking again costs the platform little

logger = logging.getLogger(__name__)


def explain(name: str, connector: Connector, error: Exception) -> str:
    """What went wrong and what to check. An unknown error gives only its type, since its text may hold anything."""
    if isinstance(error, CannotConnect):
        return redact(str(error))
    if isinstance(error, PlatformError | OSError):
        reason = error.reason if isinstance(error, PlatformError) else type(error).__name__
        suspects = " and ".join(filter(None, ["the network", connector.address_setting]))
        return f"cannot reach {name.capitalize()} ({reason}): check {suspects}"
    return f"the {name} connector raised {type(error).__name__}"


class Supervisor:
    def __init__(self, name: str, connector: Connector, on_change: Callable[[], None] = lambda: None) -> None:
        self.name, self.connector, self._on_change = name, connector, on_change
        self.identity: Overrides | None = None
        self.problem = ""
        self.needs_owner = False  # the last failure will not pass by itself
        self.has_listened = False
        self._since = time.time()
        self._outage_pause = self._refusal_pause = 0.0
        self._up = metrics.platform_up.labels(name.capitalize())
        self._errors = metrics.platform_errors.labels(name.capitalize())

    def status(self) -> PlatformStatus:
        return PlatformStatus(self.name, self.connector.source, self.problem, self._since, time.time())

    async def sign_in(self) -> Overrides:
        while self.identity is None:
            try:
                self.identity = await self.connector.open()
            except Exception as error:
                await self._pause_after(error)
        logger.info("Signed in to %s as %s", self.connector.source, self.identity.get("bot.username"))
        self._set_problem("")
        return self.identity

    async def listen(self, log: Log) -> NoReturn:
        intake = _Intake(log, self)
        while True:
            try:
                await self.connector.listen(intake)
                raise MaybeSent("disconnected")
            except Exception as error:
                await self._pause_after(error)

    def connected(self) -> None:
        self.has_listened = True
        if self.problem:
            logger.info("%s works again", self.name.capitalize())
            self._set_problem("")

    def failed(self, error: Exception) -> None:
        self._errors.inc()
        self.needs_owner = not isinstance(error, PlatformError | OSError)
        self._set_problem(explain(self.name, self.connector, error))

    async def _pause_after(self, error: Exception) -> None:
        if isinstance(error, ReticentError) and not isinstance(error, CannotConnect | BadRecord):
            raise error  # the store has failed, and no platform works without it
        worked_seconds = 0 if self.problem else time.time() - self._since
        self.failed(error)
        if self.needs_owner:
            # A refusal may follow each short success, so only a long one starts the pauses anew.
            last = self._refusal_pause if worked_seconds < REFUSAL_PAUSES[1] else 0
            pause = self._refusal_pause = _doubled(last, *REFUSAL_PAUSES)
        else:
            last = self._outage_pause if worked_seconds < self._outage_pause else 0
            pause = self._outage_pause = _doubled(last, *OUTAGE_PAUSES)
        if isinstance(error, PlatformError) and error.retry_after:
            pause = min(error.retry_after, MAX_ASKED_PAUSE_SECONDS)
        is_bug = self.needs_owner and not isinstance(error, CannotConnect)
        logger.warning("%s; trying again in %g s", self.problem, pause, exc_info=error if is_bug else None)
        await asyncio.sleep(pause)

    def _set_problem(self, problem: str) -> None:
        if not (problem and self.problem):
            self._since = time.time()
        self.problem = problem
        self.needs_owner = self.needs_owner and bool(problem)
        self._up.set(not problem)
        self._on_change()


class _Intake(LogIntake):
    def __init__(self, log: Log, supervisor: Supervisor) -> None:
        super().__init__(log, supervisor.connector.source)
        self._supervisor = supervisor

    def connected(self) -> None:
        self._supervisor.connected()

    def disconnected(self, reason: str) -> None:
        self._supervisor.failed(MaybeSent(reason))


def _doubled(last: float, first: float, longest: float) -> float:
    return min(max(2 * last, first), longest)
