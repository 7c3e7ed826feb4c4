"""The bot with a real speech model. It takes minutes, so only `make test-models` runs it."""

import pytest

from tests.support.deployed import Deployed
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import BO, FakeTelegram
from tests.support.waiting import wait_until
from tests.support.whisper import MODEL, Whisper

pytestmark = pytest.mark.models

PATIENT = {"audio.timeout_seconds": 600, "pacing.deadline_seconds": 800}


def test_a_spoken_call_is_answered_and_other_speech_is_not(tmp_path):
    with Whisper() as whisper, FakeTelegram() as telegram, FakeLlm() as llm:
        audio = {"audio.base_url": whisper.base_url, "audio.model": MODEL, "voice.transcribe_all": True}
        bot = Deployed(tmp_path, telegram, llm, audio | PATIENT)
        remark, call = map(whisper.speak, ["The meeting has moved to Friday.", "Johnny, when is the meeting?"])
        with bot.running():
            telegram.say(voice=telegram.document("", "audio/ogg", remark), user=BO)
            telegram.say(voice=telegram.document("", "audio/ogg", call))
            wait_until(lambda: len(bot.events("transcript")) == 2, 800)
            print([event["text"] for event in bot.events("transcript")])
            wait_until(lambda: bot.events("outcome"))
    assert [decision["action"] for decision in bot.decisions()] == ["pending", "pending", "silent", "answer"]
    _, background, _, target = (turn["content"] for turn in llm.bodies[0]["messages"])
    assert "Friday" in background and "when is the meeting" in target.lower()
    bot.assert_replays_exactly()
