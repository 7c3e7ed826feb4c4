"""What a connector must do on any platform."""

import asyncio
import logging

import pytest

from reticent.connectors.testing.fixtures import Contract
from reticent.connectors.testing.group import GroupChat
from reticent.connectors.testing.harness import Courier, Listener
from reticent.schemas import overrides
from reticent.schemas.events import Message
from reticent.schemas.outputs import Request
from reticent.streams.connectors.base import CannotConnect, Connector, Part, PlatformError
from reticent.streams.connectors.markdown import units


class BasicContract(Contract):
    async def test_signing_in_tells_who_the_bot_is(self, group: GroupChat) -> None:
        connector = group.connector()
        identity = await connector.open()
        findings = await connector.check()
        await connector.close()
        bot = overrides.behaviour(identity).bot
        assert (bot.id, bot.names) == (group.users["bot"], ("Johnny",))
        assert connector.source.startswith(f"{group.name}:")
        assert [finding for finding in findings if finding.verdict == "failed"] == []

    async def test_a_wrong_secret_is_named_but_not_shown(
        self, group: GroupChat, caplog: pytest.LogCaptureFixture
    ) -> None:
        caplog.set_level(logging.DEBUG)
        group.secrets = dict.fromkeys(group.secrets, "1:wrong-" + "secret")
        connector = group.connector()
        with pytest.raises(CannotConnect, match="|".join(group.secrets)) as failure:
            await connector.open()
        await connector.close()
        assert "wrong-secret" not in f"{failure.getrepr(style='native')}{caplog.text}"

    async def test_a_server_that_is_down_is_an_outage_and_no_refusal(self, group: GroupChat) -> None:
        group.stop_server()
        connector = group.connector()
        with pytest.raises((PlatformError, OSError)):
            await connector.open()
        group.start_server()
        await connector.open()
        await connector.close()

    async def test_messages_arrive_in_order(self, group: GroupChat, connector: Connector, listener: Listener) -> None:
        said = [group.say("which port? Ёж 🦔"), group.say("the usual one", "bo")]
        question, answer = await listener.wait_for(2, Message)
        assert (question.source, question.chat, question.private) == (connector.source, group.chat, False)
        assert (question.text, question.author.id, question.author.name) == (
            "which port? Ёж 🦔",
            group.users["ada"],
            "Ada",
        )
        assert (answer.text, answer.author.id) == ("the usual one", group.users["bo"])
        assert abs(question.ts - question.received_ts) < 30
        assert question.id != answer.id and said in (["", ""], [question.id, answer.id])

    async def test_only_an_admins_command_is_marked(self, group: GroupChat, listener: Listener) -> None:
        group.say("/mute", "ada", mention=True)
        group.say("/mute", "bo", mention=True)
        assert [message.author.is_admin for message in await listener.wait_for(2, Message)] == [True, False]

    async def test_a_reply_stays_text_and_pings_no_crowd(
        self, group: GroupChat, courier: Courier, question: str
    ) -> None:
        text = "@everyone @room <b>ask</b>"
        outcome = await courier.deliver(question, text)
        [post] = group.posts()
        assert (post.text, post.pings_crowd) == (text, False)
        assert (outcome.status, len(outcome.sent)) == ("delivered", 1)

    async def test_a_long_reply_is_split_and_loses_no_word(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        prose = " ".join(f"Sentence {number:03} is here." for number in range(connector.limits.text // 15))
        outcome = await courier.deliver(question, prose)
        posts = group.posts()
        assert (outcome.status, len(outcome.sent)) == ("delivered", 2)
        assert " ".join(post.text for post in posts) == prose
        assert all(units(post.text) <= connector.limits.text for post in posts)

    async def test_a_ban_is_a_permanent_failure(self, group: GroupChat, courier: Courier, question: str) -> None:
        group.ban()
        outcome = await courier.deliver(question)
        assert (outcome.status, outcome.reason, outcome.text, group.posts()) == ("failed", "forbidden", "", [])

    async def test_an_outage_shows_and_is_waited_out(
        self, group: GroupChat, listener: Listener, courier: Courier, question: str, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        post, failed = courier.connector.post, asyncio.Event()

        async def watched(request: Request, part: Part, reply_to: str) -> str:
            try:
                return await post(request, part, reply_to)
            except PlatformError:
                failed.set()
                raise

        monkeypatch.setattr(courier.connector, "post", watched)
        group.stop_server()
        await listener.problem()
        response = await courier.respond(question)
        await courier.until(failed.is_set)
        group.start_server()
        assert ((await courier.outcome(response)).status, len(group.posts())) == ("delivered", 1)
        await listener.connected()
        group.say("back again")
        await listener.until(lambda: listener.events(Message)[-1].text == "back again")
