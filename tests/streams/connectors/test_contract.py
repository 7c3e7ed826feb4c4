"""What every connector must do. Matrix runs on a real Synapse, the others on fakes over loopback."""

import asyncio
import logging
import time

import pytest

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Edit, Message, Outcome
from reticent.streams.connectors import PLATFORMS
from reticent.streams.connectors.base import PlatformError
from reticent.streams.connectors.markdown import units
from tests.support.fake_llm import PIXEL, FakeLlm
from tests.support.platform_rigs import running_bot

NAMES = [module.partition(".")[0] for module in PLATFORMS.values()]


@pytest.fixture(params=NAMES)
def venue(request):
    return request.getfixturevalue(request.param)


async def test_signing_in_tells_who_the_bot_is(venue, monkeypatch):
    connector = venue.connector(monkeypatch)
    identity = await connector.open()
    await connector.close()
    assert (identity["bot.id"], identity["bot.names"]) == (venue.users["bot"], ["Johnny"])
    assert connector.source.endswith(f":{venue.users['bot']}")


@pytest.mark.parametrize(("server_is_up", "advice"), [(True, "_TOKEN"), (False, "the network")])
async def test_a_failed_sign_in_says_what_to_check_without_the_token(venue, monkeypatch, caplog, server_is_up, advice):
    caplog.set_level(logging.DEBUG)
    if not server_is_up:
        venue.server.stop()
    connector = venue.connector(monkeypatch, "1:wrong-secret")
    with pytest.raises(ReticentError, match=advice) as failure:
        await connector.open()
    await connector.close()
    assert "wrong-secret" not in str(failure.getrepr(style="native")).replace('"1:wrong-secret"', "") + caplog.text


async def test_messages_replies_and_edits_arrive_in_order(venue, listener):
    first = venue.say("which port?")
    second = venue.say("the usual one", "bo", reply_to=first)
    venue.edit(first, "which port, again?")
    question, reply, edit = await listener.wait_for(3, Message, Edit)
    assert (question.chat, question.id, question.text, question.private) == (venue.chat, first, "which port?", False)
    assert (question.author.id, question.author.name) == (venue.users["ada"], "Ada")
    assert abs(question.ts - question.received_ts) < 30
    assert (reply.id, reply.reply_to, reply.reply_to_author) == (second, first, venue.users["ada"])
    assert reply.reply_to_text == "which port?"
    assert (type(edit), edit.id, edit.text) == (Edit, first, "which port, again?")


async def test_only_an_admins_command_is_marked(venue, listener):
    venue.say("/mute", "ada", mention=True)
    venue.say("/mute", "bo", mention=True)
    assert [message.author.is_admin for message in await listener.wait_for(2, Message)] == [True, False]


async def test_an_image_is_fetched_by_a_reference_that_is_no_url(venue, connector, listener):
    venue.say("and this?", "bo", reply_to=venue.say("look", image=PIXEL))
    picture, reply = await listener.wait_for(2, Message)
    assert (picture.text, reply.reply_to_image) == ("look", picture.image)
    assert "http" not in picture.image
    media_type, content = await connector.fetch_image(picture.image)
    assert media_type.startswith("image/") and content == PIXEL
    assert await connector.fetch_image(picture.image + "0") is None


async def test_a_reply_is_attached_to_its_target_and_pings_no_crowd(venue, courier):
    question = venue.say("how?")
    outcome = await courier.deliver(question, "@everyone @room <b>ask</b>", calls=2, input_tokens=30, output_tokens=4)
    [post] = venue.posts()
    assert (post.reply_to, post.text, post.pings_crowd) == (question, "@everyone @room <b>ask</b>", False)
    assert (outcome.status, outcome.sent, outcome.text) == ("delivered", (post.id,), post.text)
    assert (outcome.calls, outcome.input_tokens, outcome.output_tokens) == (2, 30, 4)


async def test_a_long_reply_is_split_and_long_code_is_a_file(venue, connector, courier):
    prose, code = " ".join(f"Sentence {n} is here." for n in range(450)), "print('x')\n" * 900
    question = venue.say("how?")
    outcome = await courier.deliver(question, f"{prose}\n```python\n{code}```")
    *texts, file = posts = venue.posts()
    assert " ".join(post.text for post in texts) == prose
    assert all(units(post.text) <= connector.limits.text for post in texts)
    assert file.file == ("code.py", code.encode())
    assert outcome.sent == tuple(post.id for post in posts)
    assert tuple(post.reply_to for post in posts) == (question, *outcome.sent[:-1])


