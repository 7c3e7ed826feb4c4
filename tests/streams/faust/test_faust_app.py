"""The public Faust app, as real worker processes on a real broker."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from msgspec import to_builtins
from msgspec.structs import replace

from reticent.processors.engine import Engine
from reticent.schemas.codec import encode, to_event
from reticent.streams.drivers.kafka.connection import PASSWORD_VARIABLE
from reticent.streams.drivers.kafka.topics import partition_of
from reticent.streams.settings.models import load_models
from tests.support.chat import Chat
from tests.support.chatter import START, chatter
from tests.support.deployed import RETICENT, Deployed, Process, fetch
from tests.support.kafka import PASSWORD, USER, Broker
from tests.support.ports import free_port
from tests.support.waiting import wait_until

HERE = Path(__file__).parent
CHATS = 8
ANGER = {"speaker": "ada", "entity": "Johnny", "opinion": "useless", "polarity": "negative"}


def environment(**more):
    return {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")} | more


class Site(ExitStack):
    """A deployment, with the Faust workers and the Kafka clients of a test."""

    def __init__(self, folder, broker):
        super().__init__()
        self.kafka, self._workers = broker.settings(session_seconds=4), count()
        names = ("brokers", "prefix", "partitions", "session_seconds")
        settings = {f"kafka.{name}": getattr(self.kafka, name) for name in names}
        self.bot = Deployed(folder, settings=settings | {"bot.names": ["Johnny"]})
        self.producer = self.client(KafkaProducer, allow_auto_create_topics=False)
        self.admin = self.client(KafkaAdminClient)
        self._reader = self.client(KafkaConsumer, isolation_level="read_committed", fetch_max_wait_ms=10)

    def client(self, kind, **options):
        return self.enter_context(closing(kind(bootstrap_servers=list(self.kafka.brokers), **options)))

    def topics(self):
        ours = (name for name in self.admin.list_topics() if name.startswith(self.kafka.prefix))
        return {name.removeprefix(f"{self.kafka.prefix}.") for name in ours}

    def send(self, topic, key, value, producer=None):
        value = value if isinstance(value, bytes) else encode(value)
        name, number = f"{self.kafka.prefix}.{topic}", partition_of(key, self.kafka.partitions)
        return (producer or self.producer).send(name, value, key.encode(), partition=number).get(60)

    def read(self, topic):
        partitions = [TopicPartition(f"{self.kafka.prefix}.{topic}", n) for n in range(self.kafka.partitions)]
        reader = self._reader
        reader.assign(partitions)
        reader.seek_to_beginning(*partitions)
        ends, records = reader.end_offsets(partitions), []
        while any(reader.position(partition) < end for partition, end in ends.items()):
            records += [record for polled in reader.poll(100).values() for record in polled]
        return [(record.key, json.loads(record.value)) for record in records]

    def worker(self, module="shown_tables"):
        port, path = free_port(), os.pathsep.join([str(HERE), str(HERE.parents[2])])
        command = [RETICENT.with_name("faust"), "-A", module, "worker", "--web-port", str(port)]
        output = self.bot.folder / f"faust-{next(self._workers)}.log"
        process = Process(command, environment(PYTHONPATH=path, **self.bot.secrets), output, cwd=self.bot.folder)
        self.callback(process.kill)
        process.get = lambda route: json.loads(fetch(f"http://127.0.0.1:{port}/{route}/") or "null")
        return process

    def statuses(self):
        """From a replay of the log, which knows nothing of statuses."""
        engine = Engine(load_models())
        engine.fold([to_event(event) for _, event in self.read("events")])
        return {chat: engine.status(chat) for chat in engine.chats}

    def folds_own(self):
        statuses = self.statuses()
        return {
            "state": {chat: to_builtins(status.state) for chat, status in statuses.items()},
            "markers": {chat: to_builtins(status.pseudo_markers) for chat, status in statuses.items()},
            "bot_share": {chat: status.bot_share for chat, status in statuses.items()},
        }


@pytest.fixture
def site(tmp_path, broker):
    with Site(tmp_path, broker) as opened:
        yield opened


def values(held):
    """The rows without their stamps. A share is worked out from its window, which thus has to be right too."""
    plain = {
        name: {chat: {key: row[key] for key in row.keys() - {"ts", "version"}} for chat, row in held[name].items()}
        for name in ("state", "markers")
    }
    shares = {}
    for chat, row in held["bot_share"].items():
        window = row["window"] or []
        shares[chat] = row["share"] if row["share"] == sum(line["own"] for line in window) / (len(window) or 1) else row
    return plain | {"bot_share": shares}


def test_importing_it_reads_the_settings_and_connects_to_nothing(tmp_path):
    (tmp_path / "other.toml").write_text(f'kafka.brokers = ["127.0.0.1:{free_port()}"]\nkafka.prefix = "shop"\n')
    program = """
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.bind") and print(event))
import faust
from reticent.faust import app
print(isinstance(app, faust.App), app.conf.id, *app.tables, app.conf.web_bind, app.boot_strategy.web_server())
"""
    run = [sys.executable, "-c", program]
    printed = subprocess.check_output(run, cwd=tmp_path, env=environment(RETICENT_CONFIG="other.toml"), text=True)
    assert printed == "True shop.faust state markers bot_share 127.0.0.1 []\n"
    assert [path.name for path in tmp_path.iterdir()] == ["other.toml"]


def test_the_role_needs_kafka(tmp_path):
    assert "set kafka.brokers" in Deployed(tmp_path).command("run", "--role", "faust", status=2).stderr


def test_over_tls_it_shows_committed_decisions_once_and_passes_a_broken_one(site, broker):
    secure = {"brokers": [broker.secure_address], "tls": True, "ca_file": str(broker.certificate)}
    secure |= {"sasl": "SCRAM-SHA-512", "username": USER}
    site.bot.configure({f"kafka.{name}": value for name, value in secure.items()})
    site.bot.secrets[PASSWORD_VARIABLE] = PASSWORD
    worker = site.worker("reticent.faust")
    wait_until(lambda: {"statuses", "faust-bot_share-changelog"} <= site.topics())

    chat = Chat()
    first, second, aborted = (chat.say("Ada", f"Johnny, you are useless, take {n}") for n in range(3))
    assert len({first.state, second.state, aborted.state}) == 3
    fold = site.client(KafkaProducer, transactional_id=site.kafka.prefix, allow_auto_create_topics=False)
    fold.init_transactions()
    last = replace(second, chat="last")
    for records, is_committed in [([first, second], True), ([aborted], False), ([b"{", first, last], True)]:
        fold.begin_transaction()
        for record in records:
            site.send("decisions", first.key, record, fold)
        fold.commit_transaction() if is_committed else fold.abort_transaction()

    def written(key):
        return [row["tension"] for name, row in site.read("faust-state-changelog") if name.decode() == key]

    wait_until(lambda: written("last"))
    assert written(first.key) == [first.state.tension, second.state.tension]
    assert worker.stop() == 0
    assert "Skipping offset" in worker.output
    assert "Traceback" not in worker.output and PASSWORD not in worker.output, worker.output


def test_the_tables_equal_the_folds_values_through_a_rebalance_and_a_kill(site):
    def talk(first, messages):
        for message in chatter(messages, chats=CHATS, first=first, seed=first):
            site.send("events", message["chat"], message)
        now = {"ts": START + first + messages}
        insight = {"type": "insight", "id": str(first), "as_of": now["ts"], "reward": 1, "path": "accepted"}
        for chat in (f"c{number}" for number in range(CHATS)):  # these move the values with no decision
            site.send("events", chat, insight | now | {"chat": chat, "opinions": [ANGER]})
            site.send("events", chat, {"type": "delete", "chat": chat, "id": str(first + messages - 1)} | now)

    def holds_all(worker):
        held = worker.get("held")
        return held and values(held) == site.folds_own()

    with site.bot.running("--role", "fold"):
        talk(0, 60)
        wait_until(lambda: len(site.bot.decisions()) >= 60)
        assert not [topic for topic in site.topics() if "faust" in topic or "status" in topic]
        mine = site.worker()
        wait_until(lambda: holds_all(mine))

        role = site.bot.start("--role", "faust")
        site.callback(role.kill)
        role.wait_for("Running faust")
        wait_until(lambda: 0 < len(mine.get("held")["state"]) < CHATS)
        talk(100, 60)
        kept = mine.get("held")["state"]
        [moved, *_] = (chat for chat in site.folds_own()["state"] if chat not in kept)
        rows = wait_until(lambda: [row for key, row in site.read("faust-state-changelog") if key == moved.encode()])
        talk(200, 60)
        role.kill()
        wait_until(lambda: holds_all(mine))

        # What a worker writes when it wakes after a takeover: an old row behind the new one.
        number = partition_of(moved, site.kafka.partitions)
        stale = {"key": moved.encode(), "value": encode(rows[0]), "partition": number}
        site.producer.send(f"{site.kafka.prefix}.faust-state-changelog", **stale).get(60)
        mine.kill()
        fresh = site.worker()
        wait_until(lambda: holds_all(fresh))
        latest = fresh.get(f"table/state/{moved}")
        wait_until(lambda: dict(site.read("faust-state-changelog"))[moved.encode()] == latest)

        for seconds in range(0, 500, 20):
            fields = {"chat": "angry", "id": str(seconds), "ts": START + seconds, "author": {"id": "ada"}}
            insult = {"type": "message", "text": "Johnny, you are useless", "features": {"tone": -1, "conflict": 1}}
            site.send("events", "angry", insult | fields)
        wait_until(lambda: "angry" in site.folds_own()["state"] and holds_all(fresh))
        [alert] = wait_until(lambda: [alert for chat, alert in site.read("faust-alerts") if chat == b"angry"])
        assert alert["tension"] >= 5
        assert fresh.stop() == 0
    assert "Traceback" not in fresh.output, fresh.output


@pytest.mark.parametrize("rounds", [2, pytest.param(30, marks=pytest.mark.exhaustive)])
def test_a_late_worker_recovers_after_each_rebalance_and_misses_no_record(site, rounds):
    worker, decision, chats = site.worker("late_worker"), Chat().say("Ada", "Johnny, hello"), []

    def generation():
        return (worker.get("progress") or {}).get("generation", 0)

    def has_all():
        progress = worker.get("progress")
        return progress["seen"] == progress["rows"] == sorted(chats)

    def rebalance(records):
        before = generation()
        worker.get("rebalance")
        for _ in range(records):
            chats.append(chat := f"c{len(chats)}")
            site.send("decisions", chat, replace(decision, chat=chat))
        wait_until(lambda: generation() > before and has_all())

    wait_until(generation)
    for _ in range(rounds):
        rebalance(records=20)  # the first time, before anything is committed
        rebalance(records=0)  # a fetch is under way, and the changelogs have new rows


def test_an_offset_is_committed_only_after_the_rows_that_came_of_it(site):
    def committed():
        [offsets] = site.admin.list_group_offsets(f"{site.kafka.prefix}.faust").values()
        return sum(offset.offset for offset in offsets.values())

    worker, decision, chats = site.worker("slow_writer"), Chat().say("Ada", "Johnny, hello"), "abcde"
    worker.wait_for("OK ^")
    for chat in chats:
        site.send("decisions", chat, replace(decision, chat=chat))
    wait_until(lambda: committed() == len(chats))
    worker.kill()
    assert len(site.read("faust-bot_share-changelog")) == len(chats)


@pytest.mark.exhaustive
def test_workers_that_come_and_go_amid_the_talk_miss_no_decision(site):
    turns = count(0, 10)

    def talk():
        for message in chatter(10, chats=CHATS, first=next(turns)):
            site.send("events", message["chat"], message)
        time.sleep(0.1)

    def has_all(worker):
        seen, held = set((site.bot.folder / "seen.txt").read_text().splitlines()), worker.get("held")
        decided = {f"{decision['chat']} {decision['message']}" for _, decision in site.read("decisions")}
        return seen == decided and values(held) == site.folds_own()

    with site.bot.running("--role", "fold"):
        workers = [site.worker("noting_worker")]
        for number in range(6):
            workers.append(site.worker("noting_worker"))
            wait_until(lambda: talk() or "OK ^" in workers[-1].output)
            leaving = workers.pop(number % 3 == 0)
            if number % 2:
                leaving.kill()
            else:
                assert leaving.stop() == 0, leaving.output
            talk()
        wait_until(lambda: has_all(*workers))


@pytest.mark.exhaustive
def test_the_tables_go_on_after_the_broker_was_away(tmp_path):
    def talk(first):
        for message in chatter(200, chats=CHATS, first=first):
            site.send("events", message["chat"], message)

    def holds_all(worker):
        return (held := worker.get("held")) and values(held) == site.folds_own()

    with Broker(tmp_path / "broker") as broker, Site(tmp_path, broker) as site, site.bot.running("--role", "fold"):
        worker = site.worker()
        worker.wait_for("OK ^")
        talk(0)
        broker.restart()
        talk(200)
        wait_until(lambda: holds_all(worker))
        worker.kill()
        wait_until(partial(holds_all, site.worker()))


@pytest.mark.exhaustive
def test_a_refused_write_stops_the_worker_and_is_made_after_its_restart(site):
    def limit_records(size):
        changelog = f"{site.kafka.prefix}.faust-markers-changelog"
        site.admin.alter_configs([ConfigResource("topic", changelog, {"max.message.bytes": str(size)})])

    worker, decision = site.worker(), Chat().say("Ada", "Johnny, you are useless")
    worker.wait_for("OK ^")
    limit_records(100)
    site.send("decisions", decision.key, decision)
    assert worker.popen.wait(120) != 0
    limit_records(10**6)
    worker = site.worker()
    [(_, row)] = wait_until(lambda: site.read("faust-markers-changelog"))
    assert row["pseudo_cortisol"] == decision.pseudo_markers.pseudo_cortisol


@pytest.mark.exhaustive
def test_a_worker_that_wakes_after_a_takeover_leaves_no_old_row(site):
    def talk(first):
        for message in chatter(300, chats=CHATS, first=first):
            site.send("events", message["chat"], message)

    def hold_all(workers):
        held = [values(tables) for worker in workers if (tables := worker.get("held")) and tables["state"]]
        merged = {name: dict(row for part in held for row in part[name].items()) for name in own}
        return len(held) == len(workers) and sum(len(part["state"]) for part in held) == CHATS and merged == own

    with site.bot.running("--role", "fold"):
        frozen, other = site.worker(), site.worker()
        frozen.wait_for("OK ^")
        other.wait_for("OK ^")
        talk(0)
        frozen.popen.send_signal(signal.SIGSTOP)
        talk(300)
        wait_until(lambda: not any(status.next_deadline for status in site.statuses().values()))
        own = site.folds_own()
        wait_until(lambda: hold_all([other]))
        frozen.popen.send_signal(signal.SIGCONT)
        wait_until(lambda: hold_all([frozen, other]))
        for chat, state in own["state"].items():  # the page asks the other worker for its chats
            assert wait_until(partial(other.get, f"table/state/{chat}")).items() >= state.items()


@pytest.mark.exhaustive
def test_as_a_role_beside_the_fold_it_stops_cleanly_and_outlives_a_prune_and_a_rebuild(site):
    def written():
        tables = {name: site.read(f"faust-{name}-changelog") for name in ("state", "markers", "bot_share")}
        return values({name: {key.decode(): row for key, row in rows} for name, rows in tables.items()})

    with site.bot.running("--role", "fold", "--role", "faust"):
        for message in chatter(60, chats=CHATS):
            site.send("events", message["chat"], message)
        wait_until(lambda: not any(status.next_deadline for status in site.statuses().values()))
        own = site.folds_own()
        wait_until(lambda: written() == own)
    site.bot.command("prune", "--yes")
    site.bot.command("rebuild")
    site.admin.delete_topics([f"{site.kafka.prefix}.faust-{name}-changelog" for name in own])
    with site.bot.running("--role", "fold", "--role", "faust"):
        wait_until(lambda: written() == own)
