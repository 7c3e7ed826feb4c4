"""The evaluation sets of the shipped models. No correction comes from them."""

from functools import cache, cached_property
from pathlib import Path

from reticent.lab.training.addressing.adapt import Score
from reticent.processors.engine import Models
from reticent.schemas.events import Message
from reticent.schemas.settings import Reaction
from training.addressing import corpora, scoring
from training.meaning.evaluate import CONTRASTS
from training.meaning.written import EXAMPLES, read_examples

_ADDRESSED = "Reticent, `addressed`"


class Untouched:
    def __init__(self, data: Path) -> None:
        self._data = data
        self.f1 = cache(self._f1)

    @cached_property
    def _months(self) -> dict[str, list[Message]]:
        return corpora.read_months(self._data)

    def _f1(self, models: Models) -> dict[str, float]:
        sets = {
            "Telegram's unmarked messages": scoring.on_telegram(models, self._months, corpora.read_runs(self._data)),
            "IRC's dev logs": scoring.on_irc(models, self._data),
        }
        found = {name: Score.of(verdicts[_ADDRESSED], verdicts["truth"]).f1 for name, verdicts in sets.items()}
        return found | {"acknowledgements": _low_value(models)}


def _low_value(models: Models) -> float:
    _, wanted, unwanted = CONTRASTS["low_value"]
    written = [kinds for folder in ("test", "hard", "held_out") for kinds in read_examples(EXAMPLES / folder).values()]
    cases = {text: kind in wanted for kinds in written for kind in (*wanted, *unwanted) for text in kinds.get(kind, [])}
    said = [meaning.low_value >= Reaction().confidence for meaning in models.meaning.read([*cases])]
    return Score.of(said, [*cases.values()]).f1
