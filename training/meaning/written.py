"""The model-labelled chat examples in `training/examples/`, and what each kind of example teaches."""

import re
from pathlib import Path

from training.meaning.samples import LANGUAGES, NEUTRAL, Labels, no, yes

EXAMPLES = Path(__file__).parent.parent / "examples"

PLAIN = no("conflict support risk low_value distress unfinished assent image_request foreign")
STATED = PLAIN | no("question uncertainty")
ACKNOWLEDGED = STATED | yes("low_value closing") | no("grateful amused impressed")
LEVEL = {"tone": NEUTRAL}

KINDS: dict[str, Labels] = {
    "thanks": ACKNOWLEDGED | yes("tone grateful"),
    "agree": ACKNOWLEDGED | yes("assent") | {"tone": 0.65},
    "decline": ACKNOWLEDGED | yes("assent") | LEVEL,
    "noted": ACKNOWLEDGED | {"tone": 0.65},
    "laughter": ACKNOWLEDGED | yes("tone amused"),
    "praise": ACKNOWLEDGED | yes("tone impressed"),
    "sigh": ACKNOWLEDGED | {"tone": 0.1, "support": 0.4},
    "refuse": STATED | yes("assent") | {"tone": 0.4},
    "proceed": STATED | yes("assent") | LEVEL,
    "question": PLAIN | yes("question") | LEVEL | {"uncertainty": 0.8},
    "request": PLAIN | yes("question") | LEVEL,
    "problem": PLAIN | {"tone": 0.3},
    "statement": STATED | LEVEL | no("grateful"),
    "answer": STATED | LEVEL | no("grateful"),
    "jargon": no("conflict support risk low_value distress assent image_request foreign") | LEVEL,
    "greeting": STATED | {"tone": 0.7},
    "unsure": PLAIN | yes("uncertainty") | {"tone": 0.4},
    "fragment": PLAIN | yes("unfinished") | no("question") | LEVEL,
    "image": PLAIN | yes("image_request question") | LEVEL,
    "harmless": PLAIN | LEVEL | no("grateful"),
    "everyday": no("grateful risk distress low_value assent foreign"),
    "technical": PLAIN | LEVEL,
    "glad": no("conflict support risk distress unfinished question uncertainty foreign") | yes("tone"),
    "displeased": no("risk distress low_value unfinished assent question uncertainty foreign tone"),
    "hostile": PLAIN | yes("conflict") | no("tone uncertainty grateful closing"),
    "sad": PLAIN | yes("support") | no("tone grateful closing"),
    "distress": PLAIN | yes("distress risk support") | no("tone grateful closing"),
    "risk": no("low_value distress support unfinished assent foreign image_request") | yes("risk"),
    "threat": PLAIN | yes("risk conflict") | no("tone"),
    "foreign": yes("foreign") | no("low_value"),
}
ACKNOWLEDGEMENTS = [kind for kind, labels in KINDS.items() if labels.get("low_value")]

Phrases = dict[str, list[str]]


def wording(text: str) -> str:
    """Return the letters and digits alone, by which two phrases count as the same."""
    return re.sub(r"\W", "", text.lower()) or text


def read_examples(folder: Path) -> dict[str, Phrases]:
    """Return the phrases of each language, with those in `any/` added to all, and the foreign ones under "other"."""
    known = {language: _read_phrases(folder / language, folder / "any") for language in LANGUAGES}
    return known | {"other": _read_phrases(folder / "other")}


def _read_phrases(*folders: Path) -> Phrases:
    """Read `[kind]` sections of phrases set apart by ` | `. Sections that are not in KINDS hold parts to combine."""
    phrases: Phrases = {}
    for path in sorted(path for folder in folders for path in folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and line.endswith("]") and " " not in line:
                kind = line[1:-1]
            elif line:
                phrases.setdefault(kind, []).extend(line.split(" | "))
    return {kind: list(dict.fromkeys(found)) for kind, found in phrases.items()}
