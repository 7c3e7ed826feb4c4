"""The embedded bot with a real model: llama.cpp with SmolLM2."""

from tests.support.deployed import Deployed
from tests.support.fake_telegram import FakeTelegram
from tests.support.llama import LlamaServer
from tests.support.waiting import wait_until


def test_a_question_gets_one_reply_from_a_real_model(tmp_path):
    with FakeTelegram() as telegram, LlamaServer(options=("--temp", "0")) as llama:
        bot = Deployed(tmp_path, telegram, llama, {"llm.max_tokens": 24, "llm.timeout_seconds": 150})
        with bot.running():
            question = telegram.say("Johnny, what is the capital of France?")
            [outcome] = wait_until(lambda: bot.events("outcome"), 240)
    assert (outcome["status"], outcome["calls"]) == ("delivered", 1)
    assert outcome["input_tokens"] > outcome["output_tokens"] > 0
    [reply] = telegram.sent
    assert reply["reply_to"] == question["message_id"]
    assert "Paris" in reply["text"]
    bot.assert_replays_exactly()
