"""Routing's verdict on one message: explicit signals by rule, and the rest by the model, where it can matter."""

from msgspec import Struct

from reticent.processors.routing import partners
from reticent.processors.routing.addressee import EVERYONE, addressee, people_in, resembles
from reticent.processors.routing.features import aim, features, is_command
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call, Names
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot
from reticent.schemas.state import Line
from reticent.schemas.talk import Talk

LIKELY = 0.4  # the best F1 comes from a bar of about half that F1
_PARTNER_SECONDS = 1200  # after this pause an exchange is over
_OPEN_SECONDS, _OPEN_LINES = 3600, 8  # for so long anyone may answer what the bot said to nobody in particular
_UNANSWERED_LINES = 4  # someone who has written so many since the bot spoke has moved on

Recent = tuple[Line, ...]


class Route(Struct, frozen=True, gc=False):
    reason: Reason
    confidence: float  # the probability that the message is for the bot

    @property
    def addressed(self) -> bool:
        return self.reason.action == "answer"


_CERTAIN = {reason: Route(reason, float(reason.action == "answer")) for reason in Reason if reason.layer == "routing"}
_NOT_ADDRESSED = _CERTAIN[Reason.NOT_ADDRESSED]


class Router:
    def __init__(self, bot: Bot, model: AddressingModel) -> None:
        self._id = bot.id
        self._names = [name.lower() for name in bot.names]
        self._model = model
        self.spot = Names(bot).spot

    def route(self, talk: Talk, recent: Recent, message: Message, call: Call, now: float, to_bot: bool) -> Route:
        """`recent` does not hold the message yet. `to_bot`: it is a reply to one of the bot's messages."""
        evidence = self.evidence(talk, recent, message, call, now, to_bot)
        if isinstance(evidence, Route):
            return evidence
        confidence = self._model.probability(evidence)
        return Route(Reason.FOLLOW_UP if confidence >= LIKELY else call.reason or Reason.NOT_ADDRESSED, confidence)

    def evidence(
        self, talk: Talk, recent: Recent, message: Message, call: Call, now: float, to_bot: bool
    ) -> Route | bytes:
        """The verdict where rules settle it, and otherwise the features that the model judges by."""
        if route := self.explicit(message, call, to_bot):
            return route
        key = partners.partner_key(message.author.id, message.thread)
        is_partner = key in talk.keys and _is_current(talk, key, now)
        found = None
        if is_partner or (talk.open_ts and now - talk.open_ts <= _OPEN_SECONDS):
            found = self._features(talk, key, is_partner, recent, message, call, now)
        return found or (_CERTAIN[call.reason] if call.reason else _NOT_ADDRESSED)

    def explicit(self, message: Message, call: Call, to_bot: bool) -> Route | None:
        """The verdict that the message gives by itself."""
        reason = None if call.unclear else call.reason
        if reason and reason is Reason.OTHER_BOT:
            return _CERTAIN[reason]
        if message.private:
            reason = Reason.PRIVATE
        elif message.forwarded:
            reason = Reason.FORWARDED
        elif to_bot:
            reason = Reason.REPLY
        elif self._id in message.mentions:
            reason = Reason.MENTION
        return _CERTAIN[reason] if reason else None

    def heard(self, talk: Talk, message: Message, route: Route, now: float) -> Talk:
        """Only a sure call is remembered, so that one wrong guess does not feed the next."""
        if route.confidence < 1 or route.reason is Reason.FOLLOW_UP:
            return talk
        return partners.called(talk, partners.partner_key(message.author.id, message.thread), now)

    def spoke(self, talk: Talk, recent: Recent, line: Line) -> Talk:
        """`line` is the bot's new one, whose author is the person answered if that is known."""
        person = line.author or aim(line, [], people_in(recent))
        if person:
            talk = partners.told(talk, partners.partner_key(person, line.thread), line.ts)
            if line.author or not is_command(line.text):
                return talk
        return Talk(talk.keys, talk.partners, line.ts, line.ts)

    def is_for_another(self, recent: Recent, message: Message) -> bool:
        """Whether a message that does not call the bot replies to, mentions or names someone else."""
        return _points_away(recent, message) or addressee(message.text, people_in(recent)) not in ("", EVERYONE)

    def _features(
        self, talk: Talk, key: int, is_partner: bool, recent: Recent, message: Message, call: Call, now: float
    ) -> bytes | None:
        """None if the shape of the talk already rules a follow-up out."""
        thread, author = message.thread, message.author.id
        lines = [line for line in reversed(recent) if line.thread == thread]
        unanswered, commanded = 0, False
        for line in lines:
            if line.own:
                commanded = not line.author and is_command(line.text)
                break
            unanswered += line.author == author
        else:
            if not (is_partner and partners.find(talk, key).told):
                return None
        if unanswered >= _UNANSWERED_LINES or _points_away(recent, message):
            return None
        if not (is_partner or any(line.own and not line.author for line in lines[:_OPEN_LINES])):
            return None
        people = people_in(lines)
        aimed = addressee(message.text, people)
        misspelt = bool(aimed) and aimed not in people.values() and resembles(message.text, self._names)
        # Another bot answers the bot's command by naming the person that the command was for.
        if aimed and not (misspelt or commanded or (call.unclear and aimed.lower() in self._names)):
            return None
        return features(talk, key, lines, people, message, now) + bytes((bool(aimed), misspelt, call.unclear))


def _is_current(talk: Talk, key: int, now: float) -> bool:
    partner = partners.find(talk, key)
    return now - max(partner.told_ts, partner.called_ts) <= _PARTNER_SECONDS


def _points_away(recent: Recent, message: Message) -> bool:
    """Whether the platform says that it is for someone else. A reply to oneself is for nobody."""
    author = message.author.id
    if message.mentions and set(message.mentions) != {author}:
        return True
    if message.reply_to_author or not message.reply_to:
        return message.reply_to_author not in (None, author)
    return not any(line.id == message.reply_to and line.author == author for line in recent)
