"""The working copy that a chat's events are folded into."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from reticent.processors.chat import history
from reticent.processors.meaning import Meaning
from reticent.processors.policy import Policy
from reticent.schemas.events import ActionKind, Features, Message
from reticent.schemas.fields import FORMAT_VERSION, chat_key
from reticent.schemas.outputs import Check, Decision, Output, Response, Trace, action_id
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Line, Mood, Task


class Wanted(NamedTuple):
    """Outputs that a caller may ask for beyond those of a live run."""

    prompts: bool = False  # for assumed answers too
    traces: bool = False


class Turn(Struct, frozen=True, gc=False):
    """A message for the bot, as the layers after routing see it."""

    message: Message
    meaning: Meaning
    words: str  # its text without the bot's name
    task: Task  # what the bot would owe for it


class Step:
    __slots__ = ("checks", "erased", "outputs", "policy", "rules", "settings", "state", "wanted")

    def __init__(self, state: ChatState, policy: Policy, wanted: Wanted) -> None:
        self.policy = policy
        self.wanted = wanted
        self.adopt(state)
        self.outputs: list[Output] = []
        self.checks: tuple[Check, ...] = ()
        self.erased = False

    def adopt(self, state: ChatState) -> None:
        """Go on with this state and its settings, or raise BadSettings."""
        self.state = state
        self.rules = self.policy.rules(state.source, state.chat, state.overrides)
        self.settings = self.rules.settings

    @property
    def key(self) -> str:
        return chat_key(self.state.source, self.state.chat)

    @property
    def mood(self) -> Mood:
        return self.state.mood or self.rules.dynamics.baseline

    def is_live(self, imported: bool) -> bool:
        """Whether what is decided now is really carried out."""
        return self.policy.speech == "reported" and not imported

    def first_that_holds(self, checks: Iterable[Check]) -> Reason | None:
        for check in checks:
            if self.wanted.traces:
                self.checks += (check,)
            if check.holds:
                return check.reason
        return None

    def decide(
        self,
        message: str,
        reason: Reason,
        addressed: bool,
        features: Features,
        low_value: float,
        share: float,
        target: str | None = None,
        emoji: str | None = None,
    ) -> None:
        state = self.state
        if self.wanted.traces:
            self.outputs.append(Trace(chat=state.chat, source=state.source, message=message, checks=self.checks))
            self.checks = ()
        mood = state.mood or self.rules.dynamics.baseline
        self.outputs.append(
            Decision(
                state.chat,
                message,
                state.clock,
                reason.action,
                reason.layer,
                reason,
                addressed,
                low_value,
                share,
                features,
                mood,
                state.markers,
                state.source,
                FORMAT_VERSION,
                target,
                emoji,
            )
        )

    def conclude(self, task: Task, part: Line, reason: Reason) -> None:
        """The second and last decision of a pending message."""
        history.revise(self.state, part.id, reason)
        addressed = task.route is not Reason.OPEN_QUESTION
        target = task.target.id if task.target and reason.action == "answer" else None
        share = history.bot_share(self.state, self.settings.share)
        self.decide(part.id, reason, addressed, Features(*task.features), task.low_value, share, target)

    def respond(self, kind: ActionKind, message: str, thread: str | None, private: bool, text: str) -> None:
        """Send a reaction or a notice, which needs no model."""
        state = self.state
        if self.is_live(state.imported):
            self.outputs.append(
                Response(
                    chat=state.chat,
                    source=state.source,
                    id=action_id(self.key, message, kind),
                    kind=kind,
                    message=message,
                    reply_to=message,
                    thread=thread,
                    private=private,
                    ts=state.clock,
                    deadline=state.clock + self.settings.pacing.deadline_seconds,
                    text=text,
                )
            )
