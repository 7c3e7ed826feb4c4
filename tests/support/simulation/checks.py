"""What must hold at the end of a simulated run."""

from collections import Counter
from contextlib import closing

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, decode_event, encode
from reticent.schemas.events import Delete, Edit, Erasure, Message, Outcome, Snapshot
from reticent.schemas.outputs import Decision, Prompt, action_id
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.log import Entry
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.rows import stored_states
from tests.support.simulation.script import TRACER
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
        states = dict(stored_states(EmbeddedPartition(log.store, "fold")))
        stored = [decode_event(stored.value) for stored in log.read("events")]
        recorded = [decode(stored.value, Decision) for stored in log.read("decisions")]
        assert not list(log.read("dead")), "there is a dead letter"
    events = [decode_event(value) for _, value in sorted(world.folded.items())]
    decisions = [decode(value, Decision) for value in _committed(world, "decisions")]

    assert _fold(events) == (states, decisions), "the states or decisions differ from a fresh fold of the events"
    assert recorded == decisions, "a recorded decision has changed"
    _check_replay(stored, events, states)
    _check_erased(world, events, stored)
    _check_decided_once(world, decisions)
    written = [decode_event(value) for value in _committed(world, "events")]
    _check_sent_once(world, decisions, written)
    outcomes = [event for event in written if isinstance(event, Outcome)]
    _check_effects(world, outcomes)
    _check_reminders(world, outcomes)


def _committed(world, topic):
    return [item.value for item in world.history if isinstance(item, Entry) and item.topic == topic]


def _fold(events):
    engine = Engine(load_models())
    return engine.chats, [
        decode(encode(output), Decision) for output in engine.fold(events) if isinstance(output, Decision)
    ]


def _check_replay(stored, events, states):
    """The log lacks the erased words, but each chat replays exactly from its snapshot on."""
    assert _fold(stored)[0] == states, "the states differ from a fold of the stored log"
    replayed, live = Engine(load_models()), iter(Engine(load_models()).fold_each(events))
    inexact = {event.key for event in stored if isinstance(event, Snapshot)}
    for event, outputs in zip(stored, replayed.fold_each(stored), strict=True):
        if isinstance(event, Snapshot):
            inexact.remove(event.key)
        else:
            both = [[output for output in side if isinstance(output, Decision)] for side in (outputs, next(live))]
            assert getattr(event, "key", "") in inexact or both[0] == both[1], "the replay differs after an erasure"


def _check_erased(world, events, stored):
    """What must go is worked out from the events alone, and not taken from the fold."""
    messages, tracers, causes = {}, {}, {}  # by message id; a cause is the chat with a deleted id or a `/forget`
    for event in events:
        if isinstance(event, Delete):
            causes.setdefault(event.id, []).append((event.key, event.id))
        elif isinstance(event, Message) and event.id not in messages and event.text == "/forget":
            theirs = [id for id, old in messages.items() if (old.key, old.author.id) == (event.key, event.author.id)]
            for id in theirs:
                causes.setdefault(id, []).append((event.key, event.id))
        if isinstance(event, Message):
            messages.setdefault(event.id, event)
    for event in world.conditions.script:
        if isinstance(event, Message | Edit):
            tracers.setdefault(event.id, set()).update(TRACER.findall(event.text))

    gone = set()
    for item in world.history:
        if isinstance(item, Prompt):
            assert gone.isdisjoint(TRACER.findall(encode(item).decode())), "erased words reached the LLM"
        elif item.topic == "erasures" and (erasure := decode(item.value, Erasure)):
            named = {(erasure.key, id) for id in ([erasure.command] if erasure.command else erasure.messages)}
            gone.update(*(tracers[id] for id in causes if not named.isdisjoint(causes[id])))
    in_files = {found for path in world.folder.iterdir() for found in TRACER.findall(path.read_text("latin-1"))}
    assert not (left := in_files & set().union(*(tracers[id] for id in causes))), f"{left} is left in the files"
    kept = {event.id: event.text for event in stored if isinstance(event, Message)}
    assert all(kept[id] == old.text for id, old in messages.items() if id not in causes), "too much was erased"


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
        elif outcome.status == "unknown" and outcome.text:
            assert all(text in outcome.text for text in posted), "two answers were mixed"
        elif outcome.status != "unknown":
            assert len(posted) == len(outcome.sent), "a part was posted and not reported"
        if not world.conditions.fault_rate:
            assert outcome.status in ("delivered", "unknown") or outcome.reason == "erased", "a crash cost an answer"


def _check_effects(world, outcomes):
    assert max(Counter(world.effects).values(), default=1) == 1, "a tool's effect happened twice"
    statuses = {outcome.id: {use.status for use in outcome.tools if use.name == "order"} for outcome in outcomes}
    assert all(statuses[prompt] & {"done", "unknown"} for prompt in world.effects), "an effect was not reported"
    assert {prompt for prompt in statuses if "done" in statuses[prompt]} <= {*world.effects}, "an effect was made up"


def _check_reminders(world, outcomes):
    script = world.conditions.script
    for place, asked in enumerate(script):
        if not (isinstance(asked, Message) and "remind" in asked.text):
            continue
        ended = [outcome for outcome in outcomes if (outcome.kind, outcome.message) == ("reminder", asked.id)]
        posted = [text for id, _, text in world.posts if id in {outcome.id for outcome in ended}]
        assert len(ended) <= 1 and len(posted) <= 1, "a reminder came twice"
        replies = {action_id(asked.key, asked.id, kind) for kind in ("answer", "notice")}
        is_confirmed = any(id in replies and "Reminder set" in text for id, _, text in world.posts)
        if is_confirmed and not any(_erases(later, asked) for later in script[place:]):
            assert ended and (ended[0].status == "unknown" or posted), "a confirmed reminder was lost"


def _erases(event, message):
    if isinstance(event, Message):
        return (event.key, event.author.id, event.text) == (message.key, message.author.id, "/forget")
    return isinstance(event, Delete) and event.id == message.id
