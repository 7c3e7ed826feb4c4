"""python -m training.addressing DATA: fit the kinds of line and the addressing network, and score them."""

import argparse
import gc
from pathlib import Path
from random import Random

import numpy as np
from threadpoolctl import threadpool_limits

from reticent.processors.routing import KindModel
from reticent.processors.weights import Arrays
from reticent.streams.settings.models import SHIPPED, load_models
from training.addressing import fit, kind_samples, scoring
from training.addressing.kinds import KindTrainer
from training.addressing.lines import read_lines, read_manners
from training.addressing.vocabulary import word_vectors
from training.exchanges import read_situations

SEED = 0
_NEEDED = ("irc/train", "irc/dev", "telegram_ru/unlinked.tsv", "diaasq/zh/train.json", "clinc150/data_full.json")


def train(data: Path) -> dict[str, Arrays]:
    situations = [situation for situation in read_situations() if not situation.held_out]
    samples = [*kind_samples.written(situations + read_lines(), Random(SEED)), *kind_samples.real(data, Random(SEED))]
    samples += kind_samples.of_manners(read_manners(), Random(SEED))
    trainer, folds = KindTrainer(samples, word_vectors()), np.array([fit.fold_of(each.origin) for each in samples])
    # The network must learn how far to trust the kinds, so it sees each text through heads that were fitted without it.
    models = [fit.unfitted(KindModel(trainer.fit(folds != fold))) for fold in range(fit.FOLDS)]
    examples = [*fit.real_examples(data, models, Random(SEED)), *fit.written_examples(situations, models, Random(SEED))]
    reach = fit.fitted_reach(examples)
    return {
        "kinds.npz": trainer.fit(folds >= 0),
        "addressing.npz": fit.weights_file(fit.tabulated(examples, reach, models[0]), reach, models[0].features),
    }


@threadpool_limits.wrap(limits=1)  # sums split among threads would round differently
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that training/README.md describes")
    parser.add_argument("--score-only", action="store_true", help="score the shipped weights as they are")
    options = parser.parse_args()
    if missing := [name for name in _NEEDED if not (options.data / name).exists()]:
        parser.error(f"{options.data} lacks {missing[0]}; training/README.md says where it comes from")
    if not any((options.data / "telegram_ru").glob("20??-??")):
        parser.error(f"{options.data / 'telegram_ru'} holds no month's folder; unpack the export there")
    gc.disable()  # a million cases are kept, and none is in a cycle
    if not options.score_only:
        for name, arrays in train(options.data).items():
            np.savez_compressed(SHIPPED / name, **arrays)
    print(*scoring.report(load_models(), options.data), sep="\n")


if __name__ == "__main__":
    main()
