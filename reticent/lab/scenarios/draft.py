"""Writes a moment of a real log down as a scenario."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import Moment
from reticent.lab.replay.timeline import quote
from reticent.lab.scenarios.play import play
from reticent.lab.scenarios.syntax import load, parse, split_text
from reticent.lab.terminal import plain, tell
from reticent.lab.tuning.explain import Case
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, ChatEvent, Delete, Edit, Event, Message, Outcome
from reticent.schemas.overrides import behaviour, items
from reticent.schemas.reasons import Action
from reticent.schemas.settings import Settings

_CONTEXT_EVENTS = (12, 25, 50, 100)  # tried in turn
_NOT_PINNED = ("persona.text", "bot.id", "access.chats")
_LATE_SECONDS = 5


class Unfaithful(ReticentError):
    """No scenario shows the fault, so one would pass with the fault in place."""


def save(path: Path, case: Case, want: Action | None, config: Path | None, store: Path | None) -> None:
    if path.exists():
        load(path)  # never append to what is not a scenario file
    text = drafted(case, want, Setup.load(config, None, store))
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * bool(file.tell()) + text)
    options = [part for name, file in (("--config", config), ("--store", store)) if file for part in (name, str(file))]
    tell("saved; run it with: " + shlex.join(["reticent", "check", str(path), *options]))


def drafted(case: Case, want: Action | None, base: Setup, *, by_its_end: bool = False) -> str:
    """The message with as much of its chat as it needs to be judged as in the log, and to pass or fail as there.

    Only the settings that differ from `base` are written, so that a change to the owner's file shows in the check.
    """
    moment = case.moment
    at_once = want is None or (case.means_at_once(want) and not by_its_end)
    expected = (want or moment.arrival.action) if at_once else f"eventually {want}"
    holds = want is None or (moment.arrival.action == want if at_once else moment.ends_as(want))
    heading = [f"scenario: {plain(quote(moment.message), 80)}", *["shadow"] * case.is_shadow]
    heading += _pinned(case.settings, base)
    faithful: list[tuple[str, Moment]] = []
    for size in dict.fromkeys(min(size, len(case.history)) for size in (*_CONTEXT_EVENTS, len(case.history))):
        text = "\n".join([*heading, *_Transcript(case.settings).lines(case.history[-size:])]) + f"  => {expected}\n"
        result = play(parse(text, Path("draft"))[0], base, traces=True)[-1]
        if result.passed == holds:
            faithful.append((text, result.moment))
    if not faithful:
        got = f"{result.moment.decision.action} ({result.moment.decision.reason})"
        raise Unfaithful(f"played alone, this moment gives {got}, unlike in the log, so no scenario can guard it")
    # More context is worth its length if the model reads it otherwise.
    alike = [pair for pair in faithful if pair[1].arrival.reason is moment.arrival.reason] or faithful
    return next(text for text, played in alike if _probability(played) == _probability(alike[-1][1]))


def _probability(moment: Moment) -> float | None:
    return moment.judgment.probability if moment.judgment else None


def _pinned(settings: Settings, base: Setup) -> Iterator[str]:
    theirs = dict(items(behaviour(base.overlay.settings)))
    own = {key: value for key, value in items(settings) if key not in _NOT_PINNED and value != theirs[key]}
    implied = dict(items(behaviour(base.overlay.settings, {key: own[key] for key in own if key.endswith("preset")})))
    for key, value in items(settings):
        differs = key in own if key.endswith("preset") else value != implied[key]
        if key not in _NOT_PINNED and (differs or (value and key in ("bot.names", "bot.username"))):
            yield f"set {key} = {_quoted(value)}"


def _quoted(value: object) -> str:
    spelled = json.dumps(value, ensure_ascii=False)
    return "".join(char if plain(char) == char else f"\\u{ord(char):04x}" for char in spelled)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(min(seconds, 3e9), 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{rest:04.1f}".removesuffix(".0")


def _speakable(name: str) -> str:
    return " ".join(re.sub(r"[:(),]", " ", plain(name, 60)).split())


class _Transcript:
    def __init__(self, settings: Settings) -> None:
        bot = settings.bot
        self._bot = next((name for name in bot.names if _speakable(name) == name), "Bot")
        self._names = {bot.id: self._bot}
        self._taken = {name.casefold() for name in ("bot", bot.username, *bot.names)}
        self._said: dict[str, tuple[str, str]] = {}  # who wrote a message, and when
        self._latest: dict[str, str] = {}

    def lines(self, events: Sequence[Event]) -> Iterator[str]:
        start, now = None, 0.0
        for event in events:
            if not isinstance(event, ChatEvent):
                continue
            now = max(now, event.ts if event.received_ts is None else event.received_ts)
            start = now if start is None else start
            if turn := self._turn(event, _clock(now - start)):
                who, notes, text = turn
                text = text if split_text(text) == (text, None) and plain(text) == text else _quoted(text)
                yield f"{_clock(now - start)} {who}{' (' + ', '.join(notes) + ')' if notes else ''}: {text}".rstrip()

    def _turn(self, event: ChatEvent, time: str) -> tuple[str, list[str], str] | None:
        if isinstance(event, Edit | Delete) and event.id in self._said:
            who, at = self._said[event.id]
            return (who, [f"edit at {at}"], event.text) if isinstance(event, Edit) else (who, [f"delete at {at}"], "")
        if isinstance(event, Outcome) and event.sent and event.kind == "answer":
            turn, posted = (self._bot, self._reply(event.message, None), event.text), event.sent
        elif isinstance(event, Message) and event.id not in self._said:
            turn, posted = (self._name(event.author), self._notes(event), event.text), (event.id,)
        else:
            return None
        self._said |= dict.fromkeys(posted, (turn[0], time))
        self._latest[turn[0]] = time
        return turn

    def _notes(self, message: Message) -> list[str]:
        flags = {
            "bot": message.author.is_bot and self._name(message.author) != self._bot,
            "admin": message.author.is_admin,
            "private": message.private,
            "forwarded": message.forwarded,
            "album" if message.album else "image": message.image or message.album,
            f"thread {_speakable(message.thread or '') or 'other'}": message.thread,
        }
        notes = self._reply(message.reply_to, message.reply_to_author) + [note for note, on in flags.items() if on]
        if mentioned := [self._name(Author(user)) for user in message.mentions]:
            notes.append(f"mentions {self._bot if self._bot in mentioned else mentioned[0]}")
        if message.received_ts and message.received_ts - message.ts > _LATE_SECONDS:
            notes.append(f"late {_clock(message.received_ts - message.ts)}")
        return notes

    def _reply(self, parent: str | None, author: str | None) -> list[str]:
        if parent in self._said:
            who, at = self._said[parent]
            return [f"reply to {who}" + ("" if self._latest[who] == at else f" at {at}")]
        return [f"reply to {self._name(Author(author or 'someone'))}"] if parent or author else []

    def _name(self, author: Author) -> str:
        if author.id not in self._names:
            name = _speakable(author.name or author.username or author.id) or "Someone"
            while name.casefold() in self._taken:
                name += f" {len(self._names)}"
            self._taken.add(name.casefold())
            self._names[author.id] = name
        return self._names[author.id]
