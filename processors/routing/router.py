"""Routing's verdict on one message: by rule where that is certain, and by the model otherwise."""

import re

from msgspec import Struct

from reticent.processors.routing import screen
from reticent.processors.routing.addressee import (
    EVERYONE,
    addressee,
    calls_member,
    label,
    people_in,
    points_away,
)
from reticent.processors.routing.features import Features, features
from reticent.processors.routing.kinds import probability
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call, Names
from reticent.processors.routing.partners import partner_key
from reticent.processors.routing.taught_kinds import TaughtKinds
from reticent.processors.routing.words import words
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.routing import RoutingState
from reticent.schemas.settings import Bot
from reticent.schemas.state import Line

LIKELY = 0.4  # the best F1 comes from a bar of about half that F1

Recent = tuple[Line, ...]

_LIKELY_REPLY = 0.25  # to ignore a reply that was meant looks like a fault, so it gets the benefit of the doubt
_MANNER_CHARS = 120  # a longer text holds more than a jab or a nudge, and an empty one holds neither
_SCARCELY, _PERHAPS = -24, -10  # scores of a kind of line, for probabilities of 0.05 and 0.22
_WEIGHED = 6
_CLAUSES = re.compile(r"[^,.!?;，。！？]{5,}").findall
_SLASH_COMMAND = re.compile(r"/[^\W\d]\w*(?!\S)").match


class Route(Struct, frozen=True, gc=False):
    reason: Reason
    confidence: float  # the probability that the message is for the bot
    explicit: bool = False  # the message itself says so
    # The probabilities that its text is of each kind. They are 0 unless it is for the bot, and short.
    thanks: float = 0.0
    quiet: float = 0.0  # a request to be quiet
    jab: float = 0.0  # an insult with no request in it
    nudge: float = 0.0  # "??", "hello?"
    weighed: tuple[tuple[str, float], ...] = ()  # what `Router.weighed` gives, where traces are wanted


_CALLS = (Reason.PRIVATE, Reason.REPLY, Reason.MENTION, Reason.NAMED)
_SILENT = {
    reason: Route(reason, 0.0)
    for reason in (Reason.NOT_ADDRESSED, Reason.ABOUT_BOT, Reason.FORWARDED, Reason.OTHER_BOT)
}


