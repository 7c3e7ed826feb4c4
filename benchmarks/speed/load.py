"""The events that every measurement folds: interleaved chats, in which one message in twenty calls the bot."""

import os
import time
from collections import defaultdict
from functools import cache
from itertools import islice
from pathlib import Path

from reticent.processors.engine import Engine
from reticent.schemas.codec import encode
from reticent.schemas.events import Author, Configuration, Message, Outcome
from reticent.schemas.outputs import Decision, Prompt, Response
from reticent.streams.readers.files import read_events
from reticent.streams.settings.models import load_models

TEXT_VARIABLE = "BENCHMARK_TEXT"  # the logs that `--text` names, for this process and those that it starts
CHATS = 1000
FULL_TURNS = 300  # enough to fill a chat's window, and its list of the messages already decided
CONFIGURATION = Configuration(speech="reported", settings={"bot.id": "johnny", "bot.names": ["Johnny"]})
# In the future, so that the wall clock adds no tick that the peers would not see.
START = float(int(time.time()) + 86_400)
TOPIC_OF = {Decision: "decisions", Prompt: "prompts", Response: "responses"}


@cache
def lines():
    """Who said what, in order. The logs take turns in stretches, so that each has an equal part of the chats."""
    logs = [_said_in(Path(name)) for name in os.environ.get(TEXT_VARIABLE, "").split(os.pathsep) if name]
    logs = logs or [_examples("en"), _examples("ru")]
    return [line for start in range(0, min(map(len, logs)), 500) for log in logs for line in log[start : start + 500]]


def _said_in(path):
    files = [path] if path.is_file() else sorted(path.glob("*.raw.txt")) or [path]
    events = islice(read_events(*files), 60_000)
    return [(event.author, event.text) for event in events if type(event) is Message and event.text]


def _examples(language):
    """Two or three phrases of the model-written training examples make a message of about 50 characters."""
    files = sorted(Path("training/examples", language).glob("*.txt"))
    rows = [row for path in files for row in path.read_text(encoding="utf-8").splitlines()]
    phrases = [phrase for row in rows if " | " in row for phrase in row.split(" | ") if "{" not in phrase]
    people = [Author(f"u{number}", f"Person {number}") for number in range(7)]
    return [(people[(n * n + n // 3) % 7], ", ".join(phrases[n : n + 2 + n % 2])) for n in range(len(phrases))]


def messages(count, chats=CHATS, first_turn=0):
    """Each chat follows its own stretch of the logs, with a turn every ten seconds."""
    said = lines()
    for number in range(count):
        turn, chat = divmod(number + first_turn * chats, chats)
        author, text = said[(chat * 101 + turn) % len(said)]
        call = "Johnny, " if (turn * 7 + chat) % 20 == 0 else ""
        yield Message(chat=f"c{chat}", id=str(turn), ts=START + 10 * turn, author=author, text=call + text)


def new_engine(chats=None):
    engine = Engine(load_models(), chats=chats)
    engine.fold([CONFIGURATION])
    return engine


def fold_all(engine, events, batch=1000):
    return [output for start in range(0, len(events), batch) for output in engine.fold(events[start : start + batch])]


def play(engine, count, chats, first_turn=0):
    """A live run's events and outputs: each prompt gets its outcome before the chat's next turn."""
    events, outputs, coming, said = [], [], messages(count, chats, first_turn), lines()
    while turn := list(islice(coming, chats)):
        decided = fold_all(engine, turn)
        outcomes = [
            Outcome(
                chat=prompt.chat,
                ts=turn[0].ts + 3,
                id=prompt.id,
                message=prompt.message,
                status="delivered",
                sent=(f"r{prompt.message}",),
                text=said[(len(events) + 31 * number) % len(said)][1],
            )
            for number, prompt in enumerate(decided)
            if type(prompt) is Prompt
        ]
        events += turn + outcomes
        outputs += decided + engine.fold(outcomes)
    return events, outputs


@cache
def live_run(count):
    """The events of so many messages, and the records that they must give, by topic and chat."""
    events, outputs = play(new_engine(), count, CHATS)
    expected = defaultdict(list)
    for output in outputs:
        expected[TOPIC_OF[type(output)], output.key].append(encode(output))
    return events, expected


@cache
def full_states():
    engine = new_engine()
    play(engine, FULL_TURNS * 100, 100)
    return engine.chats
