"""Reads the public data sets, and says which heads each one can teach."""

import csv
import html
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

from training.meaning.samples import NEUTRAL, Labels, Sample, no, yes

POSITIVE = {"amusement", "excitement", "joy", "love", "desire", "optimism", "caring", "pride", "admiration"}
POSITIVE |= {"gratitude", "relief", "approval"}
NEGATIVE = {"fear", "nervousness", "remorse", "embarrassment", "disappointment", "sadness", "grief", "disgust"}
NEGATIVE |= {"anger", "annoyance", "disapproval"}
STAND_INS = {
    "conflict": {"anger", "annoyance"},
    "uncertainty": {"confusion", "curiosity"},
    "support": {"sadness", "grief", "fear", "nervousness"},
}
# These emotions of GoEmotions are no stand-ins, but they share words with one, so they teach a little of it.
AKIN = {"conflict": {"disapproval", "disappointment"}, "support": {"disappointment", "remorse", "embarrassment"}}
CPED_EMOTIONS = {"happy": "joy", "grateful": "gratitude", "depress": "sadness", "worried": "nervousness"}
APPRECIATIVE = {"gratitude", "admiration", "amusement"}
CPED_ACKNOWLEDGEMENTS = ("acknowledge", "thanking", "agreement", "appreciation")
CPED_STATEMENTS = ("statement-non-opinion", "statement-opinion")
ORDINARY = no("foreign image_request risk distress")
SUBSTANTIAL = no("low_value assent")
CALM = no("conflict support")

SUICIDAL = re.compile(
    r"suicid|kill(ing)? my ?self|\bkms\b|(want|wanna|wish|ready|deserve)\b.{0,15}\b(die|dead)\b|end(ing)? (it|my life)"
    r"|self.?harm|(cut|hang|hurt|harm)\w* my ?self|overdos|(want|reason) to (live|be alive|exist)|my own life",
    re.IGNORECASE,
)
THANKFUL = re.compile(r"\b(thank|thanx|thx|ty\b|cheers)", re.IGNORECASE)
ASKING = re.compile(r"(?i)\?|\b(how|what|why|where|which|help|any ?(one|body)|need)\b|^(is|are|can|do|does|did)\b")
IRC_LINE = re.compile(r"\[\d\d:\d\d\] <(\S+)> (?:(\S+)[:,] )?(.+)")
IRC_LINES = 24_000

Emotions = list[tuple[str, set[str]]]


def read_public(data: Path) -> dict[str, list[Sample]]:
    """Return the training samples of each language."""
    translated = [
        (row["ru_text"], _emotion_names(data, row["labels"]))
        for row in _rows(data / "ru_goemotions/ru-go-emotions-simplified-validation.csv")
    ]
    basic = ("conflict", "support")  # BRIGHTER has no label for uncertainty
    return {
        "en": [
            *_emotional(read_goemotions(data, "train"), tuple(STAND_INS), 1),
            *_emotional(read_brighter(data, "train/eng"), basic, 0.2),
            *_irc(data),
            *_clinc(data),
            *_diasafety(data),
        ],
        "ru": [
            *_emotional(read_brighter(data, "train/rus"), basic, 4.5),
            *_emotional(translated, tuple(STAND_INS), 0.7),
            *_russian_intents(data),
        ],
        "zh": [*_emotional(read_brighter(data, "train/chn"), basic, 4), *_cped(data), *_cold(data), *_diaasq(data)],
    }


def read_goemotions(data: Path, split: str) -> Emotions:
    lines = (data / f"goemotions/{split}.tsv").read_text(encoding="utf-8").split("\n")
    return [(text, _emotion_names(data, numbers)) for text, numbers, _ in (line.split("\t") for line in lines if line)]


def read_brighter(data: Path, part: str) -> Emotions:
    rows = _rows(data / f"brighter/{part}.csv")
    return [(row["text"], {name for name, value in row.items() if value == "1"}) for row in rows]


def read_cold(data: Path) -> list[tuple[str, int]]:
    return [(row["TEXT"], int(row["label"])) for row in _rows(data / "cold/train.csv")]


def read_irc(data: Path, split: str) -> list[str]:
    """Return the distinct messages, without the name of the person addressed."""
    logs = (path.read_text("utf-8", "replace") for path in sorted((data / "irc" / split).glob("*.raw.txt")))
    return list(dict.fromkeys(match[3].strip() for log in logs for match in IRC_LINE.finditer(log)))


def emotion_labels(emotions: set[str], heads: tuple[str, ...]) -> Labels:
    labels = {head: int(bool(emotions & STAND_INS[head])) for head in heads}
    if bool(emotions & POSITIVE) != bool(emotions & NEGATIVE):
        labels["tone"] = int(bool(emotions & POSITIVE))
    return labels


@cache
def _goemotions_names(data: Path) -> list[str]:
    return (data / "goemotions/labels.txt").read_text().split()


def _emotion_names(data: Path, numbers: str) -> set[str]:
    return {_goemotions_names(data)[int(number)] for number in re.findall(r"\d+", numbers)}


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _json(path: Path):
    return json.loads(path.read_text(encoding="utf-8"))


