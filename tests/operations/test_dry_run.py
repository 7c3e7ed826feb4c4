from tests.support.fake_telegram import BO
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart the payroll service?"
READ_ONLY_CALLS = {"getMe", "getUpdates"}


def test_it_prints_the_reply_and_leaves_the_question_to_the_live_bot(bot, telegram, llm):
    llm.script.append("Use systemctl restart.")
    with bot.running("--dry-run") as process:
        question = telegram.say(QUESTION)
        process.wait_for("Use systemctl restart.")
        polls = len(telegram.called("getUpdates"))
        wait_until(lambda: len(telegram.called("getUpdates")) > polls)
    assert {method for method, _ in telegram.calls} == READ_ONLY_CALLS
    assert (bot.events(), len(llm.requests)) == ([], 1)
    with bot.running():
        [reply] = telegram.wait_for_sent(1)
    assert reply["reply_to"] == question["message_id"]
    assert "systemctl" not in str(llm.bodies[1])


def test_beside_a_live_bot_it_follows_the_live_log(bot, telegram, llm):
    with bot.running() as live, bot.running("--dry-run") as dry:
        dry.wait_for("left to the live bot")
        telegram.say(QUESTION)
        dry.wait_for("[dry run] answer")
        wait_until(lambda: bot.events("outcome"))
    assert [outcome["status"] for outcome in bot.events("outcome")] == ["delivered"]
    assert (len(telegram.sent), len(llm.requests)) == (1, 2)
    assert "another_process_polls" not in live.output


def test_it_changes_nothing_that_telegram_stores(bot, telegram):
    telegram.allowed_updates = ["message", "edited_message", "callback_query"]
    telegram.say(QUESTION)
    for number in range(130):
        telegram.say(f"line {number}", user=BO)
    with bot.running("--dry-run") as process:
        process.wait_for("hears nothing new")
        wait_until(lambda: len(telegram.called("getUpdates")) > 2)
    assert (len(telegram.updates), len(telegram.allowed_updates)) == (131, 3)
    assert process.output.index("one poll at a time") < process.output.index("hears nothing new")


def test_it_stops_polling_when_another_program_does(bot, telegram):
    telegram.fail("getUpdates", None, {"code": 409, "description": "Conflict: terminated by other getUpdates request"})
    with bot.running("--dry-run") as process:
        process.wait_for("cannot hear it")
    assert len(telegram.called("getUpdates")) == 2


def test_on_kafka_it_follows_the_events_and_writes_to_no_topic(bot, telegram, broker):
    bot.configure({"kafka.brokers": [broker.address], "kafka.prefix": broker.settings().prefix, "kafka.partitions": 1})
    with bot.running("--role", "intake"), bot.running("--dry-run") as dry:
        dry.wait_for("left to the live bot")
        telegram.say(QUESTION)
        dry.wait_for("[dry run] answer")
    assert [event["type"] for event in bot.events()] == ["configuration", "message"]
    assert (bot.decisions(), telegram.sent) == ([], [])
