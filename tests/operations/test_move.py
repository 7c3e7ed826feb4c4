from collections import defaultdict

from tests.support.chatter import chatter, write_lines
from tests.support.deployed import Deployed, fetch
from tests.support.fake_llm import Step
from tests.support.fake_telegram import BO
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart the service?"


def by_chat(decisions):
    chats = defaultdict(list)
    for decision in decisions:
        chats[decision["chat"]].append(decision)
    return chats


def test_from_embedded_to_kafka_to_more_partitions_nothing_is_lost_or_sent_twice(bot, telegram, llm, broker, tmp_path):
    def on_kafka(partitions):
        kafka = {"kafka.brokers": [broker.address], "kafka.prefix": broker.settings().prefix}
        return Deployed(
            tmp_path / str(partitions), telegram, llm, bot.settings | kafka | {"kafka.partitions": partitions}
        )

    bot.configure({"bot.names": ["Johnny"]})
    bot.command("import", write_lines(tmp_path / "log.jsonl", chatter(200, chats=8)))
    bot.configure({"cooldown.seconds": 1, "pacing.deadline_seconds": 600})
    two, three = on_kafka(2), on_kafka(3)
    with bot.running() as process:
        telegram.say("hello", chat=-5)
        telegram.migrate(-5, -1005000000000)
        delivered = telegram.say(QUESTION, chat=-1)
        wait_until(lambda: bot.events("outcome"))
        telegram.fail("sendMessage", "hang")
        in_doubt = telegram.say(QUESTION, chat=-2)
        telegram.wait_for_sent(2)
        llm.script.append(Step(hang=True))
        unwritten = telegram.say(QUESTION, chat=-3)
        pending = telegram.say("@johnny_bot which port does it use?", chat=-3, user=BO)
        wait_until(lambda: len(llm.requests) == 3 and bot.decisions()[-1]["action"] == "pending")
        assert "another Reticent is running" in bot.command("move", "--to", two.config, status=2).stderr
        process.kill()

    for source, target in ((bot, two), (two, three)):
        source.command("move", "--to", target.config)
        assert by_chat(target.decisions()) == by_chat(bot.decisions())
    assert "has moved to" in bot.command("import", tmp_path / "log.jsonl", status=2).stderr

    address = three.serve_metrics()
    with three.running():
        assert "stop them all" in three.command("rebuild", status=2).stderr
        telegram.push(message=delivered)
        renumbered = telegram.say(QUESTION, chat=-1005000000000)
        wait_until(lambda: sum(each.get("kind") != "reaction" for each in three.events("outcome")) == 5, 120)
        wait_until(lambda: 'reticent_lag_records{role="fold"} 0.0' in (fetch(f"{address}/metrics") or ""))
        assert wait_until(lambda: fetch(f"{address}/readyz")) == "ready\n"
    asked = (delivered, in_doubt, unwritten, pending, renumbered)
    assert sorted((reply["chat"], reply["reply_to"]) for reply in telegram.sent) == sorted(
        (message["chat"]["id"], message["message_id"]) for message in asked
    )
    assert [outcome["chat"] for outcome in three.command("unknown", "--json").records] == ["-2"]
    assert by_chat(three.decisions())["-5"][-1]["action"] == "answer"
    three.assert_replays_exactly()
    three.command("rebuild", "--check")


def test_a_move_needs_another_place_that_is_empty(offline, tmp_path):
    other = Deployed(tmp_path / "other")
    for bot in (offline, other):
        bot.command("import", write_lines(tmp_path / "log.jsonl", chatter(5)))
    assert "needs a new" in offline.command("move", "--to", offline.config, status=2).stderr
    assert "needs an empty place" in offline.command("move", "--to", other.config, status=2).stderr
    offline.command("import", tmp_path / "log.jsonl")
