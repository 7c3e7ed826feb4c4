"""The figures of a replay."""

from collections import Counter
from collections.abc import Iterator

from reticent.lab.replay.messages import Moment
from reticent.lab.terminal import MARKS, bold, counted, duration, paint
from reticent.schemas.reasons import Action, Reason


class Summary:
    def __init__(self) -> None:
        self.reasons: Counter[Reason] = Counter()
        self.chats: set[tuple[str, str]] = set()
        self.messages = 0
        self.addressed = 0
        self.longest_wait = 0.0
        self._waits = 0.0

    def add(self, moment: Moment) -> None:
        decision = moment.decision
        self.reasons[decision.reason] += 1
        if moment.is_arrival:
            self.chats.add((decision.source, decision.chat))
            self.messages += 1
            self.addressed += decision.addressed
        elif decision.action == "answer":
            self._waits += moment.waited
            self.longest_wait = max(self.longest_wait, moment.waited)

    def count(self, action: Action) -> int:
        return sum(count for reason, count in self.reasons.items() if reason.action == action)

    @property
    def heard(self) -> int:
        """The messages of everyone but the bot."""
        return self.messages - self.reasons[Reason.OWN_MESSAGE]

    @property
    def calls(self) -> int:
        """Only an answer calls the LLM."""
        return self.count("answer")

    @property
    def share(self) -> float:
        """The bot's part of all messages, if its answers stand in for what it really wrote."""
        return self.calls / max(1, self.heard + self.calls)

    @property
    def mean_wait(self) -> float:
        return self._waits / max(1, self.calls)

    def lines(self) -> Iterator[str]:
        yield bold(f"{counted(self.messages, 'message')} in {counted(len(self.chats), 'chat')}")
        for action, mark in MARKS.items():
            for reason, count in self.reasons.most_common():
                if reason.action == action:
                    yield f"{count:>7,} " + paint(f"{mark} {action:<8} {reason:<14}", action) + f" {reason.meaning}"
        recorded = self.reasons[Reason.OWN_MESSAGE]
        yield ""
        yield f"The bot's share  {self.share:.1%} of all messages" + (
            f"; as recorded in the log, {recorded / self.messages:.1%}" if recorded else ""
        )
        if self.longest_wait:
            yield f"An answer waits  {duration(self.mean_wait)} on average, {duration(self.longest_wait)} at most"
        yield f"LLM calls        {self.calls:,}"
        yield f"LLM calls saved  {self._saved(self.heard)} against a call for every message"
        if self.addressed > self.calls:
            yield f"                 {self._saved(self.addressed)} against one for every message to the bot"

    def _saved(self, otherwise: int) -> str:
        return f"{otherwise - self.calls:,} ({(otherwise - self.calls) / max(1, otherwise):.1%})"
