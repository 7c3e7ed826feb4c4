"""A question on the fake Telegram gets one reply from a real model: llama.cpp with SmolLM2."""

import pytest
from msgspec.structs import asdict

from tests.support.deployed import Deployed
from tests.support.fake_telegram import FakeTelegram
from tests.support.llama import llama  # noqa: F401
from tests.support.waiting import wait_until


@pytest.fixture(params=["embedded", "kafka"])
def driver_settings(request):
    if request.param == "embedded":
        return {}
    kafka = asdict(request.getfixturevalue("broker").settings(partitions=1))
    return {f"kafka.{name}": kafka[name] for name in ("brokers", "prefix", "partitions")}


def test_a_question_gets_one_reply_from_a_real_model(tmp_path, llama, driver_settings):  # noqa: F811
    with FakeTelegram() as telegram:
        bot = Deployed(tmp_path, telegram, llama, driver_settings | {"llm.model": llama.model, "llm.max_tokens": 24})
        with bot.running():
            question = telegram.say("Johnny, what is the capital of France?")
            telegram.wait_for_sent(1, seconds=180)
            [outcome] = wait_until(lambda: bot.events("outcome"))
    [reply] = telegram.sent
    assert (reply["reply_to"], "Paris" in reply["text"]) == (question["message_id"], True), reply
    assert (outcome["status"], outcome["calls"]) == ("delivered", 1)
    assert outcome["input_tokens"] > outcome["output_tokens"] > 0
    bot.assert_replays_exactly()
