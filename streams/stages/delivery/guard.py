"""The one way to a platform. Each call waits for the pause switch and the rates, and enters the ledger first.

A call ends in one of three ways. It is done, or refused for good. It surely did not happen, and is tried again. Or it
is in doubt: it is then tried again only while the platform would recognise the repeat, and otherwise ends as `unknown`.
"""

import asyncio
import logging
import time
from collections.abc import Sequence

from reticent.schemas.events import Status
from reticent.schemas.outputs import Response
from reticent.streams.connectors.base import Connector, MaybeSent, NotSent, Part, PlatformError, Refused
from reticent.streams.stages.delivery.ledger import Ledger, Progress
from reticent.streams.stages.delivery.throttle import Throttle
from reticent.streams.stages.erasures import Erasures
from reticent.streams.stages.pause import PauseSwitch

SEND_SECONDS = 25.0  # under the fold's grace, so that the outcome comes before the answer is given up
LATE_SECONDS = 60.0
FIRST_BACKOFF_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 15.0

logger = logging.getLogger(__name__)


class _Ended(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


class Guard:
    def __init__(
        self,
        connector: Connector,
        ledger: Ledger,
        pause: PauseSwitch,
        erasures: Erasures,
        partitions: int,
        dry_run: bool,
    ) -> None:
        self._connector, self._ledger, self._pause, self._dry_run = connector, ledger, pause, dry_run
        self._erasures = erasures
        self._throttle = Throttle(connector.limits, partitions)
        self.draining = False

    async def perform(self, response: Response, parts: Sequence[Part], progress: Progress) -> tuple[Status, str]:
        """Send the parts that are not out yet, keeping `progress` up to date, and say how the action ended."""
        try:
            for part in parts[len(progress.sent) :]:
                if self._dry_run:
                    await self._wait_for_turn(response, "deadline")
                    print(
                        f"[dry run] {response.kind} to {response.reply_to!r} in {response.chat!r}: {_shown(part)}",
                        flush=True,
                    )
                    continue
                await self._send(response, part, progress)
                if part is not parts[-1]:  # the last part is recorded together with the outcome
                    await self._ledger.write(progress)
        except _Ended as end:
            return end.status, end.reason
        return "dry_run" if self._dry_run else "delivered", ""

    async def _send(self, response: Response, part: Part, progress: Progress) -> None:
        reason = "deadline" if progress.in_doubt_since is None else "interrupted"
        backoff = FIRST_BACKOFF_SECONDS
        while True:
            doubt = progress.in_doubt_since
            self._check_repeat(response, doubt, reason)
            await self._wait_for_turn(response, reason)
            progress.in_doubt_since = doubt or time.time()
            asked = time.monotonic()
            await self._ledger.write(progress)
            # The write proved that the partition is still ours. Nothing is awaited from here to the call, so only a
            # process that freezes within these lines, or in the connector, can act on a stale proof.
            is_stale = time.monotonic() - asked > self._ledger.lease_seconds
            if is_stale or time.time() >= response.deadline or self._pause.paused:
                await self._restore(progress, doubt)
                continue
            self._check_repeat(response, doubt, reason)
            try:
                progress.sent += await self._call(response, part, progress)
                progress.in_doubt_since = None
                return
            except Refused as error:
                progress.in_doubt_since = doubt
                raise _Ended("failed", error.reason) from None
            except PlatformError as error:
                if isinstance(error, NotSent):
                    await self._restore(progress, doubt)
                self._throttle.hold(response.chat, error.retry_after or backoff)
                reason, backoff = error.reason, min(2 * backoff, MAX_BACKOFF_SECONDS)

    async def _restore(self, progress: Progress, doubt: float | None) -> None:
        """Record that this attempt did nothing, so that a restart may make another."""
        progress.in_doubt_since = doubt
        await self._ledger.write(progress)

    def _check_repeat(self, response: Response, doubt: float | None, reason: str) -> None:
        if doubt is None or response.kind == "reaction":
            return
        if abs(time.time() - doubt) + SEND_SECONDS > self._connector.limits.dedup_seconds:
            raise _Ended("unknown", reason)

    async def _wait_for_turn(self, response: Response, reason: str) -> None:
        if time.time() >= response.deadline:
            raise _Ended("expired", reason)
        try:
            async with asyncio.timeout(response.deadline - time.time()):
                await self._pause.wait()
                if not self._dry_run:
                    await self._throttle.wait(response.chat, response.private)
                if response.kind != "reaction" and (await self._erasures.current(response)).erased:
                    raise _Ended("declined", "erased")
        except TimeoutError:
            raise _Ended("expired", reason) from None
        if self.draining:  # a call that the shutdown cut short would be in doubt; the next start takes it up instead
            raise asyncio.CancelledError

    async def _call(self, response: Response, part: Part, progress: Progress) -> tuple[str, ...]:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                if response.kind == "reaction":
                    await self._connector.react(response, part)
                    return ()
                if response.late_note and time.time() - response.ts > LATE_SECONDS:
                    part = part._replace(text=f"{part.text}\n\n{response.late_note}")
                # Each part replies to the one before, so that it stays in the thread and the asker is pinged once.
                return (await self._connector.post(response, part, (response.reply_to, *progress.sent)[-1]),)
        except PlatformError:
            raise
        except TimeoutError:
            raise MaybeSent("timeout") from None
        except Exception as error:  # one chat's odd reply must not stop the others; the message might hold a token
            logger.error("%s raised %s while sending", self._connector.source, type(error).__name__)
            raise MaybeSent("connector_error") from None


def _shown(part: Part) -> str:
    """Quoted, so that no control character reaches the terminal."""
    return f"{part.file.name}, {len(part.file.content)} bytes" if part.file else repr(part.text)
