"""Plays a scenario through the real fold, and holds its decisions against the expected ones."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import EVERYTHING, Joiner, Moment
from reticent.lab.scenarios.syntax import CLOCK, BadScenario, Expected, Scenario, Turn, seconds_of
from reticent.schemas.codec import to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event, Message, SettingsChange
from reticent.schemas.fields import Overrides
from reticent.schemas.outputs import DeadLetter, Decision
from reticent.schemas.overrides import behaviour
from reticent.schemas.settings import Bot
from reticent.streams.drivers.replay import Replay
from reticent.streams.readers.source import Batch

_START = 1_767_268_800.0  # any noon
_CHAT = "scenario"
_NOTE = re.compile(
    r"(?P<flag>private|forwarded|image|album|bot|admin)"
    r"|thread (?P<thread>.+)|mentions (?P<mentions>.+)|late (?P<late>" + CLOCK + ")"
    r"|(?:reply to (?P<parent>.+?)|(?P<revision>edit|delete))(?: at (?P<at>" + CLOCK + "))?",
    re.IGNORECASE,
)


class Result(NamedTuple):
    turn: Turn
    moment: Moment

    @property
    def passed(self) -> bool:
        first, last, moment = self.turn.first, self.turn.last, self.moment
        is_answered = last == Expected("answer") and moment.ends_as("answer")  # perhaps as a part of its turn
        return _fits(first, moment.arrival) and (is_answered or _fits(last, moment.decision))


def play(scenario: Scenario, setup: Setup, *, traces: bool = False) -> list[Result]:
    """One result for each message that has an expectation. A message's id is its line."""

    def refuse(letter: DeadLetter) -> None:
        raise BadScenario(scenario.file, int(letter.where.split()[-1]), letter.cause)

    bot = behaviour(setup.overlay.settings, scenario.settings, setup.overlay.forced).bot
    script = _Script(bot)
    # The owner's list of served chats cannot hold this one.
    own: Overrides = {"access.chats": []} | scenario.settings | {"bot.id": script.bot_id}
    numbered: list[tuple[int, Event]] = [(scenario.line, SettingsChange(chat=_CHAT, ts=_START, set=own))]
    for turn in scenario.turns:
        try:
            numbered.append((turn.line, script.event(turn)))
        except BadRecord as error:
            raise BadScenario(scenario.file, turn.line, error) from None
    joiner = Joiner(EVERYTHING, {})
    setup = setup.changed(speech="shadow" if scenario.is_shadow else None)
    folds = Replay(*setup, reject=refuse, traces=traces).run([Batch.of(numbered, "line")])
    moments = {moment.message.id: moment for folded in folds for moment in joiner.join(folded)}
    return [Result(turn, moments[str(turn.line)]) for turn in scenario.turns if turn.expectation]


def _fits(expected: Expected | None, decision: Decision) -> bool:
    return expected is None or (expected.action == decision.action and expected.reason in (None, decision.reason))


class _Script:
    def __init__(self, bot: Bot) -> None:
        self.bot_id = bot.id or "bot"
        self._bot_names = {name.casefold() for name in ("bot", bot.username, *bot.names)}
        self._said: dict[str, list[Turn]] = {}
        self._bots: set[str] = set()
        self._private = False

    def event(self, turn: Turn) -> Event:
        author = self._id(turn.who)
        fields = {
            "type": "message",
            "chat": _CHAT,
            "id": str(turn.line),
            "ts": _START + turn.seconds,
            "text": turn.text,
        }
        flags = set()
        for note in self._notes(turn):
            if note["flag"]:
                flags.add(note["flag"].lower())
            else:
                fields |= self._fields(note, turn)
        self._bots |= {author} if "bot" in flags else set()
        self._private |= "private" in flags
        event = to_event(
            fields
            | {"author": {"id": author, "name": turn.who, "is_bot": author in self._bots, "is_admin": "admin" in flags}}
            | {"private": self._private, "forwarded": "forwarded" in flags}
            | {"image": f"image-{turn.line}" if flags & {"image", "album"} else None}
            | {"album": author if "album" in flags else None}
        )
        if isinstance(event, Message):
            self._said.setdefault(author, []).append(turn)
        elif turn.expectation:
            raise BadRecord("an edit or a deletion gets no decision: expect it on the message itself")
        return event

    def _notes(self, turn: Turn) -> Iterator[re.Match[str]]:
        for note in turn.notes:
            if not (found := _NOTE.fullmatch(note)):
                raise BadRecord(
                    f"unknown note {note[:40]!r}; the notes are reply to NAME, mentions NAME, edit, delete, bot, "
                    "admin, private, forwarded, image, album, thread NAME and late M:SS"
                )
            yield found

    def _fields(self, note: re.Match[str], turn: Turn) -> dict[str, Any]:
        if note["thread"]:
            return {"thread": note["thread"]}
        if note["mentions"]:
            return {"mentions": [self._id(note["mentions"])]}
        if note["late"]:
            return {"received_ts": _START + turn.seconds, "ts": _START + turn.seconds - seconds_of(note["late"])}
        name = note["parent"] or turn.who
        said = reversed(self._said.get(self._id(name), []))
        meant = next((one for one in said if not note["at"] or one.seconds == seconds_of(note["at"])), None)
        if not meant and (note["at"] or note["revision"]):
            raise BadRecord(f"{name} has no message {'at ' + note['at'] if note['at'] else 'above'}")
        line = str(meant.line) if meant else "earlier"
        if note["revision"]:
            return {"type": note["revision"], "id": line}
        return {"reply_to": line, "reply_to_author": self._id(name)}

    def _id(self, name: str) -> str:
        return self.bot_id if name.casefold() in self._bot_names else name.casefold()[:128]
