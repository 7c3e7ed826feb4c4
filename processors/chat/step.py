"""The working copy that a chat's events are folded into."""

from typing import NamedTuple

from reticent.processors.chat.configuration import Profiles
from reticent.schemas.events import ActionKind
from reticent.schemas.fields import chat_key
from reticent.schemas.outputs import Output, Response, Shown, action_id
from reticent.schemas.reminder import Reminder
from reticent.schemas.state import ChatState, Fact, Line, Mood


class Wanted(NamedTuple):
    """Outputs that a caller may ask for beyond those of a live run."""

    prompts: bool = False  # for assumed answers too
    traces: bool = False


class Step:
    __slots__ = ("erased", "outputs", "profile", "profiles", "settings", "state", "wanted")

    def __init__(self, state: ChatState, profiles: Profiles, wanted: Wanted) -> None:
        self.profiles = profiles
        self.wanted = wanted
        self.adopt(state)
        self.outputs: list[Output] = []
        self.erased = False

    def adopt(self, state: ChatState) -> None:
        """Go on with this state and its settings, or raise BadSettings."""
        self.state = state
        self.profile = self.profiles.of(state.source, state.chat, state.overrides)
        self.settings = self.profile.settings

    @property
    def key(self) -> str:
        return chat_key(self.state.source, self.state.chat)

    @property
    def now(self) -> float:
        return self.state.clock

    @property
    def mood(self) -> Mood:
        return self.state.affect.mood or self.profile.dynamics.baseline

    def is_live(self, imported: bool) -> bool:
        """Whether what is decided now is really carried out."""
        return self.profiles.speech == "reported" and not imported

    def respond(self, kind: ActionKind, to: Line, text: str, *, private: bool = False) -> None:
        """Send a reaction or a notice, which needs no model."""
        state = self.state
        if self.is_live(state.timekeeping.imported):
            kept: tuple[Fact | Reminder, ...] = (*state.memory.facts, *state.service.reminders)
            quoted = tuple(one.message for one in kept if one.user == to.author)  # as by `/memory` or `/reminders`
            self.outputs.append(
                Response(
                    chat=state.chat,
                    source=state.source,
                    id=action_id(self.key, to.id, kind),
                    kind=kind,
                    message=to.id,
                    reply_to=to.id,
                    thread=to.thread,
                    private=private,
                    ts=state.clock,
                    deadline=state.clock + self.settings.pacing.deadline_seconds,
                    erasures=state.erased.count,
                    text=text,
                    shown=Shown(quoted, (to.author,) if quoted else ()),
                )
            )
