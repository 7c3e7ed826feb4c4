"""An operator damages the topics. The bot refuses to run, and the way back that it names sends nothing twice."""

import asyncio
import json
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import count

import pytest
from kafka import KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, KafkaAdminClient
from kafka.errors import KafkaError

from reticent.streams.drivers.factory import open_driver
from reticent.streams.drivers.kafka.topics import POLICIES, WrongTopics
from reticent.streams.log import INPUT_OF
from reticent.streams.maintenance import repair
from reticent.streams.settings.file import load_settings
from tests.support.deployed import Deployed
from tests.support.fake_telegram import ADA, BO
from tests.support.release import Upgraded
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart service number {}?"
MUTED = -99
exhaustive = pytest.mark.exhaustive


class Operator:
    """Does to a deployment's topics what Kafka's own tools can."""

    def __init__(self, broker, bot):
        self.admin, self._broker = KafkaAdminClient(bootstrap_servers=broker.address), broker
        self.prefix, self._ids = bot.settings["kafka.prefix"], count()

    def name(self, topic):
        return f"{self.prefix}.{topic}"

    def partitions(self, topic):
        return len(self.admin.describe_topics([self.name(topic)])[0]["partitions"])

    def delete(self, *topics):
        self.admin.delete_topics([self.name(topic) for topic in topics])
        wait_until(lambda: not any(map(self.partitions, topics)))

    def recreate(self, topic, partitions=2):
        """With the broker's default policies, as a broker that creates topics by itself would."""
        self.delete(topic)
        plan = {"num_partitions": 1 if topic == "notes" else partitions}
        self.admin.create_topics({self.name(topic): plan}, wait_for_metadata=True)

    def grow(self, topic, partitions):
        self.admin.create_partitions({self.name(topic): partitions})
        wait_until(lambda: self.partitions(topic) == partitions)
        self.admin.wait_for_topics([self.name(topic)])

    def truncate(self, topic):
        def purged():
            with suppress(KafkaError):  # until the broker has the new policy
                return self.admin.delete_records(dict.fromkeys(partitions, -1))

        partitions = [TopicPartition(self.name(topic), number) for number in range(self.partitions(topic))]
        self.admin.alter_configs([ConfigResource("topic", self.name(topic), {"cleanup.policy": "delete"})])
        wait_until(purged)

    def delete_groups(self):
        self.admin.delete_groups([self.name(role) for role in INPUT_OF])

    def produce(self, number, partition=None):
        """Talk that is not for the bot, in eight chats. Returns each message's chat and id."""
        said = [(f"c{n % 8}", f"m{next(self._ids)}") for n in range(number)]
        with closing(KafkaProducer(bootstrap_servers=self._broker.address)) as producer:
            for chat, id in said:
                event = {"type": "message", "chat": chat, "id": id, "ts": time.time(), "author": {"id": "u"}}
                producer.send(self.name("events"), json.dumps(event).encode(), chat.encode(), partition=partition)
        return said


class Story:
    """A bot that has answered three questions and been muted in one chat."""

    def __init__(self, bot, telegram, llm):
        self.bot, self.telegram, self.llm, self.asked = bot, telegram, llm, []

    def begin(self):
        with self.bot.running():
            self.telegram.admins[MUTED].append(ADA)
            self.asked.append(self.telegram.say("/mute 5d", chat=MUTED))
            for _ in range(3):
                self.ask()
            self.telegram.wait_for_sent(4, 120)
            wait_until(lambda: len(self.bot.events("outcome")) == 4)

    def ask(self):
        number = len(self.asked)
        self.asked.append(self.telegram.say(QUESTION.format(number), chat=-number))
        return self.asked[-1]

    def assert_refused(self, *words):
        """By the doctor, and in the same words by the driver that a run opens."""
        with pytest.raises(WrongTopics) as refusal:
            asyncio.run(open_driver(load_settings(self.bot.config).deployment))
        assert [word for word in words if word not in str(refusal.value)] == [], refusal.value
        assert str(refusal.value) in self.bot.command("doctor", status=1).stdout

    def assert_goes_on(self, backlog=(), unanswered=()):
        """It answers a new question, and over its whole life has decided, called and sent everything once."""

        def decided():
            return Counter((each["chat"], each["message"]) for each in self.bot.decisions())

        with self.bot.running():
            hushed = str(MUTED), str(self.telegram.say("@johnny_bot are you there?", chat=MUTED, user=BO)["message_id"])
            expected = [(str(each["chat"]["id"]), str(each["message_id"])) for each in [*self.asked, self.ask()]]
            expected = set(expected) - set(unanswered)
            wait_until(lambda: expected <= self.sent().keys() and {hushed, *backlog} <= decided().keys())
        assert self.sent() == dict.fromkeys(expected, 1)
        assert set(decided().values()) == {1}
        assert len(self.llm.requests) - self.probes() <= len(expected) - 1 + len(unanswered)

    def sent(self):
        return Counter((str(reply["chat"]), str(reply["reply_to"])) for reply in self.telegram.sent)

    def probes(self):
        return sum("the one word" in json.dumps(body) for body in self.llm.bodies)  # the doctor's


