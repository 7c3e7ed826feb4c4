"""A group chat in the terminal, in which one person plays everybody. It runs the real fold, and stores nothing."""

import asyncio
import re
import sys
import time
from collections import deque
from io import TextIOWrapper
from typing import Any

from msgspec.structs import asdict, replace

from reticent.lab.replay.timeline import label
from reticent.lab.replies.display import show_reply, show_speech
from reticent.lab.terminal import duration, paint, plain, show
from reticent.processors.engine import Engine
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import AnyChatEvent, Author, Erasure, Event, FactLearned, Message, Tick
from reticent.schemas.outputs import DeadLetter, Decision, Prompt, Response
from reticent.schemas.state import Mood
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.records import outcome_of, record_of
from reticent.streams.reply.replier import Replier
from reticent.streams.reply.vetting import Reply
from reticent.streams.retrieval.archive import Archive

CHAT = "terminal"
PIPED_LINE_SECONDS = 2
MAX_LINE_CHARACTERS = 250_000
HELP = """\
You play everybody, and everybody is an admin. The bot is {bot}.
  Bo: lunch?        speak as Bo; a line with no name goes on as the same person
  ^ thanks          reply to the bot's last message; ^3 replies to message #3
  /why  /memory     the bot's own commands; /help lists them
  :wait 60          let 60 seconds pass
  :help  :quit"""

_LINE = re.compile(r"(?:(?P<who>[^\W\d][\w.-]{0,31})(?::\s+|：))?(?:\^(?P<parent>\d{0,9})\s+)?(?P<text>.+)")
_WAIT = re.compile(r":wait\s+(\d{1,5})\s*([smh]?)", re.IGNORECASE)
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


