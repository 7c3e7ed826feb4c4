"""Texts with their kinds, from the written exchanges and from the links of the real chats."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

from reticent.processors.languages import LANGUAGES
from reticent.processors.routing.kinds import NAME_SLOT
from reticent.schemas.events import Message
from training.addressing import casual, corpora
from training.addressing.irc import Log, read_logs
from training.addressing.weak_labels import listeners
from training.exchanges import FOR_THE_BOT, Said, Situation

MANNERS = {"thanks": 1.5, "quiet": 3, "jab": 4, "nudge": 2}  # how much a line of each counts, since they are rare

_COMMA_BY_NAME = re.compile(r"[,，](?= ?\{bot\})|(?<=\{bot\})[,:，]")
_PERSON = re.compile(r"\{[A-E]\}")
_NO_MANNERS = dict.fromkeys(MANNERS, False)
_LOOSE_WEIGHT = 4  # the loose lines are the commonest wordings, which the situations avoid
_REAL_SHARE = 0.4  # of the real chats' lines, which are far more than the written ones


class Sample(NamedTuple):
    text: str
    kinds: dict[str, bool]  # a kind that is left out is not known
    origin: str  # the situation or the log
    weight: float = 1.0
    is_written: bool = False


def written(situations: Sequence[Situation], random: Random) -> Iterator[Sample]:
    requests = defaultdict(list)
    for situation in situations:
        asked = [*situation.context[:1], *(said for said in situation.alternatives if said.label == "bot")]
        requests[situation.language] += [
            casual.NAMED.sub(" ", said.text).strip() for said in asked if len(said.text) > 8
        ]
    for situation in situations:
        mixed = _with_requests(situation, requests[situation.language], random)
        for text, kinds, weight in (*_of_situation(situation, random), *mixed):
            names = casual.cast(situation.language, random) | {"bot": NAME_SLOT}
            text = casual.filled(text.replace("@{bot}", "{bot}"), names)
            yield Sample(
                text, kinds, situation.id, weight if situation.context else _LOOSE_WEIGHT * weight, is_written=True
            )


def of_manners(situations: Sequence[Situation], random: Random) -> Iterator[Sample]:
    """Lines said to the bot, or to a friend in a reply to it. Many would read otherwise without that mark."""
    requests = defaultdict(list)
    for situation in situations:
        requests[situation.language] += [said.text for said in situation.alternatives if said.label == "bot"]
    for situation in situations:
        mixed = [
            each for each in _with_requests(situation, requests[situation.language], random) if random.random() < 0.2
        ]
        plain = (each for said in situation.alternatives for each in _of_manner(said, random))
        for text, kinds, weight in (*plain, *mixed):
            names = casual.cast(situation.language, random) | {"bot": NAME_SLOT}
            yield Sample(casual.filled(text, names), kinds, situation.id, weight, is_written=True)


def _of_manner(said: Said, random: Random) -> Iterator[tuple[str, dict[str, bool], float]]:
    label, text, names_person = said.label, said.text, bool(_PERSON.search(said.text))
    kinds = {"to_person": label == "person", "names_person": names_person}
    if label != "bot" or names_person:  # each copy gets another name
        yield from [(text, kinds | {"for_bot": label != "person"}, 1)] * (2 if names_person else 1)
    if label in MANNERS:
        yield text, {"remark": False, "to_room": False, "about_bot": False, "foreign": False}, 0.5
    if label in FOR_THE_BOT:
        manners = {kind: label == kind for kind in MANNERS}
        yield text, manners, 2
        yield casual.with_name(text, "{bot}", random), manners, 1


def _of_situation(situation: Situation, random: Random) -> Iterator[tuple[str, dict[str, bool], float]]:
    context, language = situation.context, situation.language
    for place, said in enumerate(context):
        if said.who != "BOT" and any(each.who == "BOT" and each.to == said.who for each in context[place + 1 :][:1]):
            is_first = not any(each.who == "BOT" for each in context[:place])
            yield casual.NAMED.sub(" ", said.text).strip(), {"new_request": is_first}, 1
            yield said.text, _NO_MANNERS, 1
            yield from _of_name(said._replace(label="bot"), language, random)
    asked = bool(context) and context[-1].who == "BOT" and context[-1].text.endswith(("?", "？"))
    for said in situation.alternatives:
        label, text, is_for_bot = said.label, said.text, said.label in FOR_THE_BOT
        asks = "?" in text or "？" in text
        kinds = {"for_bot": is_for_bot, "to_person": label == "person", "to_room": label == "room"}
        kinds |= {"remark": label == "remark", "about_bot": label == "about"}
        kinds |= {"names_person": bool(_PERSON.search(text))}
        kinds |= {"answer": label == "bot" and asked and not asks}
        kinds |= {"new_request": label == "room"} if label in ("bot", "room") and "{bot}" not in text else {}
        yield text, kinds | {"foreign": False}, 1
        if language != "zh" and random.random() < 0.25:
            foreign = casual.in_foreign_words(text, random.choice(casual.FOREIGN), random)
            yield foreign, _NO_MANNERS | {"foreign": True, "names_person": kinds["names_person"]}, 0.5
        if label in ("person", "bot", "thanks") and "{" not in text and random.random() < 0.3:
            yield casual.with_name(text, "{E}", random), {"names_person": True, "to_person": True}, 0.7
        yield _unmarked(text), {"question": asks}, 1
        manners = {kind: label == kind for kind in MANNERS}
        yield text, manners, MANNERS.get(label, 1) if is_for_bot else 0.2
        if is_for_bot:  # the name says nothing of the manner
            yield (
                casual.NAMED.sub(" ", text).strip() if "{bot}" in text else casual.with_name(text, "{bot}", random),
                manners,
                MANNERS.get(label, 1),
            )
        yield from _of_name(said, language, random)


def _with_requests(
    situation: Situation, requests: list[str], random: Random
) -> Iterator[tuple[str, dict[str, bool], float]]:
    """An insult or thanks that comes with a request is a request."""
    for said in situation.alternatives:
        for _ in range({"jab": 6, "quiet": 2, "thanks": 2, "nudge": 1}.get(said.label, 0)):
            parts = [said.text.rstrip(".!。！"), random.choice(requests)]
            text = random.choice((", ", " ", ". ")).join(parts if random.random() < 0.75 else reversed(parts))
            yield random.choice(("", "{bot}, ")) * ("{bot}" not in text) + text, _NO_MANNERS, 1


def _of_name(said: Said, language: str, random: Random) -> Iterator[tuple[str, dict[str, bool], float]]:
    """The bot's name as a call or not, without the comma that would give it away."""
    bot_word = "|".join(LANGUAGES[language].grammar.bot_words.split())
    edge = "" if language == "zh" else r"\b"
    text = said.text if "{bot}" in said.text else re.sub(f"{edge}(?:{bot_word}){edge}", "{bot}", said.text)
    is_call = said.label in FOR_THE_BOT
    if "{bot}" in text and said.label != "command":
        for spelling in {text, _COMMA_BY_NAME.sub("", text)}:
            yield spelling, {"calls": is_call}, 1
        if not is_call and random.random() < 0.2:
            surname = random.choice(casual.NAMES[language]["surnames"])
            yield text.replace("{bot}", "{bot}" + (" " if edge else "") + surname), {"calls": False}, 1
    elif is_call and random.random() < 0.2:
        yield _COMMA_BY_NAME.sub("", casual.with_name(text, "{bot}", random)), {"calls": True}, 0.5


