"""Fits the network and the screen's reach."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
from sklearn.neural_network import MLPClassifier

from reticent.lab.training.addressing.network import Network, quantised, standardised
from reticent.lab.training.addressing.seat import Case, cases
from reticent.processors.languages import LANGUAGES
from reticent.processors.routing import AddressingModel, screen
from reticent.processors.routing.features import feature_names
from reticent.processors.routing.kinds import KindModel
from reticent.processors.weights import Arrays
from reticent.schemas.state import RECENT_LINES
from training.addressing import casual, corpora
from training.addressing.lines import read_lines, read_manners
from training.exchanges import FOR_THE_BOT, Situation

FOLDS = 4
PERFORMANCES = 6
# How much one message of each source counts.
WEIGHTS = {
    "irc": 1.4,
    "small irc": 0.7,
    "irc with buttons": 0.7,
    "telegram": 1.2,
    "hidden link": 0.5,
    "diaasq": 0.2,
    "written": 0.9,
}
NETWORKS, UNITS, EPOCHS, PENALTY = 3, 64, 8, 5e-5
ANCHORS = 4000
LEAST_RATE, LEAST_FOUND = 0.01, 5  # of messages for the bot, at a distance that the screen lets through
# A replay knows the words of none of the bot's answers, so it would judge many lines, and on little. By author's role.
UNKNOWN_REPLY_REACH = (1, 1, 4)


class Example(NamedTuple):
    source: str
    case: Case
    label: float


class Table(NamedTuple):
    inputs: np.ndarray
    labels: np.ndarray
    sources: np.ndarray


def fold_of(origin: str) -> int:
    return crc32(f"fold {origin}".encode()) % FOLDS


def unfitted(kinds: KindModel) -> AddressingModel:
    """A model that reads every feature and screens nothing out."""
    names = sorted(feature_names(kinds))
    arrays = quantised(Network(np.zeros((len(names), 1)), np.zeros(1), np.zeros(1), 0.0))
    reach, anchors = np.full(screen.SHAPE, RECENT_LINES, np.uint8), np.zeros((0, len(names)), np.int8)
    return AddressingModel({**arrays, "features": np.array(names), "reach": reach, "anchors": anchors}, kinds)


def real_examples(data: Path, models: Sequence[AddressingModel], random: Random) -> Iterator[Example]:
    """`models` has one for each fold, whose kinds were fitted without that fold: the network must see them err."""
    for read in (corpora.irc_chats, corpora.telegram_chats, corpora.diaasq_chats):
        for chat in read(data, random):
            for player in chat.players:
                for case, label in cases(player, chat.messages, chat.listeners, models[fold_of(chat.origin)]):
                    yield Example("hidden link" if case.message.id in chat.linked else chat.source, case, label)


def written_examples(
    situations: Sequence[Situation], models: Sequence[AddressingModel], random: Random
) -> Iterator[Example]:
    loose, manners = read_lines(), read_manners()
    for language, fold in product(LANGUAGES, range(FOLDS)):
        group, lines, replies = (
            [each for each in some if (each.language, fold_of(each.id)) == (language, fold)]
            for some in (situations, loose, manners)
        )
        pool = casual.Pool(group, lines, replies, random)
        for situation in group * PERFORMANCES:
            for case, said in casual.performance(situation, pool, models[fold], random):
                yield Example("written", case, float(said.label in FOR_THE_BOT))


def fitted_reach(examples: Sequence[Example]) -> np.ndarray:
    met, found = (np.zeros((*screen.SHAPE, RECENT_LINES)) for _ in range(2))
    for source, case, label in examples:
        if (position := case.position) and not case.message.reply_to and not case.names_bot:
            met[position] += WEIGHTS[source]
            found[position] += WEIGHTS[source] * label
    worth_it = (found >= LEAST_RATE * met) & (found >= LEAST_FOUND)
    reach = (worth_it * np.arange(1, RECENT_LINES + 1)).max(axis=-1)
    # What is near enough when old is near enough when fresh, and for a closer partner.
    reach = np.maximum.accumulate(reach[:, :, ::-1], axis=2)[:, :, ::-1]
    return np.maximum.accumulate(reach, axis=0).astype(np.uint8)


def tabulated(examples: Sequence[Example], reach: np.ndarray, model: AddressingModel) -> Table:
    """The examples that come to the network."""
    rows = []
    for source, case, label in examples:
        position = case.position
        is_near = position and position[-1] < reach[position[:-1]]
        if (is_near or case.to_bot or case.names_bot) and isinstance(found := case.evidence(), dict):
            rows.append((model.inputs(found), label, source))
    return Table(*map(np.array, zip(*rows, strict=True)))


def fitted_network(table: Table) -> Network:
    """Several networks side by side, whose logits are averaged. That is one wider network, and steadier than any."""
    inputs, shift, stretch = standardised(table.inputs)
    weights = np.array([WEIGHTS[source] for source in table.sources], np.float32)
    fitted = [_fitted(inputs, table.labels, weights, seed) for seed in range(NETWORKS)]
    return Network(
        hidden=np.hstack([each.coefs_[0] for each in fitted]),
        hidden_bias=np.hstack([each.intercepts_[0] for each in fitted]),
        output=np.hstack([each.coefs_[1][:, 0] for each in fitted]) / len(fitted),
        output_bias=float(np.mean([each.intercepts_[1][0] for each in fitted])),
    ).rescaled(shift, stretch)


def _fitted(inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int) -> MLPClassifier:
    """The batches grow in place of a falling rate. An unsure label is drawn afresh for each pass."""
    random = np.random.default_rng(seed)
    network = MLPClassifier((UNITS,), alpha=PENALTY, learning_rate_init=0.002, random_state=seed)
    for epoch in range(EPOCHS):
        size = 256 * 2 ** max(epoch - EPOCHS + 5, 0)
        network.set_params(batch_size=size, alpha=PENALTY * size)
        network.partial_fit(inputs, random.random(len(labels)) < labels, weights, classes=[False, True])
    return network


def weights_file(table: Table, reach: np.ndarray, features: Sequence[str]) -> Arrays:
    anchors = table.inputs[np.random.default_rng(0).choice(len(table.inputs), ANCHORS, replace=False)]
    reach = reach.copy()
    reach[:, screen.UNKNOWN_REPLY] = np.minimum(reach[:, screen.UNKNOWN_REPLY], np.array(UNKNOWN_REPLY_REACH)[:, None])
    return {**quantised(fitted_network(table)), "features": np.array(features), "reach": reach, "anchors": anchors}
