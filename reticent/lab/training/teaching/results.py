"""What a review of the corrections, or a retraining, finds."""

from typing import Literal, Self

from msgspec import Struct

from reticent.lab.replay.messages import Moment
from reticent.schemas.events import Want
from reticent.schemas.reasons import Action, Reason
from reticent.schemas.weights import Weights

Status = Literal["holds", "learnable", "setting", "erased", "gone"]


class Verdict(Struct, frozen=True):
    """A message's final decision."""

    action: Action
    reason: Reason

    @classmethod
    def of(cls, moment: Moment) -> Self:
        return cls(moment.decision.action, moment.decision.reason)


class Remedy(Struct, frozen=True):
    setting: str
    value: object
    gives: Verdict


class Reviewed(Struct, frozen=True, kw_only=True):
    source: str
    chat: str
    message: str
    ts: float  # of the correction
    want: Want
    from_chat: bool
    status: Status
    author: str = ""
    text: str = ""
    was: Verdict | None = None  # as the log has it
    now: Verdict | None = None  # with today's settings and weights
    remedies: tuple[Remedy, ...] = ()
    advice: str = ""


class Flip(Struct, frozen=True, kw_only=True):
    source: str
    chat: str
    message: str
    ts: float
    author: str
    text: str
    before: Verdict
    after: Verdict


class Retrained(Struct, frozen=True, kw_only=True):
    weights: Weights | None  # None when there is nothing to learn
    corrections: list[Reviewed]  # under those weights
    held_before: int
    held: int
    flips: list[Flip]  # the latest of the decisions that nobody corrected and that change
    flipped: int
    messages: int  # that were replayed
    broken: list[str]  # the corrections that held, and the scenarios that passed, and no longer do
    seconds: float