class TerminalChat:
    def __init__(
        self, engine: Engine, replier: Replier | None, gatherer: Gatherer, archive: Archive, private: bool
    ) -> None:
        self._archive = archive
        self._engine, self._replier, self._gatherer, self._private = engine, replier, gatherer, private
        bot = engine.settings_of("", CHAT).bot
        self._bot_names = [name for name in (*bot.names, bot.username, bot.id) if name]
        self._bot = plain(self._bot_names[0])
        self._speaker = "Ada"
        self._now = time.time()
        self._posted = 0
        self._last_reply: str | None = None
        self._mood: Mood | None = None

    async def run(self) -> None:
        await (self._converse() if sys.stdin.isatty() and sys.stdout.isatty() else self._read_script())

    async def _converse(self) -> None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.patch_stdout import patch_stdout

        session: PromptSession[str] = PromptSession(erase_when_done=True, interrupt_exception=EOFError)
        await self._obey(":help")
        with patch_stdout(raw=True):
            going, last = True, time.monotonic()
            while going:
                typed = asyncio.ensure_future(session.prompt_async(f"{self._speaker}> "))
                while not typed.done():
                    await asyncio.wait([typed], timeout=0.2)
                    elapsed, last = time.monotonic() - last, time.monotonic()
                    await self._pass(elapsed)
                going = not isinstance(typed.exception(), EOFError)
                for line in typed.result().splitlines() if going else ():  # a paste brings several
                    going = going and await self._obey(line)

    async def _read_script(self) -> None:
        """Piped lines run on a clock of their own, which goes on at the end until nothing is pending."""
        script = TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
        while line := script.readline(MAX_LINE_CHARACTERS + 1):
            if line.strip():
                await self._pass(PIPED_LINE_SECONDS)
                if not await self._obey(line):
                    return
        while (wake := self._wake()) is not None:
            await self._pass(wake - self._now)

    async def _obey(self, typed: str) -> bool:
        """Returns whether to go on."""
        if len(typed.removesuffix("\n")) > MAX_LINE_CHARACTERS:
            raise ReticentError(f"a line is over {MAX_LINE_CHARACTERS:,} characters")
        typed = typed.strip()
        if typed.lower() in (":quit", ":q"):
            return False
        if wait := _WAIT.fullmatch(typed):
            seconds = int(wait[1]) * _UNIT_SECONDS[wait[2].lower()]
            show([paint(f"… {duration(seconds)} pass", "silent")])
            await self._pass(seconds)
        elif re.match(r":[a-z]{3}", typed):
            show(HELP.format(bot=self._bot).split("\n"))
        elif line := _LINE.fullmatch(typed):
            await self._say(line)
        return True

    async def _say(self, line: re.Match[str]) -> None:
        who, text = line["who"] or self._speaker, line["text"]
        if who.casefold() in map(str.casefold, self._bot_names):  # "Johnny: help" calls the bot, as on IRC
            who, text = self._speaker, f"{who}: {text}"
        self._speaker = who
        parent = self._last_reply if line["parent"] == "" else line["parent"]
        author = Author(f"person:{who.casefold()}", who, is_admin=True)
        posted = self._next_id()
        show_speech(f"#{posted} {who}" + (f" (to #{parent})" if parent else ""), text)
        await self._fold(
            Message(**self._stamp(), id=posted, author=author, text=text, reply_to=parent, private=self._private)
        )

    async def _pass(self, seconds: float) -> None:
        end = self._now + seconds
        while (wake := self._wake()) is not None and wake <= end:
            self._now = max(self._now, wake)
            await self._fold(Tick(**self._stamp()))
        self._now = max(self._now, end)

    async def _fold(self, event: Event) -> None:
        events = deque([event])
        while events:
            outputs = self._engine.fold([event := events.popleft()])
            self._archive.add((0, each) for each in (event, *outputs) if each is event or isinstance(each, Erasure))
            for output in outputs:
                if isinstance(output, Decision):
                    self._show_decision(output)
                elif isinstance(output, Prompt):
                    events += await self._answer(output)
                elif isinstance(output, Response) and output.kind in ("notice", "reminder"):
                    show_speech(self._bot, output.text)
                elif isinstance(output, DeadLetter):
                    show([plain(output.cause)])

    async def _answer(self, prompt: Prompt) -> list[Event]:
        meter, posted = Meter(), self._next_id()
        speaker = f"#{posted} {self._bot} (to #{prompt.reply_to})"
        reply = await show_reply(self._replier, self._gatherer, prompt, speaker, meter)
        if not reply.fault:
            self._last_reply = posted
        show(
            [
                paint(plain(f"    remembers: {fact.text}"), "silent")
                for fact in reply.events
                if isinstance(fact, FactLearned)
            ]
        )
        return [replace(event, **self._stamp()) for event in events_after(prompt, reply, meter, posted)]

    def _show_decision(self, decision: Decision) -> None:
        verdict = paint(f"{label(decision)} {decision.emoji or ''}".rstrip(), decision.action)
        why = f"#{decision.message}, {decision.layer}: {decision.reason.meaning} Share {decision.bot_share:.0%}."
        show([f"    {verdict}  {paint(why, 'silent')}"])
        before, self._mood = asdict(self._mood or decision.state), decision.state
        levels = (f"{name} {level:.1f}{_trend(level - before[name])}" for name, level in asdict(self._mood).items())
        show([paint("      " + "  ".join(levels), "silent")])

    def _wake(self) -> float | None:
        state = self._engine.chats.get(CHAT)
        return state.pacing.wake if state else None

    def _stamp(self) -> dict[str, Any]:
        return {"chat": CHAT, "ts": self._now, "received_ts": self._now}

    def _next_id(self) -> str:
        self._posted += 1
        return str(self._posted)


def events_after(prompt: Prompt, reply: Reply, meter: Meter, posted: str) -> list[AnyChatEvent]:
    """The events that the LLM stage and delivery would write, had the reply been posted under this id."""
    outcome = record_of(prompt, reply, meter)
    if isinstance(outcome, Response):
        outcome = replace(outcome_of(prompt, meter, "delivered"), sent=(posted,), text=reply.text)
    return [*reply.events, *reply.reminders, outcome]


def _trend(change: float) -> str:
    return "↑" if change >= 0.05 else "↓" if change <= -0.05 else ""
