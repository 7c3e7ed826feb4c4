"""Stages the written exchanges: each many times, with other names, times and bystanders, and as each driver sees it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random

import wordfreq

from reticent.lab.training.addressing.seat import Case, Seat
from reticent.processors.routing import AddressingModel
from reticent.schemas.events import Author, Message
from reticent.schemas.settings import Bot
from training.exchanges import FOR_THE_BOT, Said, Situation

NAMES = {
    language: {kind: listed.split() for kind, listed in lists.items()}
    for language, lists in tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8")).items()
}
# How the fold learns of the bot's answers: with words and a link, not at all (a replay assumes them), as a recorded
# line that lacks the link, or both of the last two.
LINKED, ASSUMED, UNLINKED, BOTH = "linked", "assumed", "unlinked", "both"
FOREIGN = ("fr", "fr", "it", "it", "nl", "pl", "tr", "id", "sv", "cs", "ro", "vi", "ar", "ko", "ja", "hi", "el", "he")

NAMED = re.compile(r"[,，]? ?@?\{bot\}[,:，]? ?")  # the bot's name, with what sets it off

_SLOT = re.compile(r"\{(bot|[A-E])\}")
_WORD = re.compile(r"(\{\w+\})|[^\W\d]+")
_PROMPT_SECONDS = 60
_ANYONES = ("room", "remark", "about")  # these are not for the bot, whoever writes them and whenever


def filled(text: str, names: dict[str, str]) -> str:
    return _SLOT.sub(lambda slot: names[slot[1]], text)


def retyped(text: str, random: Random) -> str:
    """As another person would type it."""
    habit = random.random()
    if habit < 0.2:
        return text.lower()
    if habit < 0.45:
        return text[:1].upper() + text[1:]
    return (text.rstrip("?？.。") or text) if habit < 0.55 else text


def with_name(text: str, name: str, random: Random) -> str:
    if random.random() < 0.65:
        return name + random.choice((", ", " ")) + text
    words = text.rstrip("?!.？！。")
    return words + random.choice((", ", " ")) + name + text[len(words) :]


@cache
def _foreign_words(language: str) -> list[str]:
    return wordfreq.top_n_list(language, 3000, "small")


def in_foreign_words(text: str, language: str, random: Random) -> str:
    """A text of the same shape, whose words are everyday ones of a language that the model does not know."""
    listed = _foreign_words(language)
    return _WORD.sub(lambda word: word[1] or listed[int(len(listed) ** random.random()) - 1], text)


def cast(language: str, random: Random) -> dict[str, str]:
    names = NAMES[language]
    people = NAMES[random.choice(list(NAMES))]["people"] if random.random() < 0.1 else names["people"]
    return dict(zip("ABCDEF", random.sample(people, 6), strict=True)) | {"bot": random.choice(names["bots"])}


class Stage:
    """One performance of a situation."""

    def __init__(
        self, situation: Situation, model: AddressingModel, random: Random, answers: str = LINKED, foreign: str = ""
    ) -> None:
        self._situation, self._random, self._answers = situation, random, answers
        self._foreign = foreign
        self._names = cast(situation.language, random)
        self._seat = Seat(Bot(id="BOT", names=(self._names["bot"],)), model)
        self._latest: dict[str, str] = {}
        self._count, self._now = 0, 1e9

    def play(self, context: Sequence[Said], pace: float = 1.0) -> None:
        elapsed = 0
        for said in context:
            self._now += max(said.seconds - elapsed, 1) * (1 if said.who == "BOT" else pace)
            elapsed = said.seconds
            if said.who != "BOT" or not said.to or self._answers == LINKED:
                self._hear(said)
                continue
            if self._answers != UNLINKED:
                self._hear(said._replace(text=""), is_assumed=True)
            if self._answers != ASSUMED:
                self._hear(said._replace(to=""))

    def wait(self, seconds: float) -> None:
        self._now += seconds

    def interject(self, said: Said, who: str) -> None:
        self.play([said._replace(seconds=self._random.randint(3, 25), who=who, to="")])

    def case(self, said: Said, pace: float = 1.0) -> Case:
        return self._seat.case(self._message(said, self._now + max(said.seconds * pace, 1)))

    def _hear(self, said: Said, *, is_assumed: bool = False) -> None:
        message = self._message(said, self._now)
        self._latest[said.who], self._count = message.id, self._count + 1
        self._seat.hear(message, is_assumed=is_assumed)

    def _message(self, said: Said, ts: float) -> Message:
        text = filled(
            in_foreign_words(said.text, self._foreign, self._random) if self._foreign else said.text, self._names
        )
        mentioned = tuple(re.findall(r"@\{([A-E])\}", said.text)) if self._count % 2 else ()
        return Message(
            chat=self._situation.id,
            id=str(self._count),
            ts=ts,
            author=Author(said.who, self._names.get(said.who, "Helper"), is_bot=said.who == "OTHERBOT"),
            text=text if said.who == "BOT" else retyped(text, self._random),
            reply_to=self._latest.get(said.to, "earlier") if said.to else None,
            reply_to_author=said.to or None,
            mentions=mentioned,
        )


class Pool:
    """Lines of one language that can be borrowed for any situation."""

    def __init__(
        self, situations: Sequence[Situation], loose: Sequence[Situation], manners: Sequence[Situation], random: Random
    ) -> None:
        self._manners = [said for each in manners for said in each.alternatives]
        self.situations, self._random, self._of = situations, random, cache(self._listed)
        self._written, self._loose = (
            [said for each in group for said in each.alternatives if "{bot}" not in said.text and not said.to]
            for group in (situations, loose)
        )

    def line(self, *labels: str) -> Said:
        """Only the loose lines are for the bot whatever it has said."""
        is_loose = labels[0] in FOR_THE_BOT or self._random.random() < 0.5
        return self._random.choice(self._of(is_loose, labels) or self._of(not is_loose, labels))

    def reply(self, *labels: str) -> Said:
        """A line that can be sent as a reply to any answer of the bot."""
        return self._random.choice([said for said in self._manners if said.label in labels])._replace(to="BOT")

    def _listed(self, is_loose: bool, labels: tuple[str, ...]) -> list[Said]:
        return [said for said in (self._loose if is_loose else self._written) if said.label in labels]


def performance(
    situation: Situation, pool: Pool, model: AddressingModel, random: Random
) -> Iterator[tuple[Case, Said]]:
    """The situation's alternatives and some borrowed ones, after a varied staging of its context."""
    situation = _passed_on(situation) if random.random() < 0.15 else situation
    (answers,) = random.choices((LINKED, ASSUMED, UNLINKED, BOTH), (60, 24, 6, 10))
    foreign = random.choice(FOREIGN) if situation.language != "zh" and random.random() < 0.08 else ""
    stage = Stage(situation, model, random, answers, foreign)
    for _ in range(random.choice((0, 0, 0, 0, 1, 3, 6))):
        stage.interject(pool.line("remark", "room", "person"), random.choice("ABCDF"))
    if random.random() < 0.3:  # the friend whom borrowed lines name
        stage.interject(pool.line("remark"), "E")
    if random.random() < 0.2:  # an earlier exchange
        stage.play(random.choice(pool.situations).context)
    stage.wait(random.choice((0, 20, 100, 600, 5000)))
    stage.play(situation.context, pace=random.lognormvariate(0, 0.4))
    for _ in range(random.choices((0, 1, 2), (80, 15, 5))[0]):  # a line that nobody takes up
        stage.interject(pool.line("remark"), "F")

    has_answered = any(each.who == "BOT" for each in situation.context)
    has_asked = bool(_partner(situation)) and situation.context[-1].text.endswith(("?", "？"))
    for said in (*situation.alternatives, *_borrowed(situation, pool, random)):
        if said.label in _ANYONES and not said.to and random.random() < 0.3:
            said = said._replace(who=random.choice("AABC"))
        if has_answered and not said.to and random.random() < _reply_rate(said):
            yield stage.case(said._replace(to="BOT"), random.lognormvariate(0, 1)), said
        if said.label in ("bot", "thanks") and "{" not in said.text and not said.to and random.random() < 0.1:
            yield stage.case(_to_a_friend(said, random), random.lognormvariate(0, 0.6)), said._replace(label="person")
        if has_asked and said.label == "bot" and not said.to and random.random() < 0.25:  # another may know as well
            said = said._replace(who=random.choice("BCD"))
        # An answer may take minutes to find out, and a remark may come at any time.
        may_be_late = said.label in _ANYONES or (has_asked and said.label == "bot" and said.seconds < _PROMPT_SECONDS)
        late = 12 if may_be_late and random.random() < 0.25 else 1
        yield stage.case(said, late * random.lognormvariate(0, 0.6)), said
    if (partner := _partner(situation)) and random.random() < 0.3:
        yield from _after_turning_away(stage, partner, pool, random)


