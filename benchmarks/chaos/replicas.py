"""Faults of one broker among three, with replication 3. The bot must go on soon, and call the LLM for nothing twice."""

import os
import signal
import time
from contextlib import closing, suppress

from kafka.admin import KafkaAdminClient
from kafka.errors import KafkaError

from reticent.schemas.events import Outcome
from reticent.streams.drivers.kafka.connection import connect
from tests.support.fake_llm import Step, fresh_reply
from tests.support.fake_telegram import GROUP
from tests.support.waiting import wait_until

REPLY_SECONDS = 45
QUESTIONS = 8  # in chats of their own, both just before the fault and just after it
CALL_SECONDS = 2  # so that calls are under way when the fault comes


def kill_one(world):
    broker = world.random.choice(world.broker.brokers)
    _strike(world, "killing a broker", broker.stop, broker.start)


def freeze_controller(world):
    """The worst case, since the others must first elect a controller, which then waits a whole session."""
    _freeze(world, "freezing the controller's broker", world.broker.brokers[_controller(world) - 1])


def freeze_another(world):
    controller = _controller(world)
    _freeze(
        world, "freezing another broker", world.random.choice([b for b in world.broker.brokers if b.node != controller])
    )


def shortfalls(world, audit):
    recorded = sum(event.calls for event in audit.events if isinstance(event, Outcome))
    found = {
        "faults after which replies were late": [f for f, s in world.reply_seconds.items() if s > REPLY_SECONDS],
        "repeated LLM calls": range(
            len(world.llm.requests) - recorded
        ),  # an outcome counts only the call that led to it
    }
    return {kind: cases for kind, cases in found.items() if cases}


def _freeze(world, name, broker):
    """It takes connections and answers nothing, unlike a killed one."""
    send = broker.process.send_signal
    _strike(world, name, lambda: send(signal.SIGSTOP), lambda: send(signal.SIGCONT))


def _strike(world, name, begin, end):
    def ask(chats):
        for chat in chats:
            message = world.telegram.say(f"@johnny_bot how do I restart unit {-chat}?", chat=chat)
            world.said.add((str(chat), str(message["message_id"])))

    wait_until(lambda: _are_in_sync(world), 180)
    chats = [GROUP - 1000 * (1 + len(world.reply_seconds)) - number for number in range(2 * QUESTIONS)]
    world.llm.default = lambda body: Step(fresh_reply(body), delay=CALL_SECONDS)
    ask(chats[:QUESTIONS])
    wait_until(lambda: any(f"unit {-chats[0]}?" in str(body) for body in world.llm.bodies[-50:]))
    started = time.time()
    begin()
    try:
        ask(chats[QUESTIONS:])
        wait_until(lambda: {post["chat"] for post in list(world.telegram.sent)} >= set(chats), 240)
    finally:
        end()
    world.reply_seconds[name] = max(post["ts"] for post in world.telegram.sent if post["chat"] in chats) - started
    world.faults[name] += 1
    print(
        f"  replies: all within {world.reply_seconds[name]:.0f} s of {name}, at load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def _controller(world):
    with closing(connect(KafkaAdminClient, world.deployment.kafka)) as admin:
        return admin.describe_metadata_quorum()["topics"][0]["partitions"][0]["leader_id"]


def _are_in_sync(world):
    """Also hands each partition back to its first leader, so that every broker has work when it is struck."""
    time.sleep(1)
    with suppress(KafkaError), closing(connect(KafkaAdminClient, world.deployment.kafka)) as admin:
        partitions = [partition for topic in admin.describe_topics() for partition in topic["partitions"]]
        if all(len(partition["isr_nodes"]) == 3 for partition in partitions):
            if all(partition["leader_id"] == partition["replica_nodes"][0] for partition in partitions):
                return True
            admin.elect_leaders(0, raise_errors=False)
    return False
