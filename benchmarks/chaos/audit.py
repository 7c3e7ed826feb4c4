"""Compares what the workers did with a replay of their log, and with the platform's own record."""

import asyncio
import time
from collections import Counter, defaultdict
from contextlib import suppress

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, decode_event, encode, encode_state
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Message, Outcome
from reticent.schemas.outputs import Decision
from reticent.streams.maintenance.tables import tables
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.rows import DamagedState, stored_chats, stored_state

ENDINGS = {"delivered", "failed", "expired", "unknown"}


def _decisions(world):
    return [decode(stored.value, Decision) for stored in world.log.read("decisions")]


def waiting_tasks(world):
    last = {(decision.chat, decision.message): decision.action for decision in _decisions(world)}
    return [message for message, action in last.items() if action == "pending"]


class Audit:
    def __init__(self, world):
        self._world = world
        self.partitions = defaultdict(dict)  # each one's events, by offset
        for stored in world.log.read("events"):
            with suppress(BadRecord):
                self.partitions[stored.partition][stored.offset] = decode_event(stored.value)
        self.events = [event for events in self.partitions.values() for event in events.values()]
        self.decisions = _decisions(world)
        self.answers = {(d.chat, d.message): d for d in self.decisions if d.action == "answer"}
        self.endings = defaultdict(list)
        for event in self.events:
            if isinstance(event, Outcome) and event.kind == "answer":
                self.endings[event.chat, event.message].append(event.status)

    def unfinished(self):
        """What more time might still put right."""
        said = self._world.said
        logged = {(event.chat, event.id) for event in self.events if isinstance(event, Message)}
        last = {(decision.chat, decision.message): decision.action for decision in self.decisions}
        return {
            "lost events": said - logged,
            "messages with no decision": said - last.keys(),
            "forgotten pending tasks": [message for message, action in last.items() if action == "pending"],
            "answers with no ending": self.answers.keys() - self.endings.keys(),
        }

    def wrong(self, stored, positions):
        decided, states = self._replay(positions)
        live = defaultdict(list)
        for decision in self.decisions:
            live[decision.key].append(encode(decision))
        letters = sum(1 for _ in self._world.log.read("dead"))
        return {
            "chats whose decisions differ from the replay": _differing(decided, live),
            "chats whose final state differs from the replay": _differing(states, stored),
            "answers that ended twice or oddly": [
                answer for answer, ends in self.endings.items() if len(ends) > 1 or ends[0] not in ENDINGS
            ],
            "dead letters too many or too few": range(abs(letters - self._world.poison)),
            **self._against_the_platform(),
        }

    def _replay(self, positions):
        """As far as the fold had come: the last outcome or tick may have been on its way when it stopped."""
        decided, states, models = defaultdict(list), {}, load_models()
        for number, events in self.partitions.items():
            engine = Engine(models)
            for output in engine.fold([event for offset, event in events.items() if offset < positions[number]]):
                if isinstance(output, Decision):
                    decided[output.key].append(encode(output))
            states |= {key: encode_state(state) for key, state in engine.chats.items()}
        return decided, states

    def _against_the_platform(self):
        posts = Counter(
            (str(post["chat"]), str(post["reply_to"]), "answer" if post["text"].startswith("Reply") else "notice")
            for post in self._world.telegram.sent
        )
        places = {(*answer[:1], d.target or d.message, "answer"): answer for answer, d in self.answers.items()}
        status = {place: self.endings.get(answer, [None])[0] for place, answer in places.items()}
        return {
            "actions sent twice": [place for place, count in posts.items() if count > 1],
            "answers sent, but not recorded as delivered or unknown": [
                place for place in posts if place[2] == "answer" and status.get(place) not in ("delivered", "unknown")
            ],
            "answers recorded as delivered, but not sent": [
                place for place, ending in status.items() if ending == "delivered" and place not in posts
            ],
        }


async def _final_states(log):
    """And each partition's position. Claiming the tables also ends the transactions that workers have left open."""
    async with tables(log, "fold") as held:
        states = {key: _encoded_state(table, key) for table in held for key in stored_chats(table)}
        return states, [table.position for table in held]


def _encoded_state(table, key):
    """Deltas of two writers do not fit together, and such a state differs from any replay's."""
    try:
        return encode_state(stored_state(table, key))
    except DamagedState:
        return b""


def _differing(expected, found):
    return [key for key in expected.keys() | found.keys() if expected.get(key) != found.get(key)]


def settle(world, seconds):
    """Let the talk end and the workers finish. Returns the audit, and each kind of fault that it finds."""
    world.hush()
    world.wait_until_ready()
    deadline = time.monotonic() + seconds
    while any(Audit(world).unfinished().values()) and time.monotonic() < deadline:
        time.sleep(1)
    for worker in world.workers.values():
        world.retire(worker)
    final = asyncio.run(_final_states(world.log))
    audit = Audit(world)
    return audit, {kind: cases for kind, cases in (audit.unfinished() | audit.wrong(*final)).items() if cases}
