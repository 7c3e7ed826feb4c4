import asyncio

import pytest

from reticent import Reticent
from tests.support.fake_telegram import BO
from tests.support.waiting import wait_until

FAQ = "# Parking\n\nMembers leave their cars behind the boathouse. The gate code is 4711.\n"


@pytest.fixture
def documents(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "faq.md").write_text(FAQ)
    return tmp_path / "documents"


def test_the_bot_answers_from_its_documents_and_speaks_unasked_only_with_a_source(bot, telegram, llm, documents):
    settings = {"unasked.enabled": True, "unasked.wait_seconds": 5, "share.max": 1, "share.unasked_max": 1}
    bot.configure({"knowledge.path": str(documents), **settings})
    llm.script += ["Behind the boathouse, as members do.", "It is 4711."]
    with bot.running():
        telegram.say("Johnny, where can I leave my car?")
        telegram.wait_for_sent(1)
        telegram.say("guys, how do I repair a bicycle chain?", user=BO)
        wait_until(lambda: bot.events("lookup"))
        telegram.say("guys, does anyone know what the gate code is?", user=BO)
        asked, unasked = telegram.wait_for_sent(2)
    assert asked["text"] == "Behind the boathouse, as members do.\n\nSource: faq.md, Parking"
    assert unasked["text"] == "It is 4711.\n\nSource: faq.md, Parking"
    for body in llm.bodies:
        system, *others = (str(turn["content"]) for turn in body["messages"])
        assert ("4711" in system, "The gate code is 4711" in " ".join(others)) == (False, True)
    assert [event.get("found") for event in bot.events("lookup")] == [None, "faq.md, Parking"]
    (documents / "faq.md").unlink()
    bot.assert_replays_exactly()


def test_the_owner_sees_what_a_question_finds_in_a_chats_folder(bot, documents):
    (documents / "scan.pdf").write_bytes(b"not a PDF")
    bot.configure({'chats."-100".knowledge.path': str(documents)})
    found = bot.command("knowledge", "search", "what is the gate code?", "--chat=-100")
    assert found.stdout.startswith("1. faq.md, Parking (covers the question)\n   Members leave")
    assert "scan.pdf is skipped" in found.stderr
    assert "set knowledge.path" in bot.command("knowledge", "search", "gate", status=2).stderr


async def test_a_program_of_its_own_gets_the_passages_and_the_unasked_answer(tmp_path, documents):
    settings = tmp_path / "reticent.toml"
    settings.write_text('knowledge.path = "documents"\nunasked.enabled = true\nunasked.wait_seconds = 3\n')
    async with Reticent(config=settings) as reticent:
        question = {"type": "message", "chat": "c", "id": "1", "author": {"id": "bo"}}
        await reticent.feed(question | {"text": "guys, does anyone know what the gate code is?"})
        decision = await asyncio.wait_for(anext(reticent.later()), 60)
        assert decision.reason == "unanswered"
        assert "4711" in reticent.prompt(decision).user
