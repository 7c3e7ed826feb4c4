"""The bot with a real Ollama and a real model. It takes minutes, so only `make test-models` runs it."""

import sys

import pytest

from tests.support.deployed import Deployed
from tests.support.fake_telegram import FakeTelegram
from tests.support.ollama import Ollama
from tests.support.waiting import wait_until

pytestmark = pytest.mark.models

PATIENT = {"llm.timeout_seconds": 600, "pacing.deadline_seconds": 800, "llm.temperature": 0, "llm.max_tokens": 80}


@pytest.fixture(scope="module")
def ollama():
    with Ollama() as server:
        yield server


@pytest.fixture
def ask(ollama, tmp_path):
    def ask(model, question, settings=None, earlier=()):
        """The text that was posted, its outcome and the bot."""
        with FakeTelegram() as telegram:
            bot = Deployed(tmp_path, telegram, ollama, PATIENT | {"llm.model": model} | (settings or {}))
            with bot.running():
                for text in (*earlier, question):
                    telegram.say(text)
                [sent] = wait_until(lambda: telegram.sent, 800)
                outcome = wait_until(lambda: bot.events("outcome"))[0]
        print(sent["text"], outcome)
        bot.assert_replays_exactly()
        return sent["text"], outcome, bot

    return ask


def test_the_model_calls_a_real_mcp_server_and_answers_from_its_result(ask):
    server = {"command": [sys.executable, "-m", "mcp_server_time"], "tools": ["convert_time"], "read_only": True}
    settings = {f"mcp.time.{name}": value for name, value in server.items()} | {"mcp.time.timeout_seconds": 120}
    text, outcome, _ = ask("with-tools", "Johnny, what time is it in Asia/Tokyo when it is 14:30 in UTC?", settings)
    assert (outcome["tools"], outcome["calls"]) == ([{"name": "convert_time", "status": "done"}], 2)
    assert any(part in text for part in ("23:30", "11:30", "9 hours"))


def test_the_model_sets_a_reminder(ask):
    text, _, bot = ask("with-tools", "Johnny, remind me in 10 minutes to take the cake out.")
    [reminder], [message] = bot.events("reminder"), bot.events("message")
    assert (round((reminder["due"] - message["received_ts"]) / 60), "cake" in reminder["text"].lower()) == (10, True)
    assert "Reminder set for" in text


def test_a_model_that_takes_no_tools_still_answers_and_is_priced(ask):
    prices = {"llm.prices.without-tools.input": 1, "llm.prices.without-tools.output": 2}
    text, outcome, _ = ask("without-tools", "Johnny, what is the capital of France?", prices)
    assert ("Paris" in text, outcome["calls"]) == (True, 2)
    assert outcome["cost"] == pytest.approx((outcome["input_tokens"] + 2 * outcome["output_tokens"]) / 1e6)


def test_a_model_that_only_thinks_is_asked_again_without_thinking(ask):
    text, outcome, _ = ask("thinking", "Johnny, what is the capital of France?", {"reminders.enabled": False})
    assert ("Paris" in text, outcome["calls"]) == (True, 2)


def test_the_model_answers_from_a_message_that_only_the_archive_holds(ask):
    earlier = ["The picnic will be in Greenwood Park.", *(f"remark {number}" for number in range(30))]
    text, _, _ = ask("without-tools", "Johnny, where will the picnic be?", earlier=earlier)
    assert "Greenwood" in text


def test_doctor_quotes_ollama_on_a_model_that_it_lacks(ollama, tmp_path):
    bot = Deployed(tmp_path, llm=ollama, settings={"llm.model": "nobody"})
    assert "model 'nobody' not found" in bot.command("doctor", status=1).stdout
