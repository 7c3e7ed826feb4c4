"""The whole bot on Kafka, through the real command."""

import asyncio
from typing import get_args

import pytest

from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.log import Topic
from reticent.streams.settings.file import load_settings
from tests.support.chatter import chatter, write_lines
from tests.support.deployed import Deployed, fetch
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import BO, FakeTelegram
from tests.support.llama import LlamaServer
from tests.support.teaching import teach_restart_prune_and_roll_back
from tests.support.waiting import wait_until


@pytest.fixture
def on_kafka(deployment):
    return {f"kafka.{name}": getattr(deployment.kafka, name) for name in ("brokers", "prefix", "partitions")}


def by_chat(result):
    return sorted(result.stdout.splitlines(), key=lambda line: line.partition('"message"')[0])


def test_an_imported_log_is_decided_as_a_replay_decides_it(tmp_path, on_kafka):
    irc = tmp_path / "room.log"
    irc.write_text("".join(f"[12:{n // 6:02}] <{m['author']['id']}> {m['text']}\n" for n, m in enumerate(chatter(300))))
    files = irc, write_lines(tmp_path / "chats.jsonl", chatter(600, chats=8))
    bot = Deployed(tmp_path / "bot", settings={"bot.names": ["Johnny"], **on_kafka})
    expected = bot.command("replay", *files, "--json")
    bot.command("import", *files)
    with bot.running():
        wait_until(lambda: len(bot.decisions()) >= len(expected.records))
    assert by_chat(bot.command("export", "decisions")) == by_chat(expected)
    assert {"answer", "pending", "silent"} <= {decision["action"] for decision in expected.records}
    assert bot.events("outcome") == []
    bot.assert_replays_exactly()


def test_each_question_gets_one_reply_from_a_real_model_and_the_log_replays_exactly(tmp_path, on_kafka):
    with FakeTelegram() as telegram, LlamaServer(options=("--temp", "0")) as llama:
        settings = {"cooldown.seconds": 2, "llm.max_tokens": 24, "llm.timeout_seconds": 150, **on_kafka}
        bot = Deployed(tmp_path, telegram, llama, settings)
        metrics = f"{bot.serve_metrics()}/metrics"
        with bot.running():
            telegram.say("the weather is fine", chat=-77)
            with telegram.at_once():
                asked = [
                    telegram.say("@johnny_bot what is the capital of France?"),
                    telegram.say("@johnny_bot what colour is a ripe banana?", user=BO),
                ]
            wait_until(lambda: len(bot.events("outcome")) == 2, 240)
            waited = 'reticent_decisions_total{action="pending",layer="pacing",reason="cooldown"} 1'
            assert waited in wait_until(lambda: fetch(metrics))
    assert [reply["reply_to"] for reply in telegram.sent] == [question["message_id"] for question in asked]
    assert [outcome["output_tokens"] > 0 for outcome in bot.events("outcome")] == [True, True]
    assert bot.events("tick")
    bot.assert_replays_exactly()


def test_prune_completes_an_erasure_beside_a_running_bot_and_the_rest_replays_rebuilds_and_moves(tmp_path, on_kafka):
    def traces():
        topics = (*get_args(Topic), "snapshots")
        return [topic for topic in topics for stored in log.read(topic) if b"payroll" in stored.value]

    with FakeTelegram() as telegram, FakeLlm(default="Restart payroll.") as llm:
        bot = Deployed(tmp_path / "bot", telegram, llm, on_kafka)
        with bot.running():
            log = KafkaLog(load_settings(bot.config).deployment.kafka)
            telegram.say("@johnny_bot how do I restart the payroll service?")
            wait_until(lambda: bot.events("outcome"))
            bot.command("prune", "--yes")
            assert "snapshots" in traces()
            telegram.say("/forget")
            wait_until(lambda: "notice" in [outcome.get("kind") for outcome in bot.events("outcome")])
            bot.command("prune", "--yes")
            assert traces() == []
            asyncio.run(log.close())
            telegram.say("life goes on", user=BO)
            wait_until(bot.decisions)
    assert [event["text"] for event in bot.events("message")] == ["life goes on"]
    bot.assert_replays_exactly()
    bot.command("rebuild", "--check")
    embedded = Deployed(tmp_path / "embedded")
    bot.command("move", "--to", embedded.config)
    assert embedded.decisions() == bot.decisions()
    embedded.assert_replays_exactly()


def test_every_partition_takes_learned_weights_and_keeps_them(tmp_path, on_kafka):
    with FakeTelegram() as telegram, FakeLlm() as llm:
        teach_restart_prune_and_roll_back(Deployed(tmp_path / "bot", telegram, llm, on_kafka), telegram)
