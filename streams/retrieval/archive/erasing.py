"""Takes erased messages out of a chat's archive, with their quotes, opinions, and the replies that may repeat them."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from reticent.processors.erasure import distinctive_words, words_in
from reticent.streams.retrieval.archive import opinions
from reticent.streams.retrieval.archive.posts import BY_THE_BOT, Row, author_term
from reticent.streams.retrieval.archive.tables import Chat
from reticent.streams.retrieval.search import words_of


def erase(chat: Chat, ids: Iterable[str], ts: float) -> None:
    """The ids are remembered, so that a late copy or edit is refused."""
    pending = set(ids)
    while pending:
        rows = list({row.place: row for id in pending if (row := chat.find(id))}.values())
        pending |= {id for row in rows for id in (row.post.line.id, *row.post.other_ids)}
        replies = [reply for id in pending for reply in chat.replies_to(id)]
        derived = [reply for reply in replies if reply.post.line.own] + list(_repeating(chat, rows))
        _drop_quotes(chat, replies)
        chat.note_erased(pending, ts)
        chat.remove(rows)
        opinions.drop(chat, pending)
        pending = {row.post.line.id for row in derived} - pending


def forget(chat: Chat, user: str, ts: float) -> None:
    """All that the person has written so far, and the bot's replies to them."""
    chat.note_forgotten(user, ts)
    erase(chat, [row.post.line.id for row in chat.at(chat.containing([author_term(user)]))], ts)
    _drop_quotes(chat, [row for row in chat.quoting() if row.post.quoted and row.post.quoted.author in (user, "")])


def _drop_quotes(chat: Chat, rows: Iterable[Row]) -> None:
    for place, post in rows:
        if post.quoted:
            chat.rewrite(place, replace(post, quoted=None))


def _repeating(chat: Chat, erased: Sequence[Row]) -> Iterator[Row]:
    """A word does not count if the bot had used it before, or if it is in the message that a reply answers."""
    people = sorted((row for row in erased if not row.post.line.own), reverse=True, key=lambda row: row.place)
    first_places = {word: row.place for row in people for word in distinctive_words(row.post.words)}
    for word, first_place in first_places.items():
        using = chat.at(chat.containing([BY_THE_BOT, *words_of(word)]))
        using = [row for row in using if word in words_in(row.post.words)]
        if using and using[0].place > first_place:
            for reply in using:
                asked = chat.find(reply.post.line.reply_to)
                if not asked or word not in words_in(asked.post.words):
                    yield reply
