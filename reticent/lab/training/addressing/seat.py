"""Walks a recorded chat as the fold does in a shadow replay, with one participant in the bot's seat."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from reticent.processors.chat.history import LINE_CHARS, NAME_CHARS
from reticent.processors.routing import AddressingModel, Router, partners, screen
from reticent.processors.routing.features import Features
from reticent.processors.routing.router import Recent
from reticent.schemas.events import Author, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.routing import NEVER, RoutingState
from reticent.schemas.settings import Bot
from reticent.schemas.state import RECENT_LINES, ChatState, Line

Listeners = Mapping[str, Mapping[str, float]]  # by message: each person whom it may be for, and how probably

_router = lru_cache(256)(Router)


class Case(NamedTuple):
    """A message, with all that the router knew when it came."""

    router: Router
    state: RoutingState
    recent: Recent
    message: Message
    to_bot: bool  # it is a reply to the bot

    @property
    def position(self) -> screen.Position | None:
        return screen.position(self.state, self.recent, self.message, self.message.ts)

    @property
    def names_bot(self) -> bool:
        return self.router.spot(self.message).reason is not None

    def evidence(self) -> Reason | Features:
        call = self.router.spot(self.message)
        return self.router.evidence(self.state, self.recent, self.message, call, self.message.ts, self.to_bot)

    def confidence(self) -> float:
        call = self.router.spot(self.message)
        return self.router.route(self.state, self.recent, self.message, call, self.message.ts, self.to_bot).confidence


class Seat:
    def __init__(self, bot: Bot, model: AddressingModel) -> None:
        self._id, self._router = bot.id, _router(bot, model)
        self._state = ChatState()
        self._recent: Recent = ()

    @property
    def has_spoken(self) -> bool:
        return self._state.routing.spoke_ts != NEVER

    def case(self, message: Message) -> Case:
        return Case(self._router, self._state.routing, self._recent, message, message.reply_to_author == self._id)

    def hear(self, message: Message, *, is_assumed: bool = False) -> None:
        """`is_assumed`: it stands for an answer whose words are not known."""
        own, text = message.author.id == self._id, message.text
        line = Line(
            id=message.id,
            ts=message.ts,
            author=(message.reply_to_author or "") if own else message.author.id,
            name="" if own else message.author.name[:NAME_CHARS],
            text=text[:LINE_CHARS],
            size=len(text) or int(is_assumed),
            reply_to=message.reply_to,
            thread=message.thread,
            question=own and ("?" in text[-200:] or "？" in text[-200:]),
            own=own,
        )
        if own:
            partners.note_speech(self._state, self._recent, line)
        else:
            to_bot = message.reply_to_author == self._id
            call = self._router.spot(message)
            if (call.reason or to_bot or message.mentions) and self._router.is_called(
                self._recent, message, call, to_bot
            ):
                partners.note_call(self._state, message, message.ts)
        self._recent = (*self._recent[1 - RECENT_LINES :], line)


def as_bot(player: Author) -> Bot:
    names = tuple(sorted({player.name[:NAME_CHARS], player.name.partition(" ")[0][:NAME_CHARS]} - {""}))
    return Bot(id=player.id, username=player.username, names=names)


def cases(
    player: Author, messages: Iterable[Message], listeners: Listeners, model: AddressingModel
) -> Iterator[tuple[Case, float]]:
    """Each labelled message without its reply link, and the probability that it is for the player."""
    seat = Seat(as_bot(player), model)
    for message in messages:
        if message.id in listeners and seat.has_spoken and message.author.id != player.id:
            bare = replace(message, reply_to=None, reply_to_author=None) if message.reply_to else message
            yield seat.case(bare), listeners[message.id].get(player.id, 0.0)
        seat.hear(message)
