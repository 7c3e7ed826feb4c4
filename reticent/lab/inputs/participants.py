"""Who is in a log, and which of them is the bot."""

from collections import Counter
from collections.abc import Iterable

from reticent.lab.terminal import plain
from reticent.processors.engine import Engine
from reticent.schemas.errors import BadSettings
from reticent.schemas.events import Author, Message
from reticent.schemas.fields import Overrides
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot
from reticent.streams.drivers.replay import Folded
from reticent.streams.readers.base import Note

_LISTED = 12
_COUNTED = 10_000
_KNOWS_THE_BOT = (Reason.OWN_MESSAGE, Reason.ABOUT_BOT, Reason.COMMAND)


def cast_bot(wanted: str, authors: Iterable[Author], configured: Bot, note: Note) -> Overrides:
    """The settings that make a participant the bot, or a newcomer when nobody has that id, handle or name."""
    wanted = wanted.strip()
    bare = wanted.removeprefix("@")
    if not 0 < len(bare) <= 128 or plain(bare) != bare:
        raise BadSettings("--bot takes an id, a handle or a name of 1 to 128 characters")
    folded = bare.casefold()
    spellings = {folded, folded.removeprefix("user")}  # Telegram Desktop writes the id 42 as user42
    matches: dict[Author, None] = {}
    names: set[str] = set()
    for author in authors:
        if author.id.casefold() in spellings or folded in (author.name.casefold(), author.username.casefold()):
            matches[author] = None
        elif len(names) < _COUNTED:
            names.add(author.name)
    is_configured = folded in map(str.casefold, (configured.id, configured.username, *configured.names))
    if matches:
        bot = _the_one(wanted, list(matches))
        # The configured names have their inflected forms, and an id can go by several names over a long log.
        forms = configured.names if is_configured or bot.id == configured.id else ()
        called = [*forms, *(author.name[:128] for author in matches if author.id == bot.id and author.name)]
        handle = {"bot.username": bot.username[:128]} if bot.username else {}
        return {"bot.id": bot.id, "bot.names": list(dict.fromkeys(called))[:64] or [bare]} | handle
    if is_configured:
        return {}
    if alike := [name for name in sorted(names) if folded in name.casefold().split()]:
        note(f"nobody here is called {bare!r}, so the bot joins as a newcomer; did you mean {alike[0]!r}?")
    handle = {"bot.username": bare} if wanted.startswith("@") or not configured.username else {}
    return {"bot.id": bare, "bot.names": [bare]} | handle


def _the_one(wanted: str, matches: list[Author]) -> Author:
    handle = wanted.removeprefix("@").casefold()
    best = (
        [author for author in matches if author.id == wanted]
        or [author for author in matches if author.username.casefold() == handle]
        or [author for author in matches if author.name == wanted]
        or matches
    )
    different = list({author.id: author for author in best}.values())
    if len(different) > 1:
        raise BadSettings(f"--bot {wanted!r} fits {', '.join(map(_described, different[:_LISTED]))}: give the id")
    return different[0]


def _described(author: Author) -> str:
    details = [f"id {author.id}"] if author.name not in ("", author.id) else []
    details += [f"@{author.username}"] if author.username else []
    return plain(author.name or author.id, 40) + (f" ({plain(', '.join(details))})" if details else "")


class Participants:
    """Counts who writes until the bot turns up, to tell a user whose log never mentions it."""

    def __init__(self) -> None:
        self._bot_is_known = False
        self._messages: Counter[Author] = Counter()

    def see(self, folded: Folded, engine: Engine) -> None:
        if self._bot_is_known:
            return
        for decision in folded.decisions:
            if decision.addressed or decision.reason in _KNOWS_THE_BOT:
                bot = engine.settings_of(decision.source, decision.chat).bot
                if bot.id or bot.username or bot.names:
                    self._bot_is_known = True
                    return
        self._messages.update([event.author for event in folded.events if type(event) is Message])
        if len(self._messages) > 2 * _COUNTED:
            self._messages = Counter(dict(self._messages.most_common(_COUNTED)))

    def remark(self) -> str | None:
        if self._bot_is_known or not self._messages:
            return None
        busiest = [f"{_described(author)} ×{count:,}" for author, count in self._messages.most_common(_LISTED)]
        more = " and others" if len(self._messages) > _LISTED else ""
        return (
            f"this log mentions no known bot. Choose who plays it with --bot. Participants: {', '.join(busiest)}{more}"
        )
