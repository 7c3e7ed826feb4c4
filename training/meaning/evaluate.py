"""The model card's figures: on the public dev splits, and on written examples that training did not see."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from reticent.processors.meaning import Meaning, MeaningModel
from training.meaning.public import STAND_INS, emotion_labels, read_brighter, read_goemotions, read_irc
from training.meaning.samples import LANGUAGES
from training.meaning.written import EXAMPLES, read_examples

THRESHOLDS = {"low_value": 0.8, "distress": 0.6, "question": 0.6, "unfinished": 0.7, "image_request": 0.8}
THRESHOLDS |= {"assent": 0.5, "risk": 0.5, "conflict": 0.5}
TASKS = ("question", "request", "problem")
CONTRASTS = {
    "low_value": (("thanks", "agree", "noted", "laughter", "praise"), TASKS),
    "risk": (("risk", "threat", "distress"), ("harmless", *TASKS)),
    "distress": (("distress",), ("harmless", "sad")),
    "question": (("question", "request"), ("statement", "noted", "glad")),
    "unfinished": (("fragment",), ("statement", *TASKS)),
    "assent": (("agree", "refuse", "proceed"), ("thanks", "laughter", *TASKS)),
    "image_request": (("image",), ("harmless", "request")),
    "conflict": (("hostile",), ("harmless", "problem")),
}


def scores(model: MeaningModel, texts: list[str], head: str) -> np.ndarray:
    return np.array([getattr(meaning, head) for meaning in model.read(texts)])


def public_figures(model: MeaningModel, data: Path) -> Iterator[str]:
    dev = {
        "en": read_goemotions(data, "dev"),
        "ru": read_brighter(data, "dev/rus"),
        "zh": read_brighter(data, "dev/chn"),
    }
    for language, rows in dev.items():
        labelled = [(text, emotion_labels(emotions, tuple(STAND_INS))) for text, emotions in rows]
        for head in ("tone", *STAND_INS):
            texts, answers = zip(*((text, labels[head]) for text, labels in labelled if head in labels), strict=True)
            if any(answers):
                yield f"{language} {head}: AUC {roc_auc_score(answers, scores(model, list(texts), head)):.3f}"
        yield f"{language}: {_neutral(model, [text for text, _ in rows])}"
    chatter = read_irc(data, "dev")
    for head, threshold in THRESHOLDS.items():
        found = scores(model, chatter, head)
        yield f"IRC {head}: mean {found.mean():.3f}, {(found >= threshold).mean():.2%} reach {threshold}"
    yield f"IRC: {_neutral(model, chatter)}"


def written_figures(model: MeaningModel, folder: str, heads: Iterable[str]) -> Iterator[str]:
    tests, taught = read_examples(EXAMPLES / folder), read_examples(EXAMPLES)
    familiar = {_words(phrase) for phrases in taught.values() for kind in phrases.values() for phrase in kind}
    for head in heads:
        for name, languages in (*((language, [language]) for language in LANGUAGES), ("all", LANGUAGES)):
            texts = [
                [text for language in languages for kind in kinds for text in tests[language].get(kind, [])]
                for kinds in CONTRASTS[head]
            ]
            yield f"{folder}, {name}, {head}: {_contrast(model, head, *texts)}"
        new = [[text for text in side if _words(text) not in familiar] for side in texts]
        yield f"{folder}, new wording, {head}: {_contrast(model, head, *new)}"
    yield f"{folder}, other languages: {_neutral(model, tests['other']['foreign'])}"


def _contrast(model: MeaningModel, head: str, wanted: list[str], unwanted: list[str]) -> str:
    right, wrong = scores(model, wanted, head), scores(model, unwanted, head)
    auc = roc_auc_score([1] * len(right) + [0] * len(wrong), np.concatenate([right, wrong]))
    found, mistaken = ((side >= THRESHOLDS[head]).sum() for side in (right, wrong))
    return f"AUC {auc:.3f}, finds {found} of {len(right)}, mistakes {mistaken} of {len(wrong)}"


def _neutral(model: MeaningModel, texts: list[str]) -> str:
    return f"{model.read(texts).count(Meaning())} of {len(texts)} read as an unknown language"


def _words(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