async def test_a_picture_a_reaction_and_typing_go_out(venue, connector, courier):
    message = venue.say("draw a dot")
    await connector.typing(response := await courier.respond(message, "", kind="image", image=PIXEL))
    assert (await courier.outcome(response)).status == "delivered"
    venue.fail("drop")  # where it hits the reaction, the repeat must be harmless
    assert (await courier.deliver(message, "👍", kind="reaction")).status == "delivered"
    assert [post.file for post in venue.posts()] == [("image.png", PIXEL)]
    assert venue.reaction(message) == "👍" and venue.typed()


async def test_a_refused_connection_is_waited_out(venue, connector, courier, monkeypatch):
    question, post, failures = venue.say("how?"), connector.post, []

    async def watched(*arguments):
        try:
            return await post(*arguments)
        except PlatformError as error:
            failures.append(error)
            raise

    monkeypatch.setattr(connector, "post", watched)
    venue.server.stop()
    await asyncio.sleep(0.05)  # for the client to see its idle connection close
    response = await courier.respond(question)
    await courier.until(lambda: failures)
    venue.server.start()
    assert ((await courier.outcome(response)).status, len(venue.posts())) == ("delivered", 1)


async def test_a_rate_limit_is_waited_out(venue, courier):
    question, started = venue.say("how?"), time.monotonic()
    venue.fail(venue.too_many_requests(0.6))
    assert (await courier.deliver(question)).status == "delivered"
    assert len(venue.posts()) == 1 and time.monotonic() - started >= 0.6


async def test_a_lost_answer_is_asked_for_again_only_where_the_platform_deduplicates(venue, connector, courier):
    venue.fail("drop", "drop")
    outcome = await courier.deliver(venue.say("how?"))
    [post] = venue.posts()
    expected = ("delivered", (post.id,)) if connector.limits.dedup_seconds else ("unknown", ())
    assert (outcome.status, outcome.sent) == expected


async def test_a_crash_between_the_send_and_its_record_posts_once(venue, connector, courier):
    venue.fail("hang")
    response = await courier.respond(venue.say("how?"))
    await courier.until(venue.posts)
    await courier.stop()
    await courier.start()
    assert (await courier.outcome(response)).status == ("delivered" if connector.limits.dedup_seconds else "unknown")
    assert len(venue.posts()) == 1


async def test_being_kicked_is_a_permanent_failure(venue, courier):
    question = venue.say("how?")
    venue.kick()
    outcome = await courier.deliver(question)
    assert (outcome.status, outcome.reason, outcome.text, venue.posts()) == ("failed", "forbidden", "", [])


async def test_one_service_talks_on_every_platform_at_once(request, tmp_path, monkeypatch):
    venues = [request.getfixturevalue(name) for name in NAMES]
    with FakeLlm(default="Johnny says: run `make`.") as llm:
        async with running_bot(tmp_path, monkeypatch, llm, *venues) as bot:
            for venue in venues:
                venue.say("lunch at noon, anyone?", "bo")
            questions = [venue.say("how do I build this project?", mention=True) for venue in venues]
            await bot.wait_for(len(venues), Outcome)
            commands = [venue.say("/mute", mention=True) for venue in venues]
            await bot.wait_for(2 * len(venues), Outcome)
            muted = [venue.say("and how do I install it?", reply_to=venue.posts()[0].id) for venue in venues]
            await bot.until(lambda: len(bot.decisions()) >= 4 * len(venues))
            decisions = bot.decisions()
    assert len(llm.requests) == len({decision.source for decision in decisions}) == len(venues)
    for venue, question, command, last in zip(venues, questions, commands, muted, strict=True):
        assert [post.reply_to for post in venue.posts()] == [question, command]
        reasons = {decision.message: decision.reason for decision in decisions if decision.chat == venue.chat}
        assert (len(reasons), reasons[question], reasons[last]) == (4, "mention", "muted")
