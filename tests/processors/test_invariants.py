"""Seeded random logs, with every kind of event, against what must always hold."""

import itertools
import random
from collections import defaultdict
from operator import attrgetter

import pytest
from msgspec.structs import astuple, replace

from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Engine
from reticent.schemas.codec import decode_event, decode_state, encode, encode_lines, encode_state, to_event
from reticent.schemas.events import Configuration, Snapshot, Tick
from reticent.schemas.outputs import DeadLetter, Decision, Prompt
from reticent.streams.drivers.parallel_replay import ParallelReplay
from reticent.streams.drivers.replay import Replay
from reticent.streams.readers.source import Batch
from reticent.streams.settings.models import load_models
from tests.support.chat import BOT, START, Chat

TEXTS = [
    *("Johnny, what is {}?", "Johnny, so about {},", "@johnny_bot", "Джонни, спс", "yes", "and how do I undo {}?"),
    *("does anyone know {}?", "Bo, lunch at {}?", "you idiot, {} is broken", "Johnny, I want to die", "", "{}"),
    *("Johnny, draw a picture of {} cats", "/why", "/forget", "/mute 1m", "/preset lively", "/memory"),
]
CHANGES = [{"cooldown.seconds": 0}, {"cooldown.seconds": 90}, {"share.action": "pending"}, {"bot.names": ["Bo"]}]
SETTINGS = BOT | {"unasked.enabled": True, "images.generate": True, "insights.enabled": True}
SEEDS = range(6)


def random_fields(dice, number):
    kind = dice.choices(["message", "edit", "delete", "settings", "fact"], [40, 2, 2, 1, 1])[0]
    earlier, text = str(dice.randint(max(0, number - 12), number)), dice.choice(TEXTS).format(dice.randrange(5))
    if kind != "message":
        return {
            "type": kind,
            "id": earlier,
            "text": text,
            "set": dice.choice(CHANGES),
            "user": "u1",
            "message": earlier,
        }
    who = dice.choice(["u1", "u1", "u2", "u3", "u4", "bot", "robo"])
    author = {"id": who, "name": who, "is_bot": who == "robo", "is_admin": who == "u4"}
    extras = dice.choice(
        [{}] * 6 + [{"reply_to": earlier}, {"album": "a", "image": "i"}, {"thread": "t"}, {"id": earlier}]
    )
    return {"type": kind, "id": str(number), "author": author, "text": text} | extras


def random_log(seed, speech="assumed", size=600):
    """With reported speech, most prompts get an outcome a little later."""
    dice, now, engine = random.Random(seed), START, Engine(load_models())
    log, unreported = [Configuration(speech=speech, settings=SETTINGS)], []
    engine.fold(log)
    for number in range(size):
        now += dice.choice([0, 0, 1, 1, 2, 5, 20, 200])
        wild = dice.choice([0] * 200 + [-1e5, 3e8])
        fields = random_fields(dice, number) | {"chat": dice.choice("ab"), "ts": now + wild}
        fields["private"] = fields["chat"] == "b" and seed % 2 == 0
        if unreported and dice.random() < 0.3:
            prompt, status = unreported.pop(0), dice.choice(["delivered", "delivered", "failed", "unknown"])
            fields = {"type": "outcome", "chat": prompt.chat, "ts": now, "id": prompt.id, "message": prompt.message}
            fields |= {"status": status, "text": "Like so?", "sent": [f"r{number}"] * (status == "delivered")}
        log.append(to_event(fields))
        unreported += [output for output in engine.fold(log[-1:]) if isinstance(output, Prompt) and dice.random() < 0.9]
    return log + [Tick(chat=chat, ts=now + 80_000) for chat in "ab"]


def run(log, size):
    engine = Engine(load_models())
    outputs = [output for start in range(0, len(log), size) for output in engine.fold(log[start : start + size])]
    return outputs + engine.finish()


def decisions(outputs):
    return [output for output in outputs if isinstance(output, Decision)]


@pytest.fixture(params=["assumed", "reported", "shadow"])
def speech(request):
    return request.param


