"""The real chats to learn from, each with the participants who play the bot in it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from reticent.lab.training.addressing.seat import Listeners
from reticent.schemas.events import Author, Message
from reticent.streams.readers import LogFiles
from training.addressing import variants
from training.addressing.irc import Log, read_logs
from training.addressing.weak_labels import listeners

PLAYER_MESSAGES = 10  # whoever has so many annotated messages in an IRC log plays the bot
RUN_MESSAGES, RUN_PLAYER_MESSAGES = 100, 5  # the same for a run of Telegram messages

_LEAD_IN = 40
_SMALL_COPIES = 2
_HAN_GAP = re.compile(r"(?<![a-zA-Z\d]) | (?![a-zA-Z\d])")


class Chat(NamedTuple):
    source: str
    origin: str  # the log that it was made from, which decides its fold
    messages: list[Message]
    listeners: Listeners
    players: list[Author]
    linked: frozenset[str] = frozenset()  # the messages whose label is a reply link, which is hidden to judge them


def irc_chats(data: Path, random: Random) -> Iterator[Chat]:
    """The logs as they are, and as the smaller and slower chats that `variants` makes of them."""
    for log in read_logs(data / "irc/train"):
        first = next(place for place, message in enumerate(log.messages) if message.id in log.parents)
        log = log._replace(messages=log.messages[max(first - _LEAD_IN, 0) :])
        origin = log.messages[0].chat
        yield Chat("irc", origin, log.messages, log.listeners, log.players(PLAYER_MESSAGES))
        for _ in range(_SMALL_COPIES):
            channel = variants.quiet(log, random)
            channel = variants.with_regulars(channel, random) if random.random() < 0.3 else channel
            channel = random.choice((variants.leisurely, variants.leisurely, variants.slowed))(channel, random)
            yield Chat("small irc", origin, channel.messages, channel.listeners, channel.players(8))
        group = variants.with_regulars(variants.slowed(variants.quiet(log, random), random), random)
        group = variants.with_seconds(variants.with_afterthoughts(group), random)
        for player in group.players(4):
            seen = variants.with_buttons(group, player, random)
            yield Chat("irc with buttons", origin, seen.messages, seen.listeners, [player])


def read_months(data: Path) -> dict[str, list[Message]]:
    months = {}
    for folder in sorted((data / "telegram_ru").glob("20??-??")):
        events = (event for batch in LogFiles([folder]).batches() for event in batch.events)
        months[folder.name] = [event for event in events if isinstance(event, Message)]
    return months


def read_runs(data: Path) -> dict[str, dict[str, str]]:
    """For each month, the label of each message of its run: `room`, `linked`, `unsure` or the ids that it answers."""
    runs: dict[str, dict[str, str]] = {}
    for row in (data / "telegram_ru/unlinked.tsv").read_text(encoding="utf-8").splitlines():
        month, message, label = row.split("\t")
        runs.setdefault(month, {})[message] = label
    return runs


def unscored_months(data: Path) -> dict[str, list[Message]]:
    """The months without their labelled runs, which are kept for scoring."""
    runs = read_runs(data)
    return {
        month: [message for message in messages if message.id not in runs.get(month, ())]
        for month, messages in read_months(data).items()
    }


def telegram_chats(data: Path, random: Random) -> Iterator[Chat]:
    for month, messages in unscored_months(data).items():
        known = listeners(messages)
        for start in range(0, len(messages), RUN_MESSAGES):
            run, shown = (
                messages[start : start + RUN_MESSAGES],
                messages[max(start - _LEAD_IN, 0) : start + RUN_MESSAGES],
            )
            labelled = {message.id: known[message.id] for message in run if message.id in known}
            linked = frozenset(message.id for message in run if message.reply_to)
            for player in run_players(run):
                yield Chat("telegram", month, _as_seen(shown, known, player, random), labelled, [player], linked)


def run_players(run: list[Message]) -> list[Author]:
    counts = Counter(message.author for message in run if not message.author.name.startswith("Deleted Account"))
    return [author for author, count in counts.items() if count >= RUN_PLAYER_MESSAGES]


def _as_seen(messages: list[Message], known: Listeners, player: Author, random: Random) -> list[Message]:
    """The player's lines link to whom they are for, as a bot's do. Groups differ in how often the others use links."""
    hidden = random.choice((0, 0, 0.3, 0.7))
    latest: dict[str, str] = {}
    seen = []
    for message in messages:
        if message.author != player:
            message = replace(message, reply_to=None, reply_to_author=None) if random.random() < hidden else message
        elif not message.reply_to and (people := known.get(message.id)):
            (person,) = random.choices(list(people), list(people.values()))
            message = replace(message, reply_to=latest.get(person, "earlier"), reply_to_author=person)
        latest[message.author.id] = message.id
        seen.append(message)
    return seen


def diaasq_logs(data: Path, random: Random) -> Iterator[Log]:
    """Reply trees from Weibo. They have no times, so their branches are interleaved at a made-up pace."""
    for number, dialogue in enumerate(json.loads((data / "diaasq/zh/train.json").read_text(encoding="utf-8"))):
        messages: list[Message] = []
        parents: dict[str, list[Message]] = {}
        for text, parent, speaker in zip(dialogue["sentences"], dialogue["replies"], dialogue["speakers"], strict=True):
            answered = messages[parent : parent + 1] if parent >= 0 else []
            ts = (answered[0].ts if answered else 0) + random.lognormvariate(4.3, 1)
            author, text = Author(f"u{speaker}", f"u{speaker}"), _HAN_GAP.sub("", text)
            messages.append(Message(chat=f"diaasq-{number}", id=str(len(messages)), ts=ts, author=author, text=text))
            parents[messages[-1].id] = answered
        yield Log(sorted(messages, key=lambda message: message.ts), parents)


def diaasq_chats(data: Path, random: Random) -> Iterator[Chat]:
    for log in diaasq_logs(data, random):
        for player in log.players(2):
            seen = _as_seen(log.messages, log.listeners, player, random)
            yield Chat("diaasq", log.messages[0].chat, seen, log.listeners, [player])
