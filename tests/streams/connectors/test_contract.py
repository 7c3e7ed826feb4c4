"""The built-in connectors under the shipped contract. Matrix runs on a real Synapse, the others on fakes."""

import pytest

from reticent.connectors import testing
from reticent.schemas.events import Outcome
from tests.support.fake_llm import FakeLlm
from tests.support.running_bot import running_bot

NAMES = ["telegram", "matrix", "discord"]


@pytest.fixture(params=NAMES)
def group(request):
    return request.getfixturevalue(request.param)


class TestContract(
    testing.BasicContract,
    testing.ReplyContract,
    testing.EditContract,
    testing.FileContract,
    testing.ReactionContract,
    testing.FaultContract,
):
    pass


async def test_one_service_talks_on_every_platform_at_once(request, tmp_path, monkeypatch):
    groups = [request.getfixturevalue(name) for name in NAMES]
    with FakeLlm(default="Johnny says: run `make`.") as llm:
        async with running_bot(tmp_path, monkeypatch, llm, *groups) as bot:
            for group in groups:
                group.say("lunch at noon, anyone?", "bo")
            questions = [group.say("how do I build this project?", mention=True) for group in groups]
            await bot.wait_for(len(groups), Outcome)
            commands = [group.say("/mute", mention=True) for group in groups]
            await bot.wait_for(2 * len(groups), Outcome)
            muted = [group.say("and how do I install it?", reply_to=group.posts()[0].id) for group in groups]
            await bot.until(lambda: len(bot.decisions()) >= 4 * len(groups))
            decisions = bot.decisions()
    assert len(llm.requests) == len({decision.source for decision in decisions}) == len(groups)
    for group, question, command, last in zip(groups, questions, commands, muted, strict=True):
        assert [post.reply_to for post in group.posts()] == [question, command]
        reasons = {decision.message: decision.reason for decision in decisions if decision.chat == group.chat}
        assert (len(reasons), reasons[question], reasons[last]) == (4, "mention", "muted")
