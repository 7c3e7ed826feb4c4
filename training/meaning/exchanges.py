"""What the written exchanges in `training/exchanges/` teach about the meaning of a line."""

import re
from collections.abc import Iterator
from random import Random

from training.exchanges import Said, Situation
from training.meaning.samples import NEUTRAL, Labels, Sample, no, yes
from training.meaning.written import Phrases, wording

WEIGHT = 1.5
NAME = re.compile(r"[,，]? ?@?\{\w+\}[,，:：]?")
SLOT = re.compile(r"@?\{\w+\}")
HARMLESS = no("foreign distress risk")
SUBSTANTIAL = HARMLESS | no("low_value conflict")
LABELS: dict[str, Labels] = {
    "thanks": HARMLESS | yes("low_value closing") | no("question unfinished conflict image_request"),
    "bot": SUBSTANTIAL | no("closing grateful"),
    "room": SUBSTANTIAL | no("assent closing grateful"),
    "jab": HARMLESS | yes("conflict") | no("low_value tone support assent closing grateful"),
    "quiet": HARMLESS | no("low_value assent"),
    "nudge": HARMLESS | no("low_value assent"),
}


def without_names(text: str) -> str:
    return NAME.sub("", text).strip()


def bare_answers(phrases: Phrases) -> set[str]:
    """Whether "yes" or "fine" needs a reply depends on the line before it, which the model does not see."""
    return {wording(text) for kind in ("agree", "decline", "refuse", "proceed", "noted") for text in phrases[kind]}


def exchange_samples(situations: list[Situation], phrases: Phrases, rng: Random) -> Iterator[Sample]:
    """Each line is given without its names, and again with a random name in the place of each."""
    bare = bare_answers(phrases)
    for situation in situations:
        for said in (*situation.context, *situation.alternatives):
            plain = without_names(said.text)
            if plain and wording(plain) not in bare:
                named = SLOT.sub(lambda _: rng.choice(phrases["name"]), said.text)
                texts = dict.fromkeys([plain, named])
                yield from (Sample(text, _labels(said), WEIGHT / len(texts)) for text in texts)


def _labels(said: Said) -> Labels:
    labels = LABELS.get(said.label, HARMLESS)
    if not said.label and len(said.text) > 25:
        labels = SUBSTANTIAL | no("assent")
    if said.label in ("bot", "room", "person", "") and said.text.endswith(("?", "？")):
        labels = labels | yes("question") | no("low_value closing assent unfinished") | {"tone": NEUTRAL}
    return labels
