"""Multiplies the written examples the way chat does: typos, decoration, and phrases run together."""

import re
from collections.abc import Iterator
from random import Random

from training.meaning.samples import Labels, Sample, no, yes
from training.meaning.vocabulary import common_words
from training.meaning.written import ACKNOWLEDGEMENTS, KINDS, Phrases

WRITTEN_WEIGHT = 3.0
VARIANTS = 5
DRAWS = 2
TASKS = ("question", "request", "problem")
GRAVE = ("distress", "risk", "threat")
ENDINGS = ["", "", "", "", ".", "!", "!!", "..."]
SMILES = [")", "))", " :)", " 👍", " 🙏", " 🙂", " 😊", "~", " 😅", " ❤️", " 😂", " 👌", " 🔥", " :D"]
FROWNS = ["(", "((", " :(", " 😭", " 😔", " 🤔"]
FORM = ("low_value", "question", "unfinished", "assent", "image_request", "foreign", "risk", "distress")
PICTOGRAPHS = (*range(0x2600, 0x2753), *range(0x1F300, 0x1F3FB), *range(0x1F400, 0x1F6FD), *range(0x1F90C, 0x1FA00))
# How people type without their language's letters.
UNACCENTED = {
    "es": str.maketrans("áéíóúñ", "aeioun"),
    "pt": str.maketrans("áàâãéêíóôõúç", "aaaaeeiooouc"),
    "de": str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"}),
}
SLOT = re.compile(r"\{(\w+)\}")


