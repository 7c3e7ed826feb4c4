"""The runs: which faults strike which driver, and what must be found when the write order is broken on purpose."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.chaos import faults, replicas, worker
from benchmarks.chaos.audit import settle
from benchmarks.chaos.world import DEFAULT_TIMES, SHORT_TIMES, World


class Run(NamedTuple):
    faults: list[Callable]
    brokers: int = 1
    sabotage: Callable | None = None
    must_find: str = ""


def kills(each):
    return partial(faults.kills, each=each)


def freeze(role, step):
    return partial(faults.freeze, role=role, step=step)


def kill_at(role, step):
    return partial(faults.kill_at, role=role, step=step)


EVERYWHERE = [faults.poison, faults.bad_llm, faults.bad_platform, faults.rolling_restart_with_new_settings]
FREEZES = [freeze(role, step) for role in ("fold", "delivery") for step in worker.STEPS] + [freeze("llm", "sent")]
BROKER = [faults.broker_restart, faults.stop_without_broker, faults.recovery_after_compaction]

RUNS = {
    "kafka": Run([*[kills(5)] * 5, *FREEZES, *BROKER, faults.join_and_leave, *EVERYWHERE]),
    "embedded": Run([kills(10), kills(10), faults.full_disk, faults.full_disk, *EVERYWHERE], brokers=0),
    "three-brokers": Run([replicas.kill_one, replicas.freeze_controller, replicas.freeze_another], brokers=3),
    "short": Run([faults.poison, kills(1), freeze("fold", "deciding"), freeze("delivery", "committed")]),
    "short-embedded": Run([faults.poison, kills(2), faults.full_disk], brokers=0),
    "no-fencing": Run(
        [freeze("fold", "deciding")],
        sabotage=worker.no_fencing,
        must_find="chats whose decisions differ from the replay",
    ),
    "rows-before-outputs": Run(
        [kill_at("fold", "committed")] * 3, sabotage=worker.rows_before_outputs, must_find="messages with no decision"
    ),
    "send-before-ledger": Run(
        [kill_at("delivery", "begun")] * 3, sabotage=worker.send_before_ledger, must_find="actions sent twice"
    ),
}


def perform(run, folder, seed, broker):
    """Returns the world after its faults, its audit, and what the audit found."""
    times = DEFAULT_TIMES if run.brokers == 3 else SHORT_TIMES
    with World(folder, seed, broker if run.brokers else None, run.sabotage, times) as world:
        for fault in [faults.warm_up, *world.random.sample(run.faults, len(run.faults))]:
            world.wait_until_ready()
            fault(world)
        audit, found = settle(world, 15 if run.sabotage else 180)
        return world, audit, found | (replicas.shortfalls(world, audit) if run.brokers == 3 else {})
