"""Other kinds of chat made from the one busy channel, so that the model does not learn that every room is like it."""

import re
from random import Random

from msgspec.structs import replace

from reticent.schemas.events import Author, Message
from training.addressing.irc import Log


def with_afterthoughts(log: Log) -> Log:
    """Someone who adds to their own line, after a person has answered that line, speaks to that person too.

    So does someone who adds to their own answer ("ok", then "and how do I undo that?"). The annotation links such
    messages only to their author's earlier one.
    """
    answers: dict[str, Message] = {}
    parents = dict(log.parents)
    for message in log.messages:
        for parent in log.parents.get(message.id, ()):
            if parent.author != message.author:
                answers[parent.id] = message
            elif parent.id in answers:
                parents[message.id] = [*parents[message.id], answers[parent.id]]
            else:
                others = [each for each in parents.get(parent.id, ()) if each.author != message.author]
                parents[message.id] = [*parents[message.id], *others]
    return Log(log.messages, parents)


def quiet(log: Log, random: Random) -> Log:
    """A small group: only some of the conversations, and fewer names, since a quick answer there needs none."""
    share, careless = random.choice((0.05, 0.1, 0.2, 0.35, 0.5)), random.uniform(0.2, 0.8)
    stays: dict[str, bool] = {}
    kept: list[Message] = []
    for message in log.messages:
        if (parents := log.parents.get(message.id)) is None:
            continue
        stays[message.id] = stays.get(parents[0].id, False) if parents else random.random() < share
        if parents and parents[0].id not in log.parents:  # its conversation began before the annotation did
            stays[message.id] = stays.setdefault(parents[0].id, random.random() < share)
        if stays[message.id]:
            obvious = parents and any(earlier.id == parents[0].id for earlier in kept[-2:])
            kept.append(_unnamed(message, parents[0].author) if obvious and random.random() < careless else message)
    return Log(kept, {message.id: log.parents[message.id] for message in kept})


def with_regulars(log: Log, random: Random) -> Log:
    """A group whose members stay, so that someone who has had their answer goes on to talk of other things.

    On a help channel each subject brings a new person. Here the latest to have left often takes the newcomer's part.
    """
    last_words = {message.author: message.id for message in log.messages}
    cast: dict[Author, Author] = {}
    idle: list[Author] = []
    recast: dict[str, Message] = {}
    for message in log.messages:
        if message.author not in cast:
            cast[message.author] = idle.pop() if idle and random.random() < 0.5 else message.author
        text = message.text
        for parent in log.parents[message.id]:
            if parent.author in cast:
                text = re.sub(re.escape(parent.author.name), "\0", text, count=1, flags=re.IGNORECASE)
                text = text.replace("\0", cast[parent.author].name)
        recast[message.id] = replace(message, author=cast[message.author], text=text)
        if last_words[message.author] == message.id:
            idle.append(cast[message.author])
    parents = {child: [recast.get(parent.id, parent) for parent in found] for child, found in log.parents.items()}
    return Log(list(recast.values()), parents)


def slowed(log: Log, random: Random) -> Log:
    """The same talk in a chat that often lies still: minutes pass before a new subject comes up."""
    position = {message.id: number for number, message in enumerate(log.messages)}
    # No pause may fall between a message and its answer.
    bridged = {
        number
        for child, parents in log.parents.items()
        for parent in parents
        for number in range(position.get(parent.id, position[child]) + 1, position[child] + 1)
    }
    delay, messages = 0, []
    for number, message in enumerate(log.messages):
        if number not in bridged and random.random() < 0.5:
            delay += 60 * random.randint(1, 15)
        messages.append(replace(message, ts=message.ts + delay))
    return Log(messages, log.parents)


def leisurely(log: Log, random: Random) -> Log:
    """The same talk among people who take longer over every line."""
    start, stretch = log.messages[0].ts if log.messages else 0, random.choice((1, 1, 2, 3, 6))
    # The clock counts whole minutes, so lines of one minute are spread over the time that it has become.
    offsets = sorted((message.ts - start) * stretch + 60 * random.randrange(stretch) for message in log.messages)
    messages = [replace(message, ts=start + offset) for message, offset in zip(log.messages, offsets, strict=True)]
    return Log(messages, log.parents)


def with_seconds(log: Log, random: Random) -> Log:
    """The same talk under a clock that shows more than the minute."""
    times = sorted(message.ts + random.uniform(0, 60) for message in log.messages)
    return Log([replace(message, ts=ts) for message, ts in zip(log.messages, times, strict=True)], log.parents)


def with_buttons(log: Log, player: Author, random: Random) -> Log:
    """A messenger with a real bot in it. People reply with the button where they would have typed a name.

    The bot always does, and its words are often not known yet.
    """
    wordless = random.random() < 0.5
    messages, unlinked = [], dict(log.parents)
    for message in log.messages:
        parent = next((p for p in log.parents.get(message.id, ()) if p.author != message.author), None)
        if parent:
            plain = _unnamed(message, parent.author)
            if message.author == player or plain.text != message.text:
                message = replace(plain, reply_to=parent.id, reply_to_author=parent.author.id)
                del unlinked[message.id]
        messages.append(replace(message, text="") if wordless and message.author == player and parent else message)
    return Log(messages, unlinked)


def _unnamed(message: Message, addressee: Author) -> Message:
    called = re.match(rf"{re.escape(addressee.name)}\s*[,: ]\s*(?=\S)", message.text, re.IGNORECASE)
    return replace(message, text=message.text[called.end() :]) if called else message
