"""Joins decisions to the messages that they are about, and picks the part of a log to show."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from math import inf
from typing import NamedTuple

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Message
from reticent.schemas.outputs import Check, Decision, Judgment
from reticent.schemas.reasons import Action, Reason
from reticent.streams.drivers.replay import Folded

MessageKey = tuple[str, str, str]  # source, chat, id


class Moment(NamedTuple):
    message: Message
    arrival: Decision
    decision: Decision  # the same, or the one that ended the wait
    checks: tuple[Check, ...] = ()  # the rules that it was put to on arrival, in a replay with traces
    judgment: Judgment | None = None  # the addressing model's, likewise

    @property
    def key(self) -> MessageKey:
        return self.decision.source, self.decision.chat, self.decision.message

    @property
    def is_arrival(self) -> bool:
        return self.decision is self.arrival

    @property
    def is_final(self) -> bool:
        return self.decision.action != "pending"

    def ends_as(self, action: Action) -> bool:
        """A fragment that is answered together with the rest of its turn counts as answered."""
        return action == ("answer" if self.decision.reason is Reason.MERGED else self.decision.action)

    @property
    def waited(self) -> float:
        return max(0.0, self.decision.ts - self.arrival.ts)


def name_of(author: Author) -> str:
    return author.name or author.username or author.id


class Selection(NamedTuple):
    """Everything is folded, since state has a history. This only chooses what is shown, by each message's arrival."""

    chats: frozenset[str] = frozenset()  # ids or titles
    since: float = -inf
    until: float = inf

    def has_chat(self, chat: str, titles: Mapping[str, str]) -> bool:
        return not self.chats or chat in self.chats or titles.get(chat) in self.chats

    def shows(self, arrival: Decision, titles: Mapping[str, str]) -> bool:
        return self.since <= arrival.ts < self.until and self.has_chat(arrival.chat, titles)


EVERYTHING = Selection()


def select(chats: list[str] | None, since: str | None, until: str | None) -> Selection:
    start = -inf if since is None else _instant("--since", since, timedelta())
    end = inf if until is None else _instant("--until", until, timedelta(days=1))
    if start >= end:
        raise ReticentError("--since must come before --until")
    return Selection(frozenset(chats or ()), start, end)


def _instant(option: str, text: str, past_a_bare_date: timedelta) -> float:
    text = text.strip()
    try:
        if text.replace(".", "", 1).isdecimal() and len(text) != len("20260105"):
            return float(text)
        moment = datetime.fromisoformat(text.upper())
        moment += past_a_bare_date if len(text) <= len("2026-01-05") else timedelta()
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise ReticentError(f"{option} takes 2026-01-05, '2026-01-05 09:30' or Unix seconds, not {text!r}") from None


class Joiner:
    """It holds only the messages that still wait."""

    def __init__(self, selection: Selection, titles: Mapping[str, str]) -> None:
        self._selection, self._titles = selection, titles
        self._waiting: dict[MessageKey, Moment] = {}

    def join(self, folded: Folded) -> Iterator[Moment]:
        # Of a message that was delivered twice, the first copy is the one that was decided on.
        arrived = {(e.source, e.chat, e.id): e for e in reversed(folded.events) if type(e) is Message}
        for decision, trace in zip_longest(folded.decisions, folded.traces):
            key = (decision.source, decision.chat, decision.message)
            if earlier := self._waiting.pop(key, None):
                moment = earlier._replace(decision=decision)
            else:
                traced = (trace.checks, trace.judgment) if trace else ((), None)
                moment = Moment(arrived.get(key) or _lost(decision), decision, decision, *traced)
            if decision.action == "pending":
                self._waiting[key] = moment
            if self._selection.shows(moment.arrival, self._titles):
                yield moment

    def late_calls(self, folded: Folded) -> Iterator[Moment]:
        """The answers to messages that got the bot's name by an edit. They are no decisions, and are only shown."""
        for prompt in folded.prompts:
            if (call := prompt.late_call) and self._selection.shows(call, self._titles):
                author = Author(prompt.author, "(after an edit)")
                edited = Message(chat=call.chat, id=call.message, ts=call.ts, author=author, text="it calls the bot")
                yield Moment(edited, call, call)


def _lost(decision: Decision) -> Message:
    """A snapshot may hold a task whose message came before the log starts."""
    return Message(chat=decision.chat, id=decision.message, ts=decision.ts, author=Author("?", "(before the log)"))
