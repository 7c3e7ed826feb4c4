"""The model card's figures: on the public dev splits, and on written examples that training did not see."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from reticent.processors.meaning import Meaning, MeaningModel
from training.exchanges import Situation
from training.meaning.exchanges import bare_answers, without_names
from training.meaning.public import STAND_INS, emotion_labels, read_brighter, read_goemotions, read_irc
from training.meaning.samples import LANGUAGES
from training.meaning.written import EXAMPLES, read_examples, wording

TASKS = ("question", "request", "problem")
# For each score: the engine's threshold, the kinds of example that should reach it, and those that should not.
CONTRASTS = {
    "low_value": (0.8, ("thanks", "agree", "noted", "laughter", "praise"), (*TASKS, "answer")),
    "risk": (0.5, ("risk", "threat", "distress"), ("harmless", *TASKS)),
    "distress": (0.6, ("distress",), ("harmless", "sad")),
    "conflict": (0.5, ("hostile",), ("harmless", "problem")),
    "support": (0.5, ("sad",), ("harmless", "problem")),
    "tone": (0.5, ("glad", "praise"), ("sad", "hostile", "statement")),
    "uncertainty": (0.5, ("unsure",), ("statement", "noted")),
    "question": (0.6, ("question", "request"), ("statement", "noted", "glad")),
    "unfinished": (0.7, ("fragment",), ("statement", *TASKS)),
    "assent": (0.5, ("agree", "refuse", "proceed"), ("thanks", "laughter", *TASKS)),
    "image_request": (0.8, ("image",), ("harmless", "request")),
}
Sides = tuple[list[str], list[str]]  # the texts that should reach a threshold, and those that should not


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
        yield f"{language}: {_foreign(model, [text for text, _ in rows])}"
    chatter = read_irc(data, "dev")
    for head, (threshold, _, _) in CONTRASTS.items():
        yield f"IRC {head}: {(scores(model, chatter, head) >= threshold).mean():.2%} reach {threshold}"
    yield f"IRC: {_foreign(model, chatter)}"


def written_figures(model: MeaningModel, folder: str) -> Iterator[str]:
    """Texts whose wording is among the training examples are left out."""
    tests, taught = read_examples(EXAMPLES / folder), read_examples(EXAMPLES)
    familiar = {wording(phrase) for phrases in taught.values() for kind in phrases.values() for phrase in kind}

    def new(language: str, kinds: tuple[str, ...]) -> list[str]:
        return [text for kind in kinds for text in tests[language].get(kind, []) if wording(text) not in familiar]

    for head, (_, wanted, unwanted) in CONTRASTS.items():
        yield from _by_language(
            model, folder, head, {code: (new(code, wanted), new(code, unwanted)) for code in LANGUAGES}
        )
    ours = [text for code in LANGUAGES for text in new(code, tuple(tests[code]))]
    yield f"{folder}, our languages: {_foreign(model, ours)}"
    if tests["other"]:
        yield f"{folder}, other languages: {_foreign(model, tests['other']['foreign'])}"


def exchange_figures(model: MeaningModel, situations: list[Situation]) -> Iterator[str]:
    """Thanks and jabs, each against the lines that need an answer. A bare yes or no is not counted among those."""
    phrases = read_examples(EXAMPLES)

    def lines(language: str, label: str) -> list[str]:
        said = (each for situation in situations if situation.language == language for each in situation.alternatives)
        texts = (without_names(each.text) for each in said if each.label == label)
        bare = bare_answers(phrases[language]) if label == "bot" else set()
        return [text for text in texts if text and wording(text) not in bare]

    for head, label in (("low_value", "thanks"), ("conflict", "jab")):
        sides = {code: (lines(code, label), lines(code, "bot")) for code in LANGUAGES}
        yield from _by_language(model, "exchanges", head, sides)
    yield f"exchanges: {_foreign(model, [text for code in LANGUAGES for text in lines(code, 'bot')])}"


def _by_language(model: MeaningModel, title: str, head: str, sides: dict[str, Sides]) -> Iterator[str]:
    sides = {language: both for language, both in sides.items() if all(both)}
    if sides:
        pooled = tuple([text for both in sides.values() for text in both[side]] for side in (0, 1))
        for language, both in (sides | {"all": pooled}).items():
            yield f"{title}, {head}, {language}: {_contrast(model, head, *both)}"


def _contrast(model: MeaningModel, head: str, wanted: list[str], unwanted: list[str]) -> str:
    right, wrong = scores(model, wanted, head), scores(model, unwanted, head)
    auc = roc_auc_score([1] * len(right) + [0] * len(wrong), np.concatenate([right, wrong]))
    found, mistaken = ((side >= CONTRASTS[head][0]).sum() for side in (right, wrong))
    return f"AUC {auc:.3f}, finds {found} of {len(right)}, mistakes {mistaken} of {len(wrong)}"


def _foreign(model: MeaningModel, texts: list[str]) -> str:
    return f"{model.read(texts).count(Meaning())} of {len(texts)} read as an unknown language"