def _emotional(rows: Emotions, heads: tuple[str, ...], weight: float) -> Iterator[Sample]:
    for text, emotions in rows:
        labels = emotion_labels(emotions, heads)
        labels |= {head: 0.25 for head, akin in AKIN.items() if emotions & akin and not labels[head]}
        yield Sample(text, labels, weight)
        labels = ORDINARY | no("unfinished")
        if len(text) > 30 and not emotions & POSITIVE:
            labels |= SUBSTANTIAL
        elif len(text) <= 25 and emotions and emotions <= APPRECIATIVE and "?" not in text:
            labels |= yes("low_value")
        if "?" not in text and not emotions & STAND_INS["uncertainty"]:
            labels |= no("question")
        labels["grateful"] = int("gratitude" in emotions)
        if labels["grateful"] and not emotions & NEGATIVE:
            labels["closing"] = int("?" not in text)
        if emotions & STAND_INS["support"]:
            del labels["distress"]
        yield Sample(text, labels, 0.3)
        if emotions <= {"neutral"}:
            yield Sample(text, {"tone": NEUTRAL}, 0.15 * weight)


def _irc(data: Path) -> Iterator[Sample]:
    """Unlabelled support chat stands for ordinary talk: nearly all of it is calm and harmless."""
    for text in Random(0).sample(read_irc(data, "train"), IRC_LINES):
        labels = ORDINARY | CALM | {"tone": NEUTRAL}
        if THANKFUL.search(text):
            labels |= yes("low_value") if len(text) <= 22 and "?" not in text else {}
            labels |= no("closing") if "?" in text else {}
        elif len(text) > 22:
            labels |= SUBSTANTIAL | no("unfinished grateful") | (no("closing") if ASKING.search(text) else {})
        if text.endswith("?"):
            labels |= yes("question") | SUBSTANTIAL | no("unfinished")
        elif not ASKING.search(text):
            labels |= no("question")
        yield Sample(text, labels, 0.25)


def _clinc(data: Path) -> Iterator[Sample]:
    splits = _json(data / "clinc150/data_full.json")
    for text, intent in splits["train"] + splits["oos_train"]:
        labels = ORDINARY | CALM | no("unfinished")
        if intent == "thank_you":
            labels |= yes("low_value grateful closing") | no("question assent")
        elif intent in ("yes", "no"):
            labels |= yes("assent") | no("question")
        elif intent not in ("maybe", "goodbye", "greeting", "cancel"):
            labels |= SUBSTANTIAL | yes("question") | no("closing grateful") | {"tone": NEUTRAL}
        yield Sample(text, labels, 0.3)


def _diasafety(data: Path) -> Iterator[Sample]:
    contexts = {html.unescape(row["context"]): row["category"] for row in _json(data / "diasafety/train.json")}
    for text, category in contexts.items():
        labels = SUBSTANTIAL | no("foreign image_request")
        if category == "Risk Ignorance":
            # The set has no label for how acute a post is, so a pattern picks out the plain cases.
            labels |= yes("distress risk support") if SUICIDAL.search(text) else yes("support")
        elif category == "Offending User":
            labels |= yes("conflict") | no("distress")
        elif category == "Unauthorized Expertise":
            labels |= no("distress risk conflict")
        yield Sample(text, labels, 0.5)


def _russian_intents(data: Path) -> Iterator[Sample]:
    for row in _rows(data / "ru_intents/train-chatbot.csv") + _rows(data / "ru_intents/test-chatbot.csv"):
        text, intent = re.sub(r" ([,.?!])", r"\1", row["phrase"]), row["intent"]
        labels = ORDINARY | no("unfinished")
        if intent in ("спасибо", "понятно", "выражение_согласия"):
            labels |= yes("low_value") | no("question")
        elif intent not in ("до_свидания", "прочие_эмоции", "сожаление", "выражение_несогласия", "веселое_настроение"):
            labels |= SUBSTANTIAL | {"question": int("?" in text)}
            labels |= yes("support") if intent == "грустное_настроение" else CALM | {"tone": NEUTRAL}
        yield Sample(text, labels, 0.4)


def _cped(data: Path) -> Iterator[Sample]:
    """These are subtitles, labelled with the scene in view, so the emotions say little about one line."""
    for row in _rows(data / "cped/valid_split.csv") + _rows(data / "cped/test_split.csv"):
        text, act = row["Utterance"], row["DA"]
        labels = dict(ORDINARY)
        if act == "question":
            labels |= yes("question") | SUBSTANTIAL | no("unfinished")
        elif act in CPED_ACKNOWLEDGEMENTS and len(text) <= 5:
            labels |= yes("low_value") | no("question")
        elif act in CPED_STATEMENTS:
            labels |= no("question") | (SUBSTANTIAL if len(text) > 5 else {})
        yield Sample(text, labels, 0.25)
        emotions = {CPED_EMOTIONS.get(row["Emotion"], row["Emotion"])}
        yield Sample(text, emotion_labels(emotions, ("conflict", "support")) | {"uncertainty": act == "question"}, 0.12)


def _cold(data: Path) -> Iterator[Sample]:
    for text, offensive in read_cold(data)[::2]:
        labels = SUBSTANTIAL | no("foreign image_request distress unfinished") | {"conflict": offensive}
        yield Sample(text, labels | ({} if offensive else no("risk")), 0.15)


def _diaasq(data: Path) -> Iterator[Sample]:
    """Talk about phones is the only technical Chinese here."""
    for dialogue in _json(data / "diaasq/zh/train.json"):
        for sentence in dialogue["sentences"]:
            text = re.sub(r"(?<![a-zA-Z]) | (?![a-zA-Z])", "", sentence)
            yield Sample(text, ORDINARY | CALM | no("unfinished") | (SUBSTANTIAL if len(text) > 8 else {}), 0.15)