class Router:
    def __init__(self, bot: Bot, model: AddressingModel) -> None:
        self._id = bot.id
        self._names = Names(bot, model.kinds)
        self._model = model
        self._taught = model.kinds if isinstance(model.kinds, TaughtKinds) else None
        self.spot = self._names.spot

    def route(
        self, routing: RoutingState, recent: Recent, message: Message, call: Call, now: float, to_bot: bool
    ) -> Route:
        """`recent` does not hold the message yet. `to_bot`: it is a reply to one of the bot's messages."""
        evidence = self.evidence(routing, recent, message, call, now, to_bot)
        if isinstance(evidence, Reason):
            return _SILENT.get(evidence) or self._for_the_bot(message, call, evidence, 1.0)
        confidence = self._model.probability(evidence)
        if evidence["cue_is_last"] and not evidence["names_someone"] and evidence["reads_as_quiet"] > 0:
            # To take this for a request for quiet costs no message, even if it was for someone else.
            confidence = max(confidence, probability(evidence["reads_as_quiet"]))
        if confidence < (_LIKELY_REPLY if to_bot else LIKELY):
            return Route(Reason.ABOUT_BOT if call.reason is Reason.ABOUT_BOT else Reason.NOT_ADDRESSED, confidence)
        return self._for_the_bot(message, call, Reason.REPLY if to_bot else Reason.FOLLOW_UP, confidence)

    def evidence(
        self, routing: RoutingState, recent: Recent, message: Message, call: Call, now: float, to_bot: bool
    ) -> Reason | Features:
        """The reason, where a rule settles it, and otherwise what the model is to judge."""
        is_marked = call.reason or to_bot or message.private or message.forwarded or message.mentions
        if is_marked or message.text.startswith("/"):
            if reason := self._ruled(recent, message, call, to_bot):
                return reason
            if to_bot or call.unclear:
                return features(routing, recent, message, call, now, to_bot, self._names)
        taught = self._taught.verdict(message.text) if self._taught else None
        if (
            taught is False
            or not (taught or self._model.reaches(screen.position(routing, recent, message, now)))
            or points_away(recent, message)
            or calls_member(message.text, recent)
            or self._calls_stranger(message.text)
            or (message.author.is_bot and partner_key(message.author.id, message.thread) not in routing.keys)
        ):
            return Reason.ABOUT_BOT if call.reason is Reason.ABOUT_BOT else Reason.NOT_ADDRESSED
        return Reason.FOLLOW_UP if taught else features(routing, recent, message, call, now, to_bot, self._names)

    def _ruled(self, recent: Recent, message: Message, call: Call, to_bot: bool) -> Reason | None:
        """The verdict that the message gives by itself."""
        if call.reason is Reason.OTHER_BOT:
            return Reason.OTHER_BOT
        if message.private:
            return Reason.PRIVATE
        if message.forwarded:
            return Reason.FORWARDED
        is_called = call.reason in _CALLS and not self._may_mean_another(recent, message, call, to_bot)
        if self._id in message.mentions or is_called:
            return Reason.REPLY if to_bot else Reason.MENTION if self._id in message.mentions else call.reason
        # The bot's own commands never come here. "/home" may answer its question, though.
        if _SLASH_COMMAND(message.text) and not any(line.own and line.question for line in recent[-2:]):
            return Reason.OTHER_BOT
        if to_bot:
            return None if self._may_turn_away(recent, message) else Reason.REPLY
        if call.reason is Reason.ABOUT_BOT and (not call.unclear or points_away(recent, message)):
            return Reason.ABOUT_BOT
        return None

    def is_called(self, recent: Recent, message: Message, call: Call, to_bot: bool) -> bool:
        """Whether the message marks the bot as its addressee, be that the model's last word or not."""
        reason = self._ruled(recent, message, call, to_bot)
        return reason in _CALLS or (to_bot and reason is None)

    def weighed(
        self, routing: RoutingState, recent: Recent, message: Message, call: Call, now: float, to_bot: bool
    ) -> tuple[tuple[str, float], ...]:
        """The features that moved the model most, each with its part of the logit. Empty if a rule decided."""
        evidence = self.evidence(routing, recent, message, call, now, to_bot)
        moves = {} if isinstance(evidence, Reason) else self._model.contributions(evidence)
        return tuple(sorted(moves.items(), key=lambda move: -abs(move[1]))[:_WEIGHED])

    def is_for_another(self, recent: Recent, message: Message, *, or_the_room: bool = False) -> bool:
        """Whether a message that does not call the bot replies to, mentions or names someone else."""
        aimed = addressee(message.text, people_in(recent))
        return points_away(recent, message) or (bool(aimed) and (or_the_room or aimed != EVERYONE))

    def _may_mean_another(self, recent: Recent, message: Message, call: Call, to_bot: bool) -> bool:
        """A word that is only like the bot's name may be a member's, and "bot" in a reply may be another bot."""
        if not call.guessed:
            return False
        return call.guessed in people_in(recent) or (not to_bot and points_away(recent, message))

    def _calls_stranger(self, text: str) -> bool:
        """Whether the text opens with a person's name and a comma: "Emily, lunch?", but not "Debian, the latest"."""
        name = label(text)
        is_name = name.istitle() and text.startswith(name + ",") and not self._names.resemble(name.lower())
        return is_name and self._names.kinds_of(text).names_person > 0

    def _may_turn_away(self, recent: Recent, message: Message) -> bool:
        """Whether a reply to the bot seems to mention or name someone, or hails the room."""
        if message.mentions or self._names.kinds_of(message.text).names_person > _PERHAPS:
            return True
        people = people_in(recent)
        return bool(addressee(message.text, people)) or not people.keys().isdisjoint(words(message.text))

    def _weakest_jab(self, text: str, whole: int) -> int:
        """A text is a jab only if each of its clauses is, since one of them may be a request."""
        clauses = _CLAUSES(text) if whole >= _SCARCELY else []
        return min([whole, *(self._names.kinds_of(clause.strip()).jab for clause in clauses if len(clauses) > 1)])

    def _for_the_bot(self, message: Message, call: Call, reason: Reason, confidence: float) -> Route:
        if not 0 < len(call.text.strip()) <= _MANNER_CHARS:
            return Route(reason, confidence, explicit=reason in _CALLS)
        kinds = self._names.kinds_of(message.text, call)
        return Route(
            reason,
            confidence,
            explicit=reason in _CALLS,
            thanks=probability(kinds.thanks),
            quiet=probability(kinds.quiet),
            jab=probability(self._weakest_jab(call.text, kinds.jab)),
            nudge=probability(kinds.nudge),
        )
