"""Trains on the corrections, and replays the log to see what that does. It changes nothing."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import name_of
from reticent.lab.scenarios.check import load_all
from reticent.lab.scenarios.play import play
from reticent.lab.scenarios.syntax import Scenario
from reticent.lab.terminal import plain
from reticent.lab.training.teaching.lessons import lesson
from reticent.lab.training.teaching.reading import Chat, read
from reticent.lab.training.teaching.replaying import Replayed, as_of_today
from reticent.lab.training.teaching.results import Flip, Retrained, Verdict
from reticent.lab.training.teaching.review import has_corrections, newest_first, reviewed, teachable
from reticent.processors.engine import Models
from reticent.schemas import ids
from reticent.schemas.events import Correction
from reticent.schemas.weights import Weights
from reticent.streams.readers.source import Source

MAX_FLIPS = 200
_ROUNDS = 5


def retrain(
    source: Source,
    setup: Setup,
    extra: Sequence[Correction] = (),
    *,
    fresh: bool = False,
    guards: Sequence[Path] = (),
) -> Retrained:
    """It starts from version 0, so a correction that is withdrawn or erased is unlearned.

    That would also lose the corrections that retention has dropped. If there are any, it goes on from the weights in
    force instead, unless it is to be `fresh`.
    """
    began, matrix = time.monotonic(), load_all(list(guards))
    chats, configuration = read(source, setup, extra, others=True)
    in_force = configuration.weights
    before = [Replayed(chat, as_of_today(chat, setup, in_force)) for chat in chats]
    weights, after = _train(before, setup.models, in_force, fresh)

    pairs = list(zip(before, after, strict=True))
    found = [each for old, new in pairs if has_corrections(old.chat) for each in reviewed(old.as_logged(setup), new)]
    held_before, held = _held(before), _held(after)
    flips = sorted((flip for pair in pairs for flip in _flips(*pair)), key=lambda f: f.ts)
    broken = [f"the correction of #{plain(id)} in {plain(chat)}" for _, chat, id in sorted(held_before - held)]
    old = setup.deployed(configuration)
    new = old.changed(weights=weights or in_force)
    broken += [f"the scenario {plain(each.title)!r}" for each in matrix if _passes(each, old) > _passes(each, new)]
    return Retrained(
        weights=weights,
        corrections=newest_first(found),
        held_before=len(held_before),
        held=len(held),
        flips=flips[-MAX_FLIPS:],
        flipped=len(flips),
        messages=sum(len(each.moments) for each in after),
        broken=broken,
        seconds=round(time.monotonic() - began, 1),
    )


def _train(
    before: list[Replayed], base: Models, in_force: Weights, fresh: bool
) -> tuple[Weights | None, list[Replayed]]:
    """What is learned changes a chat's course, and with it the later moments. So it goes in rounds."""
    from reticent.lab.training.teaching.trainer import Trainer  # it loads scipy

    taught = {_checksum(each.chat, case.moment.message.id) for each in before for case, _ in teachable(each)}
    known = {_checksum(each.chat, message) for each in before for message in _still_known(each)}
    learned = set(ids.each_of(in_force.learned))
    dropped = set() if fresh else learned - known
    is_outdated = bool(learned - dropped - taught) or (fresh and in_force.number > 0)
    if not (is_outdated or any(_unlearned(before))):
        return None, before

    trainer = Trainer(base, in_force if dropped else Weights(), before)
    trials = before
    parts = [(each.cropped(), each.setup) for each in before if has_corrections(each.chat)]
    for _ in range(_ROUNDS):
        weights = trainer.fit(trials, in_force.number, taught | dropped)
        trials = [Replayed(part, setup.changed(weights=weights)) for part, setup in parts]
        if not any(_unlearned(trials)):
            break
    return weights, [Replayed(each.chat, each.setup.changed(weights=weights)) for each in before]


def _checksum(chat: Chat, message: str) -> bytes:
    return ids.checksum(f"{chat.key}\n{message}")


def _still_known(replayed: Replayed) -> Iterator[str]:
    """The corrected messages that retention has not dropped, and the withdrawn ones."""
    return (id for id, correction in replayed.chat.corrections.items() if not correction.want or replayed.case(id))


def _unlearned(replays: list[Replayed]) -> Iterator[bool]:
    for each in replays:
        yield from (not lesson(each, case, want, each.setup.in_force).is_known for case, want in teachable(each))


def _held(replays: list[Replayed]) -> set[tuple[str, str, str]]:
    return {case.moment.key for each in replays for case, want in teachable(each) if case.moment.ends_as(want)}


def _flips(before: Replayed, after: Replayed) -> Iterator[Flip]:
    chat = before.chat
    for id, old in before.moments.items():
        is_corrected = id in chat.corrections and chat.corrections[id].want
        if not is_corrected and (new := after.moments.get(id)) and new.decision.action != old.decision.action:
            yield Flip(
                source=chat.source,
                chat=chat.id,
                message=id,
                ts=old.arrival.ts,
                author=name_of(old.message.author),
                text=old.message.text,
                before=Verdict.of(old),
                after=Verdict.of(new),
            )


def _passes(scenario: Scenario, setup: Setup) -> bool:
    return all(result.passed for result in play(scenario, setup))
