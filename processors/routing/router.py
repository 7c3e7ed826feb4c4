"""Routing's verdict on one message."""

from msgspec import Struct

from reticent.processors.meaning import Meaning
from reticent.processors.routing.model import AddressingModel
from reticent.processors.routing.names import Call, Names
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot
from reticent.schemas.talk import Talk


class Route(Struct, frozen=True, gc=False):
    reason: Reason
    confidence: float  # the probability that the message is for the bot
    elsewhere: bool = False  # it is visibly aimed at someone else

    @property
    def addressed(self) -> bool:
        return self.reason.action == "answer"


class Router:
    def __init__(self, bot: Bot, model: AddressingModel) -> None:
        self._id = bot.id
        self._model = model
        self.spot = Names(bot).spot

    def route(
        self, talk: Talk, message: Message, call: Call, meaning: Meaning, now: float, replies_to_bot: bool
    ) -> Route:
        if call.reason is Reason.OTHER_BOT:
            return Route(Reason.OTHER_BOT, 0.0)
        if message.private:
            return Route(Reason.PRIVATE, 1.0)
        if message.forwarded:
            return Route(Reason.FORWARDED, 0.0)
        if replies_to_bot:
            return Route(Reason.REPLY, 1.0)
        if self._id in message.mentions:
            return Route(Reason.MENTION, 1.0)
        if call.reason:
            return Route(call.reason, float(call.reason is not Reason.ABOUT_BOT))
        elsewhere = message.reply_to or message.mentions
        if not elsewhere and message.author.id == talk.partner and now - talk.spoke_ts <= self._model.horizon_seconds:
            return Route(Reason.FOLLOW_UP, 0.75)
        return Route(Reason.NOT_ADDRESSED, 0.0, bool(elsewhere))

    def heard(self, talk: Talk, message: Message, route: Route, now: float) -> Talk:
        return talk

    def spoke(self, talk: Talk, now: float, text: str, to: str, to_name: str) -> Talk:
        return Talk(to, now)

    def said(self, talk: Talk, text: str) -> Talk:
        return talk
