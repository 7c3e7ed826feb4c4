"""Erased words come back through no prompt, export, API or file of a running bot."""

import json

import pytest

from reticent.streams.drivers.embedded import EmbeddedLog
from tests.support.caller import Caller, deployed, serving
from tests.support.fake_llm import Step
from tests.support.fake_telegram import BO
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart the payroll service?"
ANOTHER = "@johnny_bot which port does the mail server use?"


def traces(bot):
    return sum(path.read_bytes().count(b"payroll") for path in bot.store.glob("*.db*"))


def test_forget_takes_one_persons_words_and_leaves_the_history(bot, telegram):
    with bot.running():
        telegram.say("I run the mail server", user=BO)
        telegram.say(QUESTION)
        wait_until(lambda: bot.events("outcome"))
        before = bot.decisions()
        assert traces(bot)
        telegram.say("/forget")
        telegram.wait_for_sent(2)
        wait_until(lambda: not traces(bot))
        telegram.say(ANOTHER, user=BO)
        telegram.wait_for_sent(3)
    assert [event.get("text") for event in bot.events("message")] == ["I run the mail server", None, "/forget", ANOTHER]
    assert bot.decisions()[:2] == before
    replayed = bot.command("replay", "--store", bot.config, "--json", config=False)
    assert replayed.records[3:] == bot.decisions()[3:] != []
    assert "erased" in replayed.stderr
    bot.command("rebuild", "--check")


def test_a_question_that_waits_in_a_pause_is_answered_without_the_forgotten_words(bot, telegram, llm):
    EmbeddedLog(bot.store).store.close()
    bot.command("pause")
    with bot.running():
        telegram.say("the payroll is late again")
        asked = telegram.say(ANOTHER, user=BO)
        telegram.say(QUESTION, chat=-77)
        for chat in ({}, {"chat": -77}):
            telegram.say("/forget", **chat)
        wait_until(lambda: len(bot.decisions()) == 5)
        bot.command("resume")
        wait_until(lambda: len(bot.events("outcome")) == 4)
    assert len(llm.requests) == 1
    assert "payroll" not in str(llm.requests)
    assert asked["message_id"] in [reply["reply_to"] for reply in telegram.sent]
    assert not traces(bot)


def test_a_reply_that_was_being_written_is_written_again_or_dropped(bot, telegram, llm):
    llm.script += [Step("As for payroll: port 25.", hang=True), Step("Restart payroll.", hang=True)]
    with bot.running():
        telegram.say("the payroll is late again")
        telegram.say(ANOTHER, user=BO)
        wait_until(lambda: llm.requests)
        telegram.say(QUESTION, chat=-77)
        wait_until(lambda: len(llm.requests) == 2)
        for chat in ({}, {"chat": -77}):
            telegram.say("/forget", **chat)
        telegram.wait_for_sent(2)
        llm.release()
        wait_until(lambda: len(bot.events("outcome")) == 4)
    answers = [outcome for outcome in bot.events("outcome") if "kind" not in outcome]
    assert sorted(outcome["status"] for outcome in answers) == ["declined", "delivered"]
    assert "payroll" not in str([llm.requests[2:], telegram.sent])
    assert not traces(bot)


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_the_http_api_hands_out_no_erased_words(tmp_path, request, llm, driver):
    llm.script += [Step("Restart payroll."), Step("As for payroll: port 25.")]
    bot = deployed(tmp_path, request, driver=driver, llm=llm, settings={"cooldown.seconds": 0})
    with serving(bot) as api:
        caller = Caller(api)
        for count, (who, text) in enumerate([("Ada", QUESTION), ("Bo", ANOTHER)], 1):
            caller.say(who, text.replace("@johnny_bot", "Johnny,"))
            caller.wait_for("responses", count)
        caller.post(caller.event("delete", id=1))
        caller.cursor = "v1_0_0_0"
        page = caller.read()
        vetted = api.post("/v1/vet", json={"prompt": caller.seen["prompts"][0], "output": "Restart payroll."})
    assert "payroll" not in json.dumps([page, vetted.json()])
    assert ([prompt["message"] for prompt in page["prompts"]], len(page["decisions"])) == (["2"], 2)
