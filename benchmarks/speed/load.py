"""The events that every measurement folds: interleaved chats, in which one message in twenty calls the bot."""

import time
from collections import defaultdict
from functools import cache
from pathlib import Path

from reticent.processors.engine import Engine
from reticent.schemas.codec import encode
from reticent.schemas.events import Author, Configuration, Message
from reticent.schemas.outputs import Decision
from reticent.streams.settings.models import load_models

CHATS = 1000
FULL_TURNS = 300  # enough to fill a chat's window, and its list of the messages already decided
CONFIGURATION = Configuration(settings={"bot.id": "johnny", "bot.names": ["Johnny"]})
# In the future, so that the wall clock adds no tick that the peers would not see.
START = float(int(time.time()) + 86_400)


@cache
def texts():
    files = sorted(path for language in ("en", "ru") for path in Path("training/examples", language).glob("*.txt"))
    lines = [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    phrases = [phrase for line in lines if " | " in line for phrase in line.split(" | ") if "{" not in phrase]
    # Two or three neighbours make a message of about 50 characters, as in real chats.
    return [", ".join(phrases[start : start + 2 + start % 2]) for start in range(len(phrases))]


def messages(count, chats=CHATS, first_turn=0):
    """Each chat has a turn every ten seconds. No two texts are the same, so no cache can help."""
    lines = texts()
    for number in range(count):
        turn, chat = divmod(number + first_turn * chats, chats)
        call = "Johnny, " if (turn * 7 + chat) % 20 == 0 else ""
        person = (turn * turn + turn // 3 + chat) % 7
        yield Message(
            chat=f"c{chat}",
            id=str(turn),
            ts=START + 10 * turn,
            author=Author(f"u{person}", f"Person {person}"),
            text=f"{call}{lines[(chat * 197 + turn * 31) % len(lines)]} {number}",
        )


def new_engine(chats=None):
    engine = Engine(load_models(), chats=chats)
    engine.fold([CONFIGURATION])
    return engine


def fold_all(engine, events, batch=1000):
    return [output for start in range(0, len(events), batch) for output in engine.fold(events[start : start + batch])]


@cache
def full_states():
    engine = new_engine()
    fold_all(engine, list(messages(FULL_TURNS * 100, 100)))
    return engine.chats


@cache
def expected_decisions(count):
    decided = defaultdict(list)
    for output in fold_all(new_engine(), list(messages(count))):
        if isinstance(output, Decision):
            decided[output.key].append(encode(output))
    return decided