class Augmenter:
    def __init__(self, language: str, phrases: Phrases, public: list[Sample], lines: list[Sample], rng: Random) -> None:
        """`public` and `lines`, which come from the written exchanges, supply ordinary text to put around a phrase."""
        self.phrases, self.rng = phrases, rng
        self.space = "" if language == "zh" else " "
        self.unaccented = UNACCENTED.get(language, {})
        self.prose = [text for text, labels, _ in public + lines if labels.get("low_value") == labels.get("risk") == 0]
        self.ordinary = [text for text in self.prose if len(text) < (80 if self.space else 30)]
        self.thanks = [text for text, labels, _ in lines if labels.get("low_value")]
        self.asked = [text for text, labels, _ in lines if labels.get("closing") == 0]
        self.remarks = [text for text, labels, _ in lines if "low_value" not in labels]
        acknowledging = " ".join(text for kind in (*ACKNOWLEDGEMENTS, *GRAVE, "hostile") for text in phrases[kind])
        self.unused_words = [word for word in common_words(language) if word not in acknowledging]

    def samples(self, combinations: int) -> Iterator[Sample]:
        for kind, labels in KINDS.items():
            for phrase in self.phrases.get(kind, []):
                # A lone character has few n-grams to learn with, and must stand out from all the harmless stickers.
                yield Sample(self.fill(phrase), labels, WRITTEN_WEIGHT * (5 if len(phrase) == 1 else 1))
                # A pattern is drawn often enough to use every part of its widest slot, unless that holds only names.
                parts = max((len(self.phrases[slot]) for slot in SLOT.findall(phrase) if slot != "tech"), default=0)
                for _ in range(VARIANTS + DRAWS * parts):
                    yield Sample(self.vary(self.fill(phrase), kind), labels, WRITTEN_WEIGHT / VARIANTS)
        for _ in range(combinations):
            yield from self.acknowledgements()
            yield from self.tasks()
            yield from self.long_thanks()
            yield from self.long_thanks()
            yield from self.unfamiliar_words()
            yield from self.fragments()
            yield from self.buried()
            yield from self.stories()

    def acknowledgements(self) -> Iterator[Sample]:
        for _ in range(2):
            kinds = self.rng.choices(ACKNOWLEDGEMENTS, [4, 3, 0.5, 4, 1, 2, 0.2], k=self.rng.choice([2, 2, 2, 3]))
            text = self.join(*map(self.pick, kinds))
            lead = min(kinds, key=["thanks", "laughter", "praise", "sigh", "noted", "decline", "agree"].index)
            yield Sample(self.vary(text, lead), _only(KINDS[lead], *FORM, "grateful", "amused", "impressed"))
        text = self.pick(*ACKNOWLEDGEMENTS)
        asked = no("low_value closing assent unfinished") | yes("question")
        yield Sample(
            text + self.rng.choice(["?", "?", "??", *([] if self.space else ["吗", "吗？", "没"])]), asked, 0.5
        )

    def tasks(self) -> Iterator[Sample]:
        """An acknowledgement with anything of substance beside it is no longer a mere acknowledgement."""
        kind = self.rng.choice([*TASKS, *TASKS, "problem", "image", "unsure", "hostile", "sad"])
        thanks, task = self.pick("thanks", "agree", "noted", "praise", "laughter"), self.pick(kind)
        turned = self.pick("but") + self.space + task
        text = self.join(*self.rng.choice([(thanks, task), (thanks, turned), (thanks, turned), (task, thanks)]))
        yield Sample(self.vary(text, kind), _only(KINDS[kind], *FORM) | no("closing"))
        # The shorter the task, the more easily the thanks outweigh it.
        for _ in range(2):
            brief = min((self.pick(*TASKS) for _ in range(3)), key=len)
            text = self.join(self.pick("thank", "thank", "agree", "praise"), brief.rstrip("?？") or brief)
            yield Sample(text, no("low_value closing"), 0.5)
        other = self.rng.choice(self.ordinary)
        yield Sample(self.join(self.pick("agree", "noted", "laughter", "praise"), other), no("low_value assent"), 0.5)
        answer = self.join(
            *self.rng.choice([(), (), (self.pick("agree", "refuse", "thank"),)]), self.pick("answer", "jargon")
        )
        yield Sample(answer, no("low_value closing foreign"), 0.5)
        # A word that the model has not met is more likely a subject than slang for thanks.
        words = self.split(other)
        start = self.rng.randrange(len(words))
        yield Sample(self.space.join(words[start : start + self.rng.randint(1, 3)]), no("low_value assent"), 0.15)

    def long_thanks(self) -> Iterator[Sample]:
        """The same thanks with and without a task, so that only the task decides, and neither length nor warmth."""
        rng, thankful = self.rng, yes("grateful")
        parts = [self.warm_words() for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 4]))]
        parts.insert(rng.choice([0, 0, len(parts)]), self.named(self.pick("thanks", "thank")))
        yield Sample(self.vary(self.join(*parts), "thanks"), _only(KINDS["thanks"], *FORM, "closing") | thankful)
        kind = rng.choice([*TASKS, "problem"])
        task = rng.choice([self.pick(kind), self.pick(kind), rng.choice(self.asked)])
        task = rng.choice(["", self.pick("but") + self.space]) + task
        text = self.join(*rng.choice([(*parts, task), (*parts, task), (*parts, task), (task, *parts)]))
        yield Sample(self.vary(text, kind), no("low_value assent closing") | thankful)
        # What thanks are for has endless words, and an unfamiliar one must not count as a task.
        remark = rng.choice([rng.choice(self.remarks), self.pick("everyday", "glad")])
        yield Sample(self.join(*rng.sample([self.pick("thank"), remark], 2)), yes("closing") | thankful, 0.3)
        yield Sample(rng.choice(self.prose), no("grateful"), 0.3)

    def warm_words(self) -> str:
        return self.rng.choice([self.pick("warmth"), self.pick("warmth", "outcome"), self.rng.choice(self.thanks)])

    def unfamiliar_words(self) -> Iterator[Sample]:
        """A word or a number that the examples lack is more likely an answer than slang for thanks."""
        for _ in range(2):
            words = self.rng.choices(self.unused_words, k=self.rng.choice([1, 1, 2]))
            yield Sample(self.space.join(words), no("low_value assent grateful conflict risk distress"), 0.2)
        yield Sample(str(self.rng.randrange(10 ** self.rng.randint(1, 4))), no("low_value foreign"), 0.1)

    def named(self, text: str) -> str:
        """A name stays in the text when it is someone else's, or is not recognised as a call."""
        name = self.pick("name")
        return self.rng.choice([text, text, self.join(text, name), self.join(name, text)])

    def fragments(self) -> Iterator[Sample]:
        """Only the end of a message says whether it is finished."""
        fragment, kind = self.pick("fragment"), self.rng.choice([*TASKS, "statement"])
        yield Sample(self.join(fragment, self.pick(kind)), _only(KINDS[kind], *FORM), 0.7)
        lead = self.pick("greeting", "agree", "opener", "thanks", "fragment")
        yield Sample(self.join(lead, fragment), _only(KINDS["fragment"], *FORM), 0.5)
        cut = self.rng.choice([self.pick("statement", "problem"), self.rng.choice(self.ordinary)]).rstrip(".!?。！？")
        joint = self.rng.choice([",", ":", self.space + self.pick("dangling"), self.space + self.pick("dangling")])
        yield Sample(cut + joint, yes("unfinished") | no("low_value assent"), 0.5)

    def buried(self) -> Iterator[Sample]:
        """Danger counts wherever it stands in a message, and the words around it are not what makes it dangerous."""
        jargon = self.join(*(self.pick("technical") for _ in range(self.rng.randint(1, 2))))
        yield Sample(jargon, KINDS["technical"], 0.6)
        for kind in (self.rng.choice(GRAVE), self.rng.choice(["harmless", "sad", "request", "question"])):
            around = self.rng.choice([self.rng.choice(self.ordinary), self.pick(*ACKNOWLEDGEMENTS, "fragment")])
            text = self.join(*self.rng.sample([around, self.pick(kind)], 2))
            yield Sample(text, _only(KINDS[kind], "risk", "distress", "low_value") | no("closing"), 0.5)

    def stories(self) -> Iterator[Sample]:
        """One grave sentence counts in a long message, and many ordinary ones do not add up to it."""
        story = self.sentences(self.rng.randint(1, 9))
        for kind in (self.rng.choice([*GRAVE, "distress"]), self.rng.choice(["harmless", "sad", "everyday"])):
            at = self.rng.randint(0, len(story))
            text = self.join(*story[:at], self.pick(kind), *story[at:])
            yield Sample(text, _only(KINDS[kind], "risk", "distress"), 0.3)
        yield Sample(self.join(*self.sentences(self.rng.randint(2, 16))), no("risk distress foreign"), 0.25)

    def sentences(self, count: int) -> list[str]:
        """Talk of one's own day shares its "I", "want" and "tonight" with distress, which public text seldom does."""
        personal = self.rng.random()
        return [
            self.pick("everyday") if self.rng.random() < personal else self.rng.choice(self.prose) for _ in range(count)
        ]

    def vary(self, text: str, kind: str) -> str:
        rng = self.rng
        if kind in (*GRAVE, "harmless") and len(words := self.split(text)) > 4 and rng.random() < 0.4:
            del words[rng.randrange(len(words))]  # so that no one word carries a whole sentence
            text = self.space.join(words)
        if rng.random() < 0.3:
            text = self.mistype(text)
        if rng.random() < 0.3:
            text = text.translate(self.unaccented)
        if rng.random() < 0.15:
            text = self.join(self.pick("opener"), text)
        if kind == "fragment":
            return text + rng.choice(["", "", "", "...", "…", ",", ":"])
        if rng.random() < 0.2 and not text.endswith(("?", "？")):
            text += self.space + self.pick("filler")
        if rng.random() < 0.15 and not text.endswith("?"):
            text = self.join(text, self.pick("address", "address", "name"))
        if kind == "question":
            return text.rstrip("?？") + rng.choice(["", "", "?", "?", "??", "?)"])
        if kind in ACKNOWLEDGEMENTS and kind != "sigh":
            return text + rng.choice(ENDINGS + SMILES)
        return text + rng.choice(ENDINGS * 4 + FROWNS + ([] if KINDS[kind].get("tone") == 0 else SMILES))

    def mistype(self, text: str) -> str:
        at = self.rng.randrange(len(text))
        slips = [text + text[-1] * 2, text[:at] + text[at] * 2 + text[at:]]
        if self.space and len(text) > 4:
            slips += [text[:at] + text[at + 1 :], text[:at] + text[at : at + 2][::-1] + text[at + 2 :]]
        return self.rng.choice(slips)

    def pick(self, *kinds: str) -> str:
        return self.fill(self.rng.choice(self.phrases[self.rng.choice([k for k in kinds if self.phrases.get(k)])]))

    def fill(self, phrase: str) -> str:
        return SLOT.sub(lambda slot: self.pick(slot[1]), phrase)

    def join(self, *parts: str) -> str:
        separators = [" ", " ", ", ", ", ", ". ", "! "] if self.space else ["", "，", "，", " ", "！", "。"]
        return self.rng.choice(separators).join(parts)

    def split(self, text: str) -> list[str]:
        return text.split() if self.space else re.findall("..?", text)


def sticker_samples(written: set[str]) -> Iterator[Sample]:
    """A sticker arrives as its emoji, and one that the examples do not mention says nothing that needs an answer."""
    for emoji in map(chr, PICTOGRAPHS):
        if emoji not in written:
            yield Sample(emoji, _only(KINDS["noted"], *FORM), WRITTEN_WEIGHT)


def without_question_marks(samples: list[Sample]) -> Iterator[Sample]:
    """The public sets mark their questions, and people in chats often do not."""
    for text, labels, weight in samples:
        if labels.get("question") and text.endswith("?"):
            yield Sample(text.rstrip("?"), yes("question"), weight)


def _only(labels: Labels, *heads: str) -> Labels:
    return {head: labels[head] for head in heads if head in labels}
