"""What must hold at the end of a simulated run."""

from collections import Counter
from contextlib import closing

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, decode_event, decode_state, encode
from reticent.schemas.events import Message, Outcome
from reticent.schemas.outputs import Decision, action_id
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.log import Entry
from reticent.streams.settings.models import load_models
from tests.support.simulation.world import World


def simulate(folder, seed, **options):
    """Run and check. A failure names the seed, which repeats it."""
    try:
        world = World(folder, seed, **options).run()
        check(world)
    except Exception as error:
        raise AssertionError(f"seed {seed}: {error}") from error
    return world


def check(world):
    log = EmbeddedLog(world.folder)
    with closing(log.store):
        rows = EmbeddedPartition(log.store, "fold").scan("chat:")
        states = {name.removeprefix("chat:"): decode_state(value) for name, value in rows}
        stored = [decode_event(stored.value) for stored in log.read("events")]
        assert not list(log.read("dead")), "there is a dead letter"
    events = [decode_event(value) for _, value in sorted(world.folded.items())]
    decisions = [decode(value, Decision) for value in _committed(world, "decisions")]

    assert _fold(events) == (states, decisions), "the states or decisions differ from a fresh fold of the events"
    assert _fold(stored)[0] == states, "the states differ from a fold of the stored log"
    _check_decided_once(world, decisions)
    _check_sent_once(world, decisions, [decode_event(value) for value in _committed(world, "events")])


def _committed(world, topic):
    return [item.value for item in world.history if isinstance(item, Entry) and item.topic == topic]


def _fold(events):
    engine = Engine(load_models())
    return engine.chats, [
        decode(encode(output), Decision) for output in engine.fold(events) if isinstance(output, Decision)
    ]


def _check_decided_once(world, decisions):
    said = sorted(event.id for event in world.conditions.script if isinstance(event, Message))
    final = sorted(decision.message for decision in decisions if decision.action != "pending")
    assert final == said, "a message was lost, or decided twice"


def _check_sent_once(world, decisions, events):
    assert max(Counter(part for _, part, _ in world.posts).values(), default=1) == 1, "a part was sent twice"
    for decision in decisions:
        if decision.action not in ("answer", "reaction"):
            continue
        action = action_id(decision.key, decision.message, decision.action)
        outcomes = [event for event in events if isinstance(event, Outcome) and event.id == action]
        assert len(outcomes) == 1, f"the {decision.action} to {decision.message} ended {len(outcomes)} times"
        [outcome], posted = outcomes, [text.strip() for id, _, text in world.posts if id == action]
        if decision.action == "reaction":
            assert outcome.status != "delivered" or action in world.reactions, "a reaction was lost"
        elif outcome.status == "delivered":
            assert "\n\n".join(posted) == outcome.text, "a delivered answer differs from what was posted"
        elif outcome.status == "unknown":
            assert all(text in outcome.text for text in posted), "two answers were mixed"
        else:
            assert len(posted) == len(outcome.sent), "a part was posted and not reported"
        if not world.conditions.fault_rate:
            assert outcome.status in ("delivered", "unknown"), "a crash cost an answer"
