"""Routing's verdict on one message: explicit signals by rule, and the rest by the model, where it can matter."""

from msgspec import Struct

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import EVERYONE, addressee, people_in, person_named
from reticent.processors.routing.features import Features
from reticent.processors.routing.gate import OPEN_SECONDS, Recent, candidate, is_in_exchange, points_away
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call, Names
from reticent.processors.routing.partners import partner_key
from reticent.processors.routing.remarks import is_remark
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot
from reticent.schemas.state import Line
from reticent.schemas.talk import Talk

LIKELY = 0.4  # the best F1 comes from a bar of about half that F1
EVEN_ODDS = 0.5  # the most that a remark gets: it may be for the bot, and by default that is too little to speak on


class Route(Struct, frozen=True, gc=False):
    reason: Reason
    confidence: float  # the probability that the message is for the bot
    explicit: bool = False  # the message itself says so

    @property
    def addressed(self) -> bool:
        return self.confidence >= LIKELY


_CALLS = (Reason.PRIVATE, Reason.REPLY, Reason.MENTION, Reason.NAMED)
_RULED: dict[Reason | None, Route] = {
    None: Route(Reason.NOT_ADDRESSED, 0.0),
    **{reason: Route(reason, 0.0) for reason in (Reason.ABOUT_BOT, Reason.FORWARDED, Reason.OTHER_BOT)},
    **{reason: Route(reason, 1.0, explicit=True) for reason in _CALLS},
}


def inferred(model: AddressingModel, features: Features, recent: Recent, message: Message, now: float) -> float:
    probability = model.probability(features)
    return EVEN_ODDS if probability > EVEN_ODDS and is_remark(message, recent, now) else probability


class Router:
    def __init__(self, bot: Bot, model: AddressingModel) -> None:
        self._id = bot.id
        self._names = Names(bot)
        self._model = model
        self.spot = self._names.spot

    def route(self, talk: Talk, recent: Recent, message: Message, call: Call, now: float, to_bot: bool) -> Route:
        """`recent` does not hold the message yet. `to_bot`: it is a reply to one of the bot's messages."""
        marked = call.reason or to_bot or message.private or message.forwarded or message.mentions
        if marked and (route := self.ruled(message, call, to_bot)):
            return route
        key = partner_key(message.author.id, message.thread)
        may_follow = now - talk.open_ts <= OPEN_SECONDS or (
            key in talk.keys and is_in_exchange(talk, recent, message, key, now)
        )
        if not (may_follow and (features := candidate(talk, key, recent, message, call, now, self._names))):
            return _RULED[call.reason]
        confidence = self.infer(features, recent, message, now)
        return Route(Reason.FOLLOW_UP if confidence >= LIKELY else call.reason or Reason.NOT_ADDRESSED, confidence)

    def infer(self, features: Features, recent: Recent, message: Message, now: float) -> float:
        return inferred(self._model, features, recent, message, now)

    def ruled(self, message: Message, call: Call, to_bot: bool) -> Route | None:
        """The verdict that the message gives by itself."""
        if call.reason is Reason.OTHER_BOT:
            return _RULED[Reason.OTHER_BOT]
        if message.private:
            return _RULED[Reason.PRIVATE]
        if message.forwarded:
            return _RULED[Reason.FORWARDED]
        if to_bot:
            return _RULED[Reason.REPLY]
        if self._id in message.mentions:
            return _RULED[Reason.MENTION]
        return _RULED[call.reason] if call.reason and not call.unclear else None

    def heard(self, talk: Talk, message: Message, route: Route, now: float) -> Talk:
        """Only an explicit call is remembered, so that one wrong guess does not feed the next."""
        if not route.explicit:
            return talk
        return partners.called(talk, partner_key(message.author.id, message.thread), now)

    def spoke(self, talk: Talk, recent: Recent, line: Line) -> Talk:
        """`line` is the bot's new one, whose author is the person answered if that is known."""
        if person := line.author or person_named(line.text, people_in(recent)):
            talk = partners.told(talk, partner_key(person, line.thread), line.ts)
        return talk if line.author else Talk(talk.keys, talk.partners, line.ts, line.ts)

    def is_for_another(self, recent: Recent, message: Message) -> bool:
        """Whether a message that does not call the bot replies to, mentions or names someone else."""
        return points_away(recent, message) or addressee(message.text, people_in(recent)) not in ("", EVERYONE)
