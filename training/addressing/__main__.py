"""python -m training.addressing DATA: fit the addressing model, and score it beside two simple gates."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from threadpoolctl import threadpool_limits

from reticent.lab.training.addressing import fitting
from reticent.lab.training.addressing.examples import Example, Score, examples_for, score
from reticent.processors.routing import AddressingModel
from reticent.schemas.events import Author
from reticent.schemas.settings import Routing
from reticent.streams.settings.models import SHIPPED
from training.addressing import gates, variants
from training.addressing.irc import Log, read_logs

SEED = 0
SCHEDULE = fitting.Schedule(epochs=14, rate=0.004, pull=0.2)
SCORED_MESSAGES = 10  # whoever has so many annotated messages plays the bot when a model is scored
_LEAD_IN_MESSAGES = 60
_SMALL_COPIES = 8


def chats(folder: Path) -> Iterator[tuple[Log, Author, int]]:
    """Each chat to learn from, who plays the bot in it, and how many times it counts."""
    random = Random(SEED)
    for log in read_logs(folder):
        first = next(position for position, message in enumerate(log.messages) if message.id in log.parents)
        log = log._replace(messages=log.messages[max(first - _LEAD_IN_MESSAGES, 0) :])
        scored = log.players(SCORED_MESSAGES)
        for player in log.players(5):
            yield log, player, 2 if player in scored else 1
        for _ in range(_SMALL_COPIES):
            channel = variants.quiet(log, random)
            channel = variants.with_regulars(channel, random) if random.random() < 0.3 else channel
            channel = random.choice((variants.leisurely, variants.leisurely, variants.slowed))(channel, random)
            for player in channel.players(6):
                yield channel, player, 1
            group = variants.with_regulars(variants.slowed(variants.quiet(log, random), random), random)
            for player in group.players(3):
                if random.random() < 0.6:
                    yield variants.with_buttons(variants.with_afterthoughts(group), player, random), player, 1


def fit(folder: Path) -> AddressingModel:
    blank = fitting.blank()
    untrained = fitting.quantised(blank)
    features, labels = [], []
    for log, player, weight in chats(folder):
        for example in examples_for(player, log.messages, log.answered, untrained):
            if isinstance(example.evidence, dict):
                features += [example.evidence] * weight
                labels += [example.for_bot] * weight
    inputs, shift, stretch = fitting.standardised(fitting.matrix(features))
    normal = np.random.default_rng(SEED).normal
    hidden, output = (normal(0, 0.1, part.shape).astype(np.float32) for part in (blank.hidden, blank.output))
    start = blank._replace(hidden=hidden, output=output)
    network = fitting.descend(start, blank, inputs, np.array(labels, np.float32), SCHEDULE, SEED)
    return fitting.quantised(fitting.rescaled(network, shift, stretch))


def report(model: AddressingModel, folder: Path) -> None:
    examples: list[Example] = []
    verdicts: dict[str, list[bool]] = {name: [] for name in gates.GATES}
    for log in read_logs(folder):
        for player in log.players(SCORED_MESSAGES):
            found = list(examples_for(player, log.messages, log.answered, model))
            examples += found
            for name, gate in gates.GATES.items():
                passed = gate(log.messages, player)
                verdicts[name] += [example.message.id in passed for example in found]
    scores = {name: Score.of(said, examples) for name, said in verdicts.items()}
    scores["Reticent, `addressed`"] = score(model, examples)
    scores["Reticent, sure enough to speak"] = score(model, examples, Routing().confidence)
    print(f"{len(examples)} messages, {sum(example.for_bot for example in examples)} of them for the bot\n")
    print("| Gate | Precision | Recall | F1 |\n|---|---|---|---|")
    for name, figures in scores.items():
        print("| {} | {:.3f} | {:.3f} | {:.3f} |".format(name, *figures))
    _report_calibration(model, examples)


def _report_calibration(model: AddressingModel, examples: Sequence[Example]) -> None:
    judged = [(each.confidence(model), each.for_bot) for each in examples if isinstance(each.evidence, dict)]
    print("\n| Confidence | Messages | For the bot |\n|---|---|---|")
    for low, high in ((0, 0.1), (0.1, 0.4), (0.4, 0.7), (0.7, 0.9), (0.9, 1)):
        band = [for_bot for confidence, for_bot in judged if low < confidence <= high]
        print(f"| {low} to {high} | {len(band)} | {sum(band) / max(len(band), 1):.0%} |")


@threadpool_limits.wrap(limits=1)  # sums split among threads would round differently
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds irc/train and irc/dev")
    parser.add_argument("--weights", type=Path, default=SHIPPED / "addressing.npz")
    parser.add_argument("--score-only", action="store_true", help="score the weights as they are")
    options = parser.parse_args()
    train, dev = options.data / "irc/train", options.data / "irc/dev"
    for folder in [dev] if options.score_only else [train, dev]:
        if not any(folder.glob("*.annotation.txt")):
            parser.error(f"{folder} holds no annotated logs; training/README.md says where they come from")
    if not options.score_only:
        np.savez(options.weights, **fit(train).arrays)
    with np.load(options.weights) as arrays:
        report(AddressingModel(arrays), dev)


if __name__ == "__main__":
    main()