@pytest.fixture
def story(bot, telegram, llm, broker):
    bot.configure({"kafka.brokers": [broker.address], "kafka.prefix": broker.settings().prefix, "kafka.partitions": 2})
    (told := Story(bot, telegram, llm)).begin()
    return told


@pytest.fixture
def operator(story, broker):
    with closing((found := Operator(broker, story.bot)).admin):
        yield found


def test_every_table_the_notes_and_the_groups_are_deleted(story, operator):
    lost = ["fold-table", "llm-table", "delivery-table", "insights-table", "notes"]
    backlog = operator.produce(10) + operator.produce(6, partition=0)
    operator.delete(*lost)
    operator.delete_groups()
    story.assert_refused(*(f"{operator.name(topic)} is missing" for topic in lost), "`reticent repair`")
    process = story.bot.start()
    assert process.popen.wait(120) == 2, process.output
    assert "`reticent repair`" in process.output and "Traceback" not in process.output
    assert "`reticent repair`" in story.bot.command("prune", "--yes", status=2).stderr
    assert len(story.bot.decisions()) == 4  # what is left can still be exported
    story.bot.command("repair")
    story.assert_goes_on(backlog)
    story.bot.assert_replays_exactly()
    assert "nothing was changed" in story.bot.command("repair").stdout


@exhaustive
def test_events_that_were_recreated_and_then_grown_are_all_decided(story, operator, tmp_path):
    operator.recreate("events")
    backlog = operator.produce(40)
    operator.grow("events", 3)
    backlog += operator.produce(40)
    story.assert_refused(f"{operator.name('events')} was deleted and made again", "has 3 partitions where 2")
    assert "`reticent move --to new.toml`" in story.bot.command("repair", status=2).stderr
    assert sorted((event["chat"], event["id"]) for event in story.bot.events("message")) == sorted(backlog)
    move(story, tmp_path)
    story.assert_goes_on(backlog)


def move(story, folder):
    changes = {"kafka.prefix": story.bot.settings["kafka.prefix"] + "-new", "kafka.partitions": 4}
    new = Deployed(folder / "new", story.telegram, story.llm, story.bot.settings | changes)
    story.bot.command("move", "--to", new.config)
    story.bot = new


@exhaustive
@pytest.mark.parametrize(("topic", "count"), [("events", 4), ("events", 3), ("responses", 4), ("notes", 2)])
def test_a_grown_topic_is_exported_and_moved(story, operator, tmp_path, topic, count):
    operator.grow(topic, count)
    backlog = operator.produce(40)
    story.assert_refused(f"{operator.name(topic)} has {count} partitions", "`reticent move --to new.toml`")
    story.bot.configure({"kafka.partitions": 4})  # as an operator might try first
    assert len(story.bot.events("message")) == 4 + len(backlog)
    move(story, tmp_path)
    story.assert_goes_on(backlog)
    story.bot.assert_replays_exactly()


@exhaustive
@pytest.mark.parametrize(
    ("damage", "topic"),
    [
        *(("delete", topic) for topic in POLICIES),
        *(("recreate", topic) for topic in ("events", "responses", "fold-table", "delivery-table", "notes")),
        *(("truncate", topic) for topic in ("fold-table", "delivery-table", "notes")),
    ],
)
def test_any_one_topic_is_damaged(story, operator, damage, topic):
    getattr(operator, damage)(topic)
    backlog = [] if (damage, topic) == ("delete", "events") else operator.produce(30)
    story.assert_refused(operator.name(topic), "`reticent repair`")
    assert operator.name(topic) in story.bot.command("repair").stdout
    story.bot.command("doctor")
    story.assert_goes_on(backlog)
    story.bot.command("rebuild", "--check")


