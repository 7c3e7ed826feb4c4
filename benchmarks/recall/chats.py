"""Two long real chats, with details planted in them, and a bot to put questions to."""

import random
import tarfile
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from reticent.processors.engine import Engine
from reticent.schemas.events import Author, Configuration, Delete, Message
from reticent.schemas.outputs import Prompt
from reticent.streams.readers import LogFiles
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.retrieval.archive import Archive
from reticent.streams.settings.models import load_models

MESSAGES = 50_000
NOW, SPAN_SECONDS = 1_767_225_600.0, 25 * 86_400
PLANTED_IN = 0.8  # the older part of the chat
REGULAR = 50  # messages; only such a member is given a detail, so that a name alone does not find it
CONFIGURATION = Configuration(speech="reported", settings={"bot.id": "bot", "bot.names": ["Johnny", "Джонни"]})


class Case(NamedTuple):
    detail: str
    question: str

    @property
    def language(self) -> str:
        return "ru" if any("а" <= letter <= "я" for letter in self.detail) else "en"


def read_cases(name: str) -> list[Case]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [Case(*line.split(" | ")) for line in lines if not line.startswith("#")]


def read_chat(data: Path, language: str, *, other_part: bool = False) -> list[Message]:
    """As one chat of 25 days. The Russian group is too short to have an `other_part`."""
    with TemporaryDirectory() as unpacked:
        if language == "ru":
            with tarfile.open(data / "telegram_ru" / "months.tar.xz") as months:
                months.extractall(unpacked, filter="data")
            files = sorted(Path(unpacked).iterdir())
        else:
            files = sorted((data / "irc" / "train").glob("*.raw.txt"), reverse=not other_part)
        events = (event for file in files for batch in LogFiles([file]).batches() for event in batch.events)
        messages = list(islice((event for event in events if isinstance(event, Message)), MESSAGES))
    ids = {(message.chat, message.id): str(number) for number, message in enumerate(messages)}
    return [
        replace(
            message,
            source="",
            chat="c",
            id=str(number),
            reply_to=ids.get((message.chat, message.reply_to)) if language == "ru" else None,
            ts=NOW - SPAN_SECONDS * (1 - number / len(messages)),
        )
        for number, message in enumerate(messages)
    ]


def plant(messages: list[Message], cases: list[Case]) -> tuple[list[Message], list[str]]:
    """The chat with the details, each in place of a regular's message, and the questions with that member's name."""
    counts, planted, questions = Counter(message.author.id for message in messages), list(messages), []
    places = [n for n in range(int(len(messages) * PLANTED_IN)) if counts[messages[n].author.id] >= REGULAR]
    for case, place in zip(cases, random.Random(1).sample(places, len(cases)), strict=True):
        old = messages[place]
        planted[place] = Message(chat="c", id=old.id, ts=old.ts, author=old.author, text=case.detail)
        questions.append(case.question.format(who=old.author.name.partition(" ")[0]))
    return planted, questions


class Bot:
    """With the default settings. Each question is asked of the same chat, and then taken back."""

    def __init__(self, messages: list[Message]) -> None:
        self._engine, self._asked = Engine(load_models()), 0
        self._engine.fold([CONFIGURATION, *messages[-100:]])
        self._state = self._engine.chats["c"]
        self._archive = Archive(self._engine.models.addressing)
        self._archive.add(enumerate([CONFIGURATION, *messages]))
        self.gatherer = Gatherer(self._archive)

    def prompt_for(self, question: str) -> Prompt:
        """As the fold writes it."""
        taken_back, self._asked = Delete(chat="c", id=f"q{self._asked}", ts=NOW), self._asked + 1
        asker = Author("newcomer", "Newcomer")
        message = Message(chat="c", id=f"q{self._asked}", ts=NOW, author=asker, text=f"Johnny, {question}")
        self._archive.add(enumerate([taken_back, message]))
        self._engine.chats["c"] = self._state
        [prompt] = [output for output in self._engine.fold([message]) if isinstance(output, Prompt)]
        return prompt
