"""Logs in which a person plays the bot, with what would have been right for some of their messages."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reticent.lab.training.addressing.seat import as_bot
from reticent.schemas.events import Author, Configuration, Event, Message, SettingsChange, Want
from training.addressing import corpora
from training.addressing.irc import read_logs

MessageKey = tuple[str, str]  # chat and id
_IRC_LOGS = 30


class Labelled(NamedTuple):
    events: list[Event]
    for_bot: dict[MessageKey, bool]


def telegram(data: Path, year: int = 2021) -> Labelled:
    """A year of the group, without the runs that are scored. The others' reply links are hidden, and are the labels."""
    months = corpora.unscored_months(data)
    messages = [replace(each, chat="group") for name in months if name.startswith(str(year)) for each in months[name]]
    player, authors = _busiest(messages), {message.id: message.author for message in messages}
    labels = {
        (each.chat, each.id): authors[each.reply_to] == player
        for each in messages
        if each.author != player and authors.get(each.reply_to, each.author) != each.author
    }
    hidden = [
        each if each.author == player else replace(each, reply_to=None, reply_to_author=None) for each in messages
    ]
    return Labelled([Configuration(speech="shadow"), *_seated(player, hidden)], labels)


def irc(data: Path, first: int = 0) -> Labelled:
    """Some of the training logs, each a chat of its own. The dev logs are kept for scoring."""
    events: list[Event] = [Configuration(speech="shadow")]
    labels = {}
    for log in list(read_logs(data / "irc/train"))[first : first + _IRC_LOGS]:
        annotated = [message for message in log.messages if message.id in log.parents]
        player, listeners = _busiest(annotated), log.listeners
        events += _seated(player, log.messages)
        for each in annotated:
            # Links miss the listener of someone who continues their own line, or who starts anew with a name.
            whom = listeners[each.id].keys() - {each.author.id}
            is_unknown = (listeners[each.id] and not whom) or player.name.lower() in each.text.lower()
            if each.author != player and (player.id in whom or not is_unknown):
                labels[each.chat, each.id] = player.id in whom
    return Labelled(events, labels)


def slang() -> tuple[Labelled, dict[MessageKey, Want]]:
    """No real log says where an emoji would do, so these replies to the bot are written."""
    events: list[Event] = [Configuration(settings={"bot.id": "bot"})]
    wanted: dict[MessageKey, Want] = {}
    for number, row in enumerate(Path(__file__).with_name("slang.txt").read_text(encoding="utf-8").splitlines()[1:]):
        chat, (want, text) = f"slang-{number}", row.split(" ", 1)
        events.append(Message(chat=chat, id="1", ts=0, author=Author("ada"), text=text, reply_to_author="bot"))
        wanted[chat, "1"] = "reaction" if want == "reaction" else "answer"
    return Labelled(events, {}), wanted


def _busiest(messages: list[Message]) -> Author:
    counts = Counter(each.author for each in messages if not each.author.name.startswith("Deleted Account"))
    return counts.most_common(1)[0][0]


def _seated(player: Author, messages: list[Message]) -> list[Event]:
    bot, first = as_bot(player), messages[0]
    identity = {"bot.id": bot.id, "bot.names": list(bot.names)}
    return [SettingsChange(source=first.source, chat=first.chat, ts=first.ts, set=identity), *messages]
