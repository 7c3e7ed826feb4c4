"""The Python API: decisions for a bot that you already have."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

from msgspec.structs import replace

from reticent.schemas import overrides
from reticent.schemas.codec import decode_event, encode, to_event
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.events import Outcome, Status
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import ChatStatus, Decision, Prompt, action_id
from reticent.streams.api.callers import Posted, postable, stamped, status_question
from reticent.streams.reply.vetting import vet
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile, load_settings, with_persona

if TYPE_CHECKING:
    from reticent.processors.engine import Models
    from reticent.streams.api.in_process import Host


class Sign(NamedTuple):
    """An emoji to set on a message."""

    source: str
    chat: str
    message: str
    emoji: str


class Reticent:
    """Decides for any number of chats. Use it on one event loop, with `async with`, or `open` and `close`.

    `settings` are behaviour settings, as dotted keys or nested tables, above those of the `config` file. With a `store`
    folder, state and pending tasks survive a restart; without one they are in memory. With `reports`, a chat waits for
    `report` before its next answer; without, an answer counts as spoken as soon as it is decided.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        config: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
        reports: bool = False,
    ) -> None:
        file = load_settings(Path(config) if config else None)
        merged = file.settings | with_persona(overrides.flatten(settings or {}), Path())
        merged["reminders.enabled"] = False  # one that falls due belongs to no decision, so nobody would send it
        overrides.behaviour(merged)
        self._file: SettingsFile = file._replace(settings=merged)
        self._folder = Path(store) if store else None
        self._reports = reports
        self._opened: Host | None = None

    async def open(self) -> None:
        """It raises `ReticentError` if another process holds the store."""
        if self._opened:
            raise ReticentError("Reticent is open already")
        self._models, make_host = await asyncio.to_thread(_load, self._file.deployment.models.path)
        self._opened = host = make_host(self._folder, self._file.deployment)
        try:
            await configuration.start_with(host.log, self._file, self._models.version, {})
        except BaseException:
            await self.close()
            raise
        host.start(self._models)

    async def close(self) -> None:
        host, self._opened = self._opened, None
        if host:
            await host.close()

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def identify(self, id: str | int, username: str = "", names: Sequence[str] = (), *, source: str = "") -> None:
        """Say who the bot is for the events of a source, once the platform has told you. `bot.names` wins if set."""
        identity: Overrides = {"bot.id": str(id), "bot.username": username, "bot.names": _listed(names)}
        overrides.behaviour(identity)
        await configuration.start_with(self._host.log, self._file, self._models.version, {source: identity})

    async def feed(self, event: Posted | Mapping[str, Any]) -> list[Decision]:
        """The event's own decision: one for a new message, and none for a repeated one or for another kind of event.

        A mapping is read as a JSON event, with `ts` now if it has none. It raises `BadRecord` for a bad event.
        """
        now = time.time()
        try:
            # A record's constructor checks nothing, so it takes the way of one from outside.
            read = to_event(_dated(event, now)) if isinstance(event, Mapping) else decode_event(encode(event))
            checked = postable(read)
        except (TypeError, UnicodeError) as error:
            raise BadRecord(f"the event cannot be written as JSON: {error}") from None
        receipt = await self._host.exchange(stamped(checked, uuid4().hex, now, self._reports))
        if receipt.error:
            raise BadRecord(receipt.error)
        return list(receipt.decisions)

    async def later(self, *, edits: bool = False) -> AsyncIterator[Decision]:
        """Every decision that no `feed` has returned, as it is made: above all, the end of each `pending`.

        With `edits`, also an `answer` for a message that was `silent` until a quick edit added the bot's name.
        """
        host = self._host
        while decision := await host.next_later():
            prompt = host.prompts.get((decision.key, decision.message))
            if prompt and prompt.late_call == decision and not edits:
                await self.report(decision, status="declined")
            else:
                yield decision

    async def signs(self) -> AsyncIterator[Sign]:
        """The emoji that no decision carries: for a caller whose wait has only turned out to be long."""
        host = self._host
        while response := await host.next_sign():
            if time.time() < response.deadline:
                yield Sign(response.source, response.chat, response.reply_to, response.text)

    def prompt(self, decision: Decision) -> Prompt:
        """What to ask the LLM for an `answer`, until that is reported. It lacks whatever has been erased since."""
        if prompt := self._host.prompts.get((decision.key, decision.message)):
            return self._host.current(prompt)
        raise ReticentError(f"message {decision.message!r} has no prompt: it got no answer, or that is reported")

    async def vet(self, prompt: Prompt, output: str | None) -> str:
        """The text to post for your model's output, or "" if it has declined or written what must not be posted.

        The prompt lets the model add a line for the memory, which is taken off and remembered here.
        """
        if self._host.current(prompt).erased:
            return ""
        reply = vet(prompt, output or "")
        for event in reply.events:
            await self.feed(event)
        return reply.text

    def notice(self, decision: Decision) -> str | None:
        """A fixed text to send in reply, if there is one: the result of a command, or that a budget is spent."""
        notice = self._host.notices.get((decision.key, decision.reply_to))
        return (self._host.current(notice).text or None) if notice else None

    async def report(
        self,
        decision: Decision,
        *,
        sent: Sequence[str | int] = (),
        text: str = "",
        status: Status = "delivered",
        tokens: int = 0,
    ) -> None:
        """Say how an `answer` ended. With the ids of what was `sent`, a reply to one counts as a reply to the bot."""
        if decision.action != "answer":
            raise ReticentError(f"only an answer is reported, and message {decision.message!r} got {decision.action}")
        prompt = self._host.prompts.pop((decision.key, decision.message), None)
        kind = prompt.kind if prompt else "answer"
        outcome = Outcome(
            source=decision.source,
            chat=decision.chat,
            ts=time.time(),
            id=action_id(decision.key, decision.message, kind),
            message=decision.message,
            kind=kind,
            status=status,
        )
        await self.feed(replace(outcome, sent=tuple(_listed(sent)), text=text, output_tokens=tokens))

    async def status(self, chat: str | int, *, source: str = "") -> ChatStatus | None:
        """Where a chat stands, or None for an unknown one."""
        return (await self._host.exchange(status_question(source, str(chat), uuid4().hex))).status

    @property
    def _host(self) -> "Host":
        if self._opened is None:
            raise ReticentError("Reticent is not open: use `async with Reticent(...)`, or await its `open()`")
        return self._opened


def _dated(event: Mapping[str, Any], now: float) -> dict[str, Any]:
    """A datetime with no zone is local time, as everywhere in Python."""
    ts = event.get("ts", now)
    return {**event, "ts": ts.timestamp() if isinstance(ts, datetime) else ts}


def _listed(items: Sequence[str | int]) -> list[str]:
    """A lone string is one item, not its letters."""
    return [str(item) for item in ([items] if isinstance(items, str | int) else items)]


def _load(folder: str) -> tuple["Models", type["Host"]]:
    """All that takes a moment, so that neither `import reticent` nor the event loop waits for it."""
    from reticent.streams.api.in_process import Host
    from reticent.streams.settings.models import load_models

    return load_models(folder), Host
