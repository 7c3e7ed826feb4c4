"""Wrote fixtures/v1. It uses the first release's code and test tools, so it runs only in a checkout of b7242c6:

PYTHONPATH=. .venv/bin/python PATH/TO/write_v1.py FOLDER
"""

import inspect
import json
import shutil
import sqlite3
import sys
import tempfile
import time
from base64 import b64encode
from contextlib import closing
from pathlib import Path
from random import Random
from urllib.request import ProxyHandler, build_opener

import msgspec
from kafka import KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource, KafkaAdminClient
from typer.main import get_command

import reticent
from reticent.aiogram import ReticentMiddleware
from reticent.cli import app
from reticent.discord import ReticentCog
from reticent.schemas.deployment import Deployment
from reticent.schemas.settings import Section, Settings
from tests.lab.test_train import GERMAN
from tests.support.chatter import write_lines
from tests.support.deployed import Deployed, fetch
from tests.support.fake_llm import FakeLlm, Step
from tests.support.fake_telegram import ADA, BO, FakeTelegram
from tests.support.kafka import Broker
from tests.support.lab import CONVERSATION, EXAMPLES, said
from tests.support.ports import free_port
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart the service?"
BEHAVIOUR = {"bot.names": ["Johnny"], "cooldown.seconds": 60, "cooldown.stretch": 1}
BEHAVIOUR |= {"pacing.deadline_seconds": 3600, "pending.max_seconds": 3600}
SETTINGS_FILE = """\
preset = "lively"

[bot]
id = "bot"
names = ["Johnny", "Джонни"]

[persona]
file = "engineer"

[cooldown]
seconds = 25

[affect]
preset = "warm"

[llm]
base_url = "http://127.0.0.1:9/v1"
model = "small"

[storage]
path = "store"
keep_days = 30

[chats."-1001234567890"]
cooldown.seconds = 30
"""


