"""Whom each message of a recorded chat is for, by its reply link or, failing that, by what came just before it.

Links alone would mislead, since people press Reply mostly when their answer is late or could be misread. The guesses
for the other messages are weak labels: right about nine times in ten where they give a high probability.
"""

from collections.abc import Sequence

from reticent.processors.routing.words import OPENERS, ROOM, is_question, words
from reticent.schemas.events import Message

_CONTINUES_SECONDS, _CROSSES_SECONDS = 300, 120
_ANSWERS_SECONDS, _LATE_SECONDS = 1800, 4 * 3600
_LOOK_BACK = 8


def listeners(chat: Sequence[Message]) -> dict[str, dict[str, float]]:
    """Each message must have `reply_to_author` where its parent is known. A message that cannot be told is left out."""
    found: dict[str, dict[str, float]] = {}
    for place, message in enumerate(chat):
        if message.reply_to_author not in (None, message.author.id):
            found[message.id] = {message.reply_to_author or "": 1.0}
        elif not (message.reply_to or message.forwarded or "@" in message.text):
            guess = _guess(message, chat[max(place - _LOOK_BACK, 0) : place], found)
            if guess is not None:
                found[message.id] = guess
    return found


def hails_the_room(text: str) -> bool:
    opening = words(text)[:4]
    return bool(opening) and (OPENERS.get(opening[0]) == "greeting" or not ROOM.isdisjoint(opening))


def _guess(message: Message, before: Sequence[Message], known: dict[str, dict[str, float]]) -> dict[str, float] | None:
    if not before or hails_the_room(message.text):
        return {}
    author, last = message.author.id, before[-1]
    pause = message.ts - last.ts
    if last.author.id == author:  # it goes on with whomever that line was for
        return known.get(last.id) if pause <= _CONTINUES_SECONDS else None if pause <= _ANSWERS_SECONDS else {}
    last_was_for = known.get(last.id)
    if pause > _LATE_SECONDS:
        return {last.author.id: 0.4 if last_was_for and author in last_was_for else 0.05}
    if last_was_for is None:
        return None
    if last_was_for.get(author, 0) > 0.5:
        return {last.author.id: 0.95}
    own = next((each for each in reversed(before) if each.author.id == author), None)
    if own and message.ts - own.ts <= _CROSSES_SECONDS:  # the two lines were typed at the same time
        return known.get(own.id)
    asks_anew = pause > _CONTINUES_SECONDS and is_question(message.text)
    if not last_was_for:
        return {last.author.id: 0.4 if asks_anew else 0.9}
    share = 0.2 if asks_anew or pause > _ANSWERS_SECONDS else 1.0  # of those that join in at all
    return {person: 0.25 * share * chance for person, chance in last_was_for.items()} | {last.author.id: 0.6 * share}
