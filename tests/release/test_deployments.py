"""A deployment that the first release left in the middle of its work goes on, with no manual step."""

import json
import shutil

import pytest

from reticent import Reticent
from tests.support.deployed import Deployed
from tests.support.fake_telegram import BO
from tests.support.release import FIXTURES, Upgraded, fixture
from tests.support.waiting import wait_until

SOURCE = "telegram:4242"


def place(message):
    return message["chat"]["id"], message["message_id"]


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_it_goes_on_where_it_stood(driver, tmp_path, telegram, llm, monkeypatch, request):
    broker = request.getfixturevalue("broker") if driver == "kafka" else None
    bot = Upgraded(tmp_path, telegram, llm, monkeypatch, broker)
    for topic in ("events", "decisions"):
        assert bot.command("export", topic).stdout == (bot.origin / f"{topic}.jsonl").read_text()
    before = bot.decisions()

    with bot.running():
        telegram.push(message=bot.messages["delivered"])
        muted = bot.say("@johnny_bot is the build green?", chat=-4)
        remembered = bot.say("@johnny_bot which kernel suits my laptop?", chat=-1)
        renamed = bot.say("Jo, what is a zombie process?", chat=-6)
        renumbered = bot.say("@johnny_bot what is a rebase?", chat=-1005000000000, user=BO)
        wait_until(lambda: sum(each.get("kind") != "reaction" for each in bot.events("outcome")) == 8)

    expected = [bot.messages["under_way"], bot.messages["pending"], remembered, renamed, renumbered]
    assert sorted((reply["chat"], reply["reply_to"]) for reply in telegram.sent) == sorted(map(place, expected))
    assert [outcome["chat"] for outcome in bot.command("unknown", "--json").records] == ["-2"]
    new = {decision["chat"]: decision for decision in bot.decisions() if decision not in before}
    assert (new["-4"]["message"], new["-4"]["reason"]) == (str(muted["message_id"]), "muted")
    assert new["-5"]["action"] == "answer"
    assert len(bot.decisions()) == len(before) + 5
    [prompt] = [text for text in map(json.dumps, llm.bodies) if "which kernel" in text]
    assert prompt.count("I run Debian on a ThinkPad") >= 2  # in her earlier message, and as a fact
    assert bot.command("dead", "list", "--json").records == []


async def test_the_python_api_opens_its_store(tmp_path):
    shutil.copytree(FIXTURES / "embedded/store", tmp_path / "store")
    async with Reticent(store=tmp_path / "store") as reticent:
        status = await reticent.status("-4", source=SOURCE)
    assert status.muted_until > fixture("embedded/story.json")["written_ts"] + 29 * 86_400


def test_its_backup_is_restored_and_its_states_can_be_rebuilt(tmp_path):
    bot = Deployed(tmp_path)
    bot.command("restore", FIXTURES / "embedded/backup.db")
    assert bot.command("export", "decisions").stdout == (FIXTURES / "embedded/decisions.jsonl").read_text()
    assert "Folded 6 chats" in bot.command("rebuild").stdout
    bot.command("rebuild", "--check")