def save(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def post(bot, event):
    url = f"http://127.0.0.1:{bot.settings['http.port']}/v1/events"
    build_opener(ProxyHandler({})).open(url, json.dumps(event).encode()).close()


def talk(bot, telegram, llm):
    """Leaves each chat in another condition, and kills the bot. Returns the messages by what became of them."""
    bot.configure(BEHAVIOUR | {"http.port": free_port()})
    metrics = bot.serve_metrics()
    with bot.running() as process:
        telegram.say("hello", chat=-5)
        telegram.migrate(-5, -1005000000000)
        llm.script.append("Use systemctl.\n[MEMORY: I run Debian on a ThinkPad]")
        delivered = telegram.say("@johnny_bot I run Debian on a ThinkPad, how do I restart the service?", chat=-1)
        wait_until(lambda: bot.events("outcome") and bot.events("fact"))
        telegram.admins[-4].append(ADA)
        mute = telegram.say("/mute 30d", chat=-4)
        wait_until(lambda: len(bot.events("outcome")) == 2)
        source = bot.events("message")[0]["source"]
        post(bot, {"type": "settings", "source": source, "chat": "-6", "ts": time.time(), "set": {"bot.names": ["Jo"]}})
        telegram.fail("sendMessage", "hang")
        in_doubt = telegram.say(QUESTION, chat=-2)
        telegram.wait_for_sent(3)
        llm.script.append(Step(hang=True))
        under_way = telegram.say(QUESTION, chat=-3)
        pending = telegram.say("@johnny_bot which port does it use?", chat=-3, user=BO)
        wait_until(lambda: len(llm.requests) == 3 and any(each["action"] == "pending" for each in bot.decisions()))
        time.sleep(3)  # for the cursor, and for the groups' offsets
        exposed = wait_until(lambda: fetch(f"{metrics}/metrics"))
        process.kill()
    asked = {"delivered": delivered, "mute": mute, "in_doubt": in_doubt, "under_way": under_way, "pending": pending}
    return {"written_ts": time.time(), "next_update_id": next(telegram.update_ids), "messages": asked}, exposed


def write_deployment(folder, scratch, settings):
    folder.mkdir()
    with FakeTelegram() as telegram, FakeLlm() as llm:
        bot = Deployed(scratch / folder.name, telegram, llm, settings)
        story, exposed = talk(bot, telegram, llm)
    save(folder / "story.json", story | {"settings": BEHAVIOUR})
    for topic in ("events", "decisions"):
        (folder / f"{topic}.jsonl").write_text(bot.command("export", topic).stdout)
    return bot, exposed


def write_embedded(folder, scratch):
    bot, exposed = write_deployment(folder, scratch, {})
    [database] = [path for path in bot.store.iterdir() if path.read_bytes().startswith(b"SQLite")]
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (folder / "store").mkdir()
    shutil.copy(database, folder / "store")
    bot.command("backup", folder / "backup.db")
    return exposed


def write_kafka(folder, scratch):
    with Broker(scratch / "broker") as broker:
        write_deployment(folder, scratch, {"kafka.brokers": [broker.address], "kafka.partitions": 2})
        with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
            names = sorted(name for name in admin.list_topics() if name.startswith("reticent."))
            configs = admin.describe_configs([ConfigResource("topic", name) for name in names])["topic"]
        topics = {
            name.removeprefix("reticent."): {
                "configs": {key: entry["value"] for key, entry in configs[name].items()},
                "partitions": dump(broker, name),
            }
            for name in names
        }
    save(folder / "topics.json", topics)


def dump(broker, topic):
    """Each partition's committed records with their offsets, and its end. The gaps are transaction markers."""
    partitions = []
    with closing(KafkaConsumer(bootstrap_servers=broker.address, isolation_level="read_committed")) as consumer:
        for number in sorted(consumer.partitions_for_topic(topic)):
            consumer.assign([partition := TopicPartition(topic, number)])
            consumer.seek(partition, 0)
            end, records = consumer.end_offsets([partition])[partition], []
            while consumer.position(partition) < end:
                for record in consumer.poll(100).get(partition, []):
                    value = None if record.value is None else b64encode(record.value).decode()
                    records.append({"offset": record.offset, "key": record.key.decode(), "base64": value})
            partitions.append({"end": end, "records": records})
    return partitions


def write_weights(folder, scratch):
    bot, rng, events = Deployed(scratch / "train"), Random(2), []
    for number in range(1, 300):
        reply = {"reply_to": str(number - 1)} if number > 1 and rng.random() < 0.6 else {}
        events.append(said(number, number * 20, rng.choice(["Ada", "Bo", "Cy", "Di"]), f"point {number}", **reply))
    (scratch / "examples.csv").write_text(GERMAN)
    log = write_lines(scratch / "links.jsonl", events)
    bot.command("train", log, "--examples", scratch / "examples.csv", "--out", folder)


def write_files(folder, scratch):
    bot = Deployed(scratch / "files")
    shutil.copytree(EXAMPLES / "scenarios", folder / "scenarios")
    shutil.copy(CONVERSATION, folder)
    (folder / "conversation.decisions.jsonl").write_text(bot.command("replay", CONVERSATION, "--json").stdout)
    (folder / "edited.toml").write_text(SETTINGS_FILE)
    bot.command("init", folder / "template.toml", config=False)


def parameters(function):
    return [
        {"name": each.name, "kind": each.kind.name, "required": each.default is each.empty}
        for each in inspect.signature(function).parameters.values()
    ]


def describe(value):
    if inspect.isfunction(value):
        return {"parameters": parameters(value), "coroutine": inspect.iscoroutinefunction(value)}
    ours = [base for base in value.__mro__ if base.__module__.startswith("reticent")]
    members = {name: getattr(value, name) for base in ours for name in vars(base) if not name.startswith("_")}
    described = {
        "attributes": sorted(members),
        "methods": {name: describe(member) for name, member in members.items() if inspect.isfunction(member)},
        "bases": [base.__name__ for base in value.__mro__ if base.__name__ in (*reticent.__all__, "Exception")],
    }
    if issubclass(value, msgspec.Struct) or "__init__" in vars(value):
        described["parameters"] = parameters(value)
    return described


def commands(command, path=()):
    options = [each for each in command.params if each.param_type_name == "option"]
    flags = sorted(flag for each in options for flag in (*each.opts, *each.secondary_opts))
    yield " ".join(path), {"flags": flags, "arguments": len(command.params) - len(options)}
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


def settings(section, prefix=""):
    for name, value in msgspec.structs.asdict(section).items():
        yield from settings(value, f"{prefix}{name}.") if isinstance(value, Section) else [(prefix + name, value)]


def surface(exposed):
    names = {f"reticent.{name}": getattr(reticent, name) for name in reticent.__all__}
    names |= {"reticent.aiogram.ReticentMiddleware": ReticentMiddleware, "reticent.discord.ReticentCog": ReticentCog}
    paths = json.loads(Path("docs/schemas/openapi.json").read_text())["paths"]
    types = [line.split()[2:] for line in exposed.splitlines() if line.startswith("# TYPE reticent_")]
    return {
        "python": {name: describe(value) for name, value in names.items()},
        "commands": dict(commands(get_command(app))),
        "routes": [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods],
        "monitoring_routes": ["/metrics", "/healthz", "/readyz"],
        "behaviour_settings": dict(settings(Settings())),
        "deployment_settings": dict(settings(Deployment())),
        "reasons": {reason.value: [reason.action, reason.layer] for reason in reticent.Reason},
        "metrics": dict(types),
    }


def main(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_files(folder, scratch)
        write_weights(folder / "weights", scratch)
        save(folder / "surface.json", surface(write_embedded(folder / "embedded", scratch)))
        write_kafka(folder / "kafka", scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
