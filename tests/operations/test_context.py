"""What the model is shown by a running bot, and what callers of the APIs are handed."""

import pytest

from reticent import Reticent, conversation
from reticent.processors.aspects.answers import Quadruple
from tests.support.caller import Caller, deployed, serving
from tests.support.dialogue import Agents
from tests.support.fake_audio import FakeAudio
from tests.support.fake_telegram import BO
from tests.support.pdf import pdf_of
from tests.support.waiting import wait_until

DETAIL, QUESTION = "the hall code is zanzibar", "Johnny, what is the code for the hall?"
CHATTER = [f"remark {number}" for number in range(30)]


def test_files_voice_notes_and_old_messages_reach_the_model_until_the_log_is_pruned(bot, telegram, llm):
    def prompt_for(*text, **fields):
        asked = str(telegram.say(*text, **fields)["message_id"])
        wait_until(lambda: asked in [outcome["message"] for outcome in bot.events("outcome")])
        return str(llm.bodies[-1]["messages"][1:])

    with FakeAudio() as audio:
        bot.configure({"audio.base_url": f"{audio.url}/v1", "audio.model": "whisper", "voice.transcribe_all": True})
        with bot.running():
            for text in (DETAIL, *CHATTER):
                telegram.say(text, user=BO)
            lease = telegram.say(document=telegram.document("lease.pdf", "application/pdf", pdf_of("Rent: 900")))
            assert "Rent: 900" in prompt_for("Johnny, sum this up", reply_to=lease["message_id"])
            telegram.say(voice=telegram.document("", "audio/ogg", b"I will be late."), user=BO)
            spoken = prompt_for(voice=telegram.document("", "audio/ogg", QUESTION.encode()))
            assert QUESTION in spoken and DETAIL in spoken and "I will be late." in spoken
            bot.assert_replays_exactly()
            assert [each["reason"] for each in bot.decisions()].count("transcribing") == len(audio.requests) == 2

            bot.command("prune", "--yes")
            wait_until(lambda: b"zanzib" not in (bot.store / "archive.db").read_bytes())
            assert DETAIL not in prompt_for("Johnny, tell me the hall code again")


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_the_next_process_finds_the_same_and_not_what_was_forgotten(tmp_path, request, llm, driver):
    bot = deployed(tmp_path, request, driver=driver, llm=llm, settings={"cooldown.seconds": 0})
    with serving(bot) as api:
        caller = Caller(api)
        said = [("Bo", DETAIL), ("Cy", "my hall key is timbuktu"), *(("Dee", text) for text in CHATTER)]
        caller.post([caller.message(*line) for line in [*said, ("Cy", "/forget")]])
        api.process.kill()
    (bot.store / "archive.db").unlink(missing_ok=True)
    with serving(bot) as caller.api:
        caller.say("Ada", QUESTION)
        caller.wait_for("prompts", 1)
        wait_until(lambda: llm.bodies)
    for shown in (caller.seen["prompts"][0]["user"], str(llm.bodies[0])):
        assert DETAIL in shown and "timbuktu" not in shown


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_a_running_bot_tells_its_model_who_thinks_what_until_they_are_forgotten(tmp_path, request, llm, driver):
    agents = Agents(
        [Quadruple(2, "Poetry", "it", "slow", "negative"), Quadruple(3, "Poetry", None, "love", "positive")]
    )
    llm.default = lambda body: agents(body) if "response_format" in body else "They differ."
    settings = {"cooldown.seconds": 0, "insights.enabled": True, "insights.window_messages": 3}
    bot = deployed(tmp_path, request, driver=driver, llm=llm, settings=settings)

    def shown_for(question):
        caller.say("Eve", question)
        wait_until(lambda: any(body["messages"][-1]["content"] in question for body in llm.bodies))
        return next(str(body) for body in llm.bodies if body["messages"][-1]["content"] in question)

    with serving(bot) as api:
        caller = Caller(api)
        said = [("Bo", "we use Poetry"), ("Ada", "it is slow"), ("Cy", "I love Poetry")]
        caller.post([caller.message(*line) for line in said])
        wait_until(lambda: bot.events("insight"))
        before = shown_for("Johnny, what do people here think of Poetry?")
        caller.say("Ada", "/forget")
        after = shown_for("Johnny, who likes Poetry?")
    assert '"Ada" was negative about "Poetry": "slow"' in before
    assert '"Cy" was positive about "Poetry": "love"' in after and "slow" not in after


@pytest.mark.parametrize("stored", [False, True])
async def test_the_python_api_gathers_an_answer_whether_it_comes_at_once_or_later(tmp_path, stored):
    settings = {"bot.names": ["Johnny"], "cooldown.seconds": 0}
    async with Reticent(settings, store=tmp_path if stored else None, reports=True) as reticent:
        decisions = []
        for number, text in enumerate([DETAIL, *CHATTER, QUESTION, QUESTION]):
            author = {"id": f"p{number}"}
            decisions += await reticent.feed(
                {"type": "message", "chat": "c", "id": number, "author": author, "text": text}
            )
        assert [each.action for each in decisions[-2:]] == ["answer", "pending"]
        assert DETAIL in str(conversation(reticent.prompt(decisions[-2])))
        await reticent.report(decisions[-2], text="It is in the log.")
        later = await anext(reticent.later())
        assert DETAIL in reticent.prompt(later).user
        await reticent.feed({"type": "delete", "chat": "c", "id": 0})
        assert DETAIL not in reticent.prompt(later).user
