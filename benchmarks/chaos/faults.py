"""The faults. Each leaves one live worker for every role, and fails unless it really happened."""

import asyncio
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from kafka.admin import ConfigResource, KafkaAdminClient

from benchmarks.chaos.audit import waiting_tasks
from benchmarks.chaos.worker import STEPS
from reticent.schemas.codec import encode
from reticent.streams.log import Entry
from tests.support.fake_llm import Step, fresh_reply
from tests.support.fake_telegram import GROUP
from tests.support.waiting import wait_until

TRAP_SECONDS = 60


def kills(world, each):
    """kill -9 of every role at once, at a step of a commit or at a random moment."""

    def torment(role):
        choose = random.Random(f"{world.seed} {role} {world.faults['kill -9']}")
        steps = () if role == "intake" else STEPS if world.broker else ("begun", "committed")
        trapped = 0
        for _ in range(each):
            worker, step = world.workers[role], choose.choice([*steps, None])
            if choose.random() < 0.85:  # otherwise it dies while it starts or recovers
                world.wait_until_ready(worker)
            time.sleep(choose.uniform(0, 2))
            trapped += bool(step and worker.trap(step, "kill", seconds=4))
            worker.kill()
            world.workers[role] = world.start(role)
        return trapped

    with ThreadPoolExecutor() as pool:
        world.faults["kill -9 inside a commit"] += sum(pool.map(torment, world.roles))
    world.faults["kill -9"] += each * len(world.roles)


def kill_at(world, role, step):
    assert world.workers[role].trap(step, "kill", TRAP_SECONDS), f"{role} committed nothing"
    world.workers[role].kill()
    world.workers[role] = world.start(role)
    world.faults.update(["kill -9", "kill -9 inside a commit"])


def freeze(world, role, step):
    """A worker stops in the middle of a commit, another takes over and works, and the first goes on."""
    frozen = world.workers[role]
    assert frozen.trap(step, "freeze", TRAP_SECONDS), f"{role} committed nothing"
    successor = world.workers[role] = world.start(role)
    world.wait_until_ready(successor)
    time.sleep(2)
    joins = frozen.joins()
    frozen.thaw()
    wait_until(lambda: frozen.joins() > joins and frozen.ready())  # it has finished its stale commit, and is back
    world.retire(frozen)
    world.faults["freeze and takeover"] += 1


def join_and_leave(world):
    extra = [world.start(role) for role in ("fold", "fold", "llm", "delivery", "delivery")]
    world.wait_until_ready(*extra)
    time.sleep(2)
    for worker in world.random.sample(extra, len(extra)):
        world.retire(worker)
    world.faults["join and leave"] += len(extra)


def rolling_restart_with_new_settings(world):
    for role in world.roles:
        wait_until(lambda: waiting_tasks(world))
        world.cooldown = world.random.choice([seconds for seconds in (1, 3, 5) if seconds != world.cooldown])
        command = [Path(sys.executable).with_name("reticent"), "settings", "apply"]
        subprocess.run([*command, "--config", world.write_settings("reticent")], check=True, capture_output=True)
        world.retire(world.workers[role])
        world.workers[role] = world.start(role)
        world.wait_until_ready()
        world.faults.update(["settings change", "rolling restart"])


def broker_restart(world):
    world.broker.restart()
    world.faults["broker restart"] += 1


def stop_without_broker(world):
    world.broker.stop()
    with ThreadPoolExecutor() as pool:
        list(pool.map(world.retire, world.workers.values()))
    world.broker.start()
    world.workers = {role: world.start(role) for role in world.roles}
    world.faults["SIGTERM with the broker down"] += len(world.roles)


def recovery_after_compaction(world):
    eager = {"segment.ms": "1000", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "1000"}
    eager["min.compaction.lag.ms"] = "0"
    tables = [f"{role}-table" for role in ("fold", "llm", "delivery")]

    def oldest_positions():
        return [next(row.offset for row in world.log.read(table) if row.key == "@position") for table in tables]

    before = oldest_positions()
    with closing(KafkaAdminClient(bootstrap_servers=world.broker.address)) as admin:
        prefix = world.deployment.kafka.prefix
        admin.alter_configs([ConfigResource("topic", f"{prefix}.{table}", eager) for table in tables])
    wait_until(lambda: all(now > then for now, then in zip(oldest_positions(), before, strict=True)), 120)
    kills(world, 1)
    world.faults["recovery after compaction"] += 1


def poison(world):
    head = b'{"type":"message","chat":"c","id":"1","author":{"id":"u"},'
    events = [b"\xff\xfe", b"", b'{"type":"vote","chat":"c","ts":1}', head + b'"ts":NaN}', b"[" * 100_000]
    events += [head + b'"ts":1,"text":"' + b"x" * 2_000_000 + b'"}']
    events += [encode({"type": "settings", "chat": "c", "ts": 1, "set": {"kafka.brokers": []}})]
    entries = [Entry("events", "c", value) for value in events]
    entries += [Entry(topic, "c", b"{not json") for topic in ("prompts", "responses")]
    # Not poison, but filed under another chat's key: it must still reach its own chat's state.
    source = f"telegram:{world.telegram.token.split(':')[0]}"
    stray = {"type": "message", "source": source, "chat": GROUP, "ts": time.time(), "author": {"id": 9}, "text": "hi"}
    for key in "abcd":
        world.said.add((str(GROUP), name := f"stray-{world.poison}-{key}"))
        asyncio.run(world.log.append([Entry("events", key, encode(stray | {"id": name}))]))
    asyncio.run(world.log.append(entries))
    world.poison += len(entries)
    world.faults["poison record"] += len(entries)


def bad_llm(world):
    limited = Step(status=429, headers={"Retry-After": "1"})
    for step in (Step(drop=True), Step(status=503), limited, Step("Reply late.", delay=6)):
        calls, world.llm.default = len(world.llm.requests), step
        wait_until(lambda calls=calls: len(world.llm.requests) > calls + 12)
        world.faults["LLM down, limited or slow"] += 1
    world.llm.default = fresh_reply


def bad_platform(world):
    calls = len(world.telegram.called("sendMessage"))
    world.telegram.fail("sendMessage", "drop", "lose", {"code": 429, "description": "slow down", "retry_after": 1})
    wait_until(lambda: len(world.telegram.called("sendMessage")) > calls + 3)
    world.faults["send cut off or refused"] += 3


def full_disk(world):
    """A limit on the size of files makes writes fail, as a full disk does, with no need to mount one."""
    worker = world.workers["all"]
    assert worker.trap("begun", "fill", TRAP_SECONDS)
    worker.process.join(60)
    assert worker.process.exitcode == 2 and "disk is full" in worker.output.read_text(), f"see {worker.output}"
    world.workers["all"] = world.start("all")
    world.faults["full disk"] += 1


def warm_up(world):
    wait_until(lambda: len(world.telegram.sent) >= 8)
