"""Puts learned weights into the log, and remembers the latest ones so that they can be rolled back."""

import time

from msgspec import Struct
from msgspec.structs import replace

from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import ReticentError
from reticent.schemas.weights import Weights
from reticent.streams.log import Log
from reticent.streams.settings import configuration

HISTORY = 10
MAX_BYTES = 300 * 1024  # as JSON. They share a record with the settings.
_SLOT = "weights:slot:"


class Version(Struct, frozen=True):
    number: int
    ts: float
    corrections: int
    previous: int
    in_force: bool


async def apply(log: Log, weights: Weights) -> Version:
    """Every partition folds with them from its next event on."""
    if len(encode(weights)) > MAX_BYTES:
        raise ReticentError("these weights are over 300 KiB; write them with --out FOLDER, and set `models.path` to it")
    logged = (await configuration.require_current(log)).configuration
    if weights.previous != logged.weights.number:
        raise ReticentError(f"version {logged.weights.number} has come into force since this retraining; train again")
    weights = replace(weights, number=max(await _known(log, logged.weights)) + 1, ts=time.time())
    await log.note(f"{_SLOT}{weights.number % HISTORY}", encode(weights))
    return await _publish(log, weights)


async def versions(log: Log) -> list[Version]:
    """Newest first."""
    in_force = (await configuration.require_current(log)).configuration.weights
    known = await _known(log, in_force)
    return [_version(known[number], number == in_force.number) for number in sorted(known, reverse=True)]


async def roll_back(log: Log, number: int | None = None) -> Version:
    """Without a number, to the version before the one in force. Repeated, it goes further back."""
    in_force = (await configuration.require_current(log)).configuration.weights
    if number is None and not in_force.number:
        raise ReticentError("nothing learned is in force, so there is nothing to roll back")
    number = in_force.previous if number is None else number
    if (weights := (await _known(log, in_force)).get(number)) is None:
        raise ReticentError(f"there is no version {number}; `reticent weights show` lists them")
    return await _publish(log, weights)


async def _known(log: Log, in_force: Weights) -> dict[int, Weights]:
    noted = [decode(raw, Weights) for raw in (await log.notes(_SLOT)).values()]
    return {weights.number: weights for weights in (Weights(), *noted, in_force)}


async def _publish(log: Log, weights: Weights) -> Version:
    logged = (await configuration.require_current(log)).configuration
    await configuration.publish(log, replace(logged, weights=weights))
    return _version(weights, in_force=True)


def _version(weights: Weights, in_force: bool) -> Version:
    return Version(weights.number, weights.ts, weights.corrections, weights.previous, in_force)