def _unmarked(text: str) -> str:
    return re.sub("[?？¿]", "", text)


def real(data: Path, random: Random) -> Iterator[Sample]:
    for log in (*read_logs(data / "irc/train"), *corpora.diaasq_logs(data, random)):
        yield from _of_log(log, random)
    for month, messages in corpora.unscored_months(data).items():
        yield from _of_month(month, messages, random)
    requests = json.loads((data / "clinc150/data_full.json").read_text(encoding="utf-8"))["train"]
    for text, intent in random.sample(requests, 3000):
        if intent not in ("thank_you", "goodbye", "greeting", "cancel", "yes", "no", "maybe"):
            yield Sample(text, _NO_MANNERS, intent, 0.3)


def _of_log(log: Log, random: Random) -> Iterator[Sample]:
    askers: dict[str, str] = {}  # of the conversation that each message is part of
    answered = {
        parent.id
        for message in log.messages
        for parent in log.parents.get(message.id, ())
        if parent.author != message.author
    }
    nicks = {message.author.name.lower() for message in log.messages if len(message.author.name) > 3}
    for message in log.messages:
        if (parents := log.parents.get(message.id)) is None:
            continue
        askers[message.id] = askers.get(parents[0].id, "") if parents else message.author.id
        opening = message.text.partition(" ")[0].rstrip(",:").lower()
        # Most lines open with a nick, and those tell least about the lines that the model judges.
        if random.random() < (_REAL_SHARE / 2 if opening in nicks else _REAL_SHARE * 1.5):
            kinds = {"opens": not parents, "continues": any(parent.author == message.author for parent in parents)}
            kinds |= {"by_asker": askers[message.id] == message.author.id} if askers[message.id] else {}
            yield from _of_line(message, kinds | {"gets_reply": message.id in answered}, message.chat, random)


def _of_month(month: str, messages: list[Message], random: Random) -> Iterator[Sample]:
    known, answered = listeners(messages), {message.reply_to for message in messages}
    for before, message in pairwise(messages):
        if message.id in known and message.text and random.random() < _REAL_SHARE:
            continues = not message.reply_to and before.author == message.author
            kinds = {"opens": not continues and sum(known[message.id].values()) < 0.3, "continues": continues}
            yield from _of_line(message, kinds | {"gets_reply": message.id in answered}, month, random)


def _of_line(message: Message, kinds: dict[str, bool], origin: str, random: Random) -> Iterator[Sample]:
    yield Sample(message.text, kinds, origin)
    if random.random() < 0.2:
        yield Sample(_unmarked(message.text), {"question": "?" in message.text, "foreign": False}, origin, 0.5)
        if "?" in message.text and len(message.text) > 25:
            yield Sample(message.text, _NO_MANNERS, origin, 0.5)