@pytest.mark.parametrize("seed", SEEDS)
def test_values_stay_in_range_and_every_pending_ends_once(seed, speech):
    log = random_log(seed, speech)
    outputs = run(log, 100)
    assert not [output for output in outputs if isinstance(output, DeadLetter)]
    actions = defaultdict(list)
    for decision in decisions(outputs):
        assert all(0 <= value <= 10 for value in (*astuple(decision.state), *astuple(decision.pseudo_markers)))
        assert 0 <= decision.bot_share <= 1
        actions[decision.chat, decision.message].append(decision.action == "pending")
    assert set(actions) == {(event.chat, event.id) for event in log if type(event).__name__ == "Message"}
    assert {tuple(history) for history in actions.values()} == {(False,), (True, False)}
    prompts = [output.id for output in outputs if isinstance(output, Prompt) and not output.late_call]
    answers = sum(decision.action == "answer" for decision in decisions(outputs))
    assert len(prompts) == len(set(prompts)) == (answers if speech == "reported" else 0)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_the_batch_size_changes_no_byte(seed, speech):
    log = random_log(seed, speech)
    assert len({encode(run(log, size)) for size in (1, 7, len(log))}) == 1


def test_several_jobs_change_no_byte(speech):
    batches = [
        Batch.of(list(enumerate(log))[start : start + 70], "offset", partition=partition)
        for partition, log in enumerate(random_log(seed, speech, 300) for seed in SEEDS[:2])
        for start in range(0, 210, 70)  # it ends before the last ticks
    ]
    what_if = Overlay(forced={"cooldown.seconds": 25})
    one, three = Replay(load_models(), what_if), ParallelReplay("", what_if, 3)
    alone, shared = (b"".join(encode_lines(each.decisions) for each in replay.run(batches)) for replay in (one, three))
    assert alone == shared != b""


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_ticks_between_events_change_no_decision(seed, speech):
    log = [event for event in random_log(seed, speech) if isinstance(event, Configuration) or START <= event.ts < 2e9]
    log[1:] = sorted(log[1:], key=lambda event: event.ts)
    ticked = log[:2]
    for before, event in itertools.pairwise(log):
        ticked += [Tick(chat=event.chat, ts=(before.ts + event.ts) / 2), event]
    by_chat = attrgetter("chat")
    assert sorted(decisions(run(ticked, 50)), key=by_chat) == sorted(decisions(run(log, 50)), key=by_chat)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_stored_state_or_a_snapshot_goes_on_exactly(seed, speech):
    log = random_log(seed, speech)
    whole = Engine(load_models())
    whole.fold(log[:300])
    stored = {key: decode_state(encode_state(state)) for key, state in whole.chats.items()}
    snapshots = [decode_event(encode(Snapshot(chat=key, ts=START, state=state))) for key, state in stored.items()]
    before = {key: (state, replace(state)) for key, state in whole.chats.items()}
    expected = encode(whole.fold(log[300:]))
    assert encode(Engine(load_models(), chats=stored).fold([log[0], *log[300:]])) == expected
    assert encode(Engine(load_models()).fold([log[0], *snapshots, *log[300:]])) == expected
    assert all(state == copy for state, copy in before.values()), "the fold changed a state that it was given"


@pytest.mark.parametrize("letter", ["x", "😀", "\x01"])
def test_state_and_outputs_stay_under_512_kib(letter):
    chat = Chat(SETTINGS | {"cooldown.seconds": 5000, "context.tokens": 10**6}, speech="reported")
    for number in range(120):
        who = f"{number:0128}"
        fields = {"id": who, "author": {"id": who, "name": letter * 5000}, "image": "i" * 256, "thread": "t" * 128}
        chat.say("P", f"Johnny, why {number} {letter * 20_000}?", reply_to="p", reply_to_text=letter * 9000, **fields)
        chat.event("fact", user=who, text=letter * 5000, message=who)
    assert len(chat.state.pacing.tasks) == 10
    assert max(len(encode(record)) for record in [chat.state, *chat.outputs]) < 512 * 1024