def _passed_on(situation: Situation) -> Situation:
    """The question goes to the room first, and a friend calls the bot to it. The asker then goes on as before."""
    if len(situation.context) != 2 or not _partner(situation):
        return situation
    question, answer = situation.context
    asked = question._replace(seconds=0, text=NAMED.sub(" ", question.text).strip())
    context = [asked, Said("", 12, "F", asked.who, "{bot}?"), answer._replace(seconds=17, to="F")]
    return situation._replace(context=context)


def _partner(situation: Situation) -> str:
    """Whom the bot has just answered, if its answer ends the context."""
    last = situation.context[-1] if situation.context else None
    return last.to if last and last.who == "BOT" else ""


def _borrowed(situation: Situation, pool: Pool, random: Random) -> Iterator[Said]:
    partner = _partner(situation)
    for labels in (("remark", "room"), ("remark", "room", "person")):
        yield pool.line(*labels)._replace(who=random.choice([partner or "A"] * 2 + ["D"]))
    if partner:
        yield pool.line("bot")._replace(who=partner)
        said = pool.line("bot")
        yield said._replace(who="D" if said.text.endswith(("?", "？")) else partner)
        if random.random() < 0.5:
            yield pool.line(random.choice(("quiet", "quiet", "jab", "thanks")))._replace(who=partner)
        yield pool.reply("quiet", "jab", "thanks")._replace(who=partner, to="")
        for label in ("person", "bot", "bot", random.choice(FOR_THE_BOT[:4])):
            yield pool.reply(label)._replace(who=random.choice((partner, partner, "D")))


def _after_turning_away(stage: Stage, partner: str, pool: Pool, random: Random) -> Iterator[tuple[Case, Said]]:
    """Once the partner and a friend are talking, what would have been a follow-up is for the friend."""
    stage.interject(
        Said("person", 0, partner, "", "{E}, " + pool.line("person", "room").text.replace("{E}", "")), partner
    )
    stage.interject(pool.line("person", "remark"), "E")
    for said in (pool.line("bot"), pool.line("person")):
        said = said._replace(label="person", who=partner)
        yield stage.case(said, random.lognormvariate(-0.5, 0.6)), said


def _to_a_friend(said: Said, random: Random) -> Said:
    """The same words, with a person's name before or after them."""
    name = "{" + random.choice([each for each in "BCE" if each != said.who]) + "}"
    return said._replace(text=with_name(said.text, name, random))


def _reply_rate(said: Said) -> float:
    """How often it is also staged as a reply to the bot. Its label must hold there."""
    if said.label in FOR_THE_BOT:
        return 0.6
    return 0.25 if said.label == "person" and said.text.lstrip("@").startswith("{") else 0