@exhaustive
def test_all_but_the_events_is_deleted(story, operator):
    operator.delete(*POLICIES.keys() - {"events"})
    story.assert_refused(operator.name("delivery-table"))
    story.bot.command("repair")
    story.assert_goes_on()


@exhaustive
def test_states_come_back_from_the_snapshots_of_a_pruned_history(story, operator):
    story.bot.command("prune", "--yes")
    backlog = operator.produce(10)
    operator.delete("fold-table")
    story.bot.command("repair")
    story.assert_goes_on(backlog)
    story.bot.assert_replays_exactly()


@exhaustive
def test_deleted_groups_and_records_that_were_read_stop_nothing(story, operator):
    for topic in ("events", "prompts", "responses", "decisions"):
        operator.truncate(topic)
    operator.delete_groups()
    story.bot.command("doctor")
    story.assert_goes_on()


@exhaustive
@pytest.mark.parametrize(("topic", "roles"), [("events", []), ("prompts", ["fold"]), ("responses", ["fold", "llm"])])
def test_records_that_were_not_read_yet_are_truncated(story, operator, topic, roles):
    with story.bot.running(*(f"--role={role}" for role in ["intake", *roles])):
        lost = str(story.ask()["chat"]["id"]), "1"
        wait_until(lambda: len(story.bot.events("message")) == 5 and len(story.bot.decisions()) == 4 + bool(roles))
        wait_until(lambda: len(story.llm.requests) == 3 + ("llm" in roles))
    operator.truncate(topic)
    story.assert_refused(f"{operator.name(topic)} was truncated", "`reticent repair`")
    story.bot.command("repair")
    story.assert_goes_on(unanswered=[lost])


@exhaustive
def test_a_send_that_was_under_way_when_the_ledger_was_lost_is_listed_and_not_repeated(story, operator):
    story.bot.configure({"kafka.session_seconds": 3})
    with story.bot.running() as process:
        story.telegram.fail("sendMessage", "hang")
        in_doubt = story.ask()
        story.telegram.wait_for_sent(5)
        process.kill()
    operator.delete("delivery-table")
    story.bot.command("repair")
    story.assert_goes_on()
    assert [each["chat"] for each in story.bot.command("unknown", "--json").records] == [str(in_doubt["chat"]["id"])]


@exhaustive
def test_a_repair_that_breaks_off_is_run_again(story, operator, monkeypatch):
    async def cut_off(*_):
        raise OSError("cut off")

    operator.delete("delivery-table", "notes")
    with monkeypatch.context() as patch:
        patch.setattr(repair._Repair, "_restore_marks", cut_off)
        story.bot.command("repair", status=2)
    story.assert_refused(operator.name("delivery-table"))
    story.bot.command("repair")
    story.assert_goes_on()


@exhaustive
@pytest.mark.parametrize(
    ("damage", "topic"), [("delete", "delivery-table"), ("delete", "notes"), ("recreate", "events"), ("grow", "events")]
)
def test_a_running_bot_stops(story, operator, tmp_path, damage, topic):
    with story.bot.running() as process:
        getattr(operator, damage)(topic, *([4] if damage == "grow" else []))
        assert process.popen.wait(120) == 2
    assert operator.name(topic) in process.output.splitlines()[-1]
    if damage == "grow":
        move(story, tmp_path)
    else:
        story.bot.command("repair")
    story.assert_goes_on()


@exhaustive
@pytest.mark.parametrize(
    ("damage", "topic"), [("delete", "delivery-table"), ("recreate", "fold-table"), ("recreate", "events")]
)
def test_damage_from_before_the_upgrade_is_noticed(tmp_path, telegram, llm, monkeypatch, broker, damage, topic):
    bot = Upgraded(tmp_path, telegram, llm, monkeypatch, broker)
    with closing((operator := Operator(broker, bot)).admin):
        getattr(operator, damage)(topic)
        operator.produce(40)
    Story(bot, telegram, llm).assert_refused(operator.name(topic), "`reticent repair`")
    bot.command("repair")
    with bot.running():
        telegram.wait_for_sent(1 if topic == "events" else 2)
    assert {reply["chat"] for reply in telegram.sent} == {-3}
