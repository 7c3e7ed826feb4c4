"""The delivery stage on the real store, with Telegram: the platform that cannot recognise a repeat."""

import asyncio
import time
from contextlib import suppress
from itertools import count

import pytest

from reticent.connectors.testing.harness import Courier
from reticent.schemas.codec import encode
from reticent.schemas.events import Outcome
from reticent.streams.connectors.base import Limits, Rate
from reticent.streams.log import Entry, Fenced
from reticent.streams.stages.delivery import stage as delivery
from reticent.streams.stages.delivery.ledger import unknown_outcomes
from reticent.streams.stages.delivery.throttle import Throttle
from tests.support.fake_telegram import GROUP, too_many_requests
from tests.support.waiting import hurry

THREE_PARTS = "\n\n".join(f"{word} " * 600 for word in ("one", "two", "three"))


@pytest.fixture
def group(telegram):
    return telegram


def openings(group):
    return [post.text.split()[0] for post in group.posts()]


def ledger(courier):
    return dict(courier.partition.scan("ledger:"))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("hang", "timeout"), ("lose", "disconnected"), ({"code": 502, "description": "Bad Gateway"}, "server_error")],
)
async def test_a_send_in_doubt_is_unknown_and_listed(group, courier, fault, reason):
    group.fail(fault)
    response = await courier.respond(group.say("how?"))
    if fault == "hang":
        await courier.until(group.posts)
        await hurry(lambda: courier.events(Outcome))
    outcome = await courier.outcome(response)
    await courier.deliver(group.say('is it "unknown"?'), "unknown")
    assert (outcome.status, outcome.reason, len(group.server.called("sendMessage"))) == ("unknown", reason, 2)
    assert list(unknown_outcomes(courier.log)) == [outcome]


@pytest.mark.parametrize(
    ("fault", "status", "posted"),
    [
        (too_many_requests(0.1), "delivered", ["one", "two", "three"]),
        ({"code": 400, "description": "Bad Request: TOPIC_CLOSED"}, "failed", ["one"]),
        ("lose", "unknown", ["one"]),
    ],
)
async def test_when_part_two_fails_part_one_is_not_repeated(group, courier, fault, status, posted):
    group.fail(None, fault)
    outcome = await courier.deliver(group.say("how?"), THREE_PARTS)
    assert (outcome.status, openings(group), len(outcome.sent)) == (status, posted, len(posted))


async def refusal_is_recorded(group, courier, calls):
    await courier.until(lambda: len(group.server.called("sendMessage")) == calls)
    await courier.until(lambda: b'"in_doubt_since":null' in b"".join(ledger(courier).values()))


async def interrupt_after_part_one(group, courier):
    group.fail(None, too_many_requests(600))
    response = await courier.respond(group.say("how?"), THREE_PARTS, seconds=300)
    await refusal_is_recorded(group, courier, calls=2)
    await courier.stop()
    return response


async def test_the_first_response_wins_whole_across_a_restart(group, courier):
    response = await interrupt_after_part_one(group, courier)
    assert b"one one" not in b"".join(value for _, value in courier.partition.scan(""))
    await courier.respond(response.message, THREE_PARTS.upper())
    await courier.start()
    assert (await courier.outcome(response)).text == THREE_PARTS
    await courier.respond(response.message, "A third try.")
    await courier.deliver(group.say("next?"), "next")
    assert openings(group) == ["one", "two", "three", "next"]
    assert len(courier.events(Outcome)) == 2 and not ledger(courier)


async def test_a_reply_whose_ledger_row_is_damaged_is_not_sent_again(group, courier):
    response = await interrupt_after_part_one(group, courier)
    await courier.partition.commit([], {f"ledger:{response.id}": b"{"})
    await courier.start()
    assert (await courier.outcome(response)).status == "unknown"
    assert openings(group) == ["one"] and not ledger(courier)


@pytest.mark.parametrize("rewritten", [True, False])
async def test_a_half_sent_reply_whose_text_is_gone_is_closed_as_it_stands(group, courier, monkeypatch, rewritten):
    response = await interrupt_after_part_one(group, courier)
    await courier.log.store.write(lambda db: db.execute("DELETE FROM responses"))
    if rewritten:
        await courier.respond(response.message, THREE_PARTS.upper())
    else:
        monkeypatch.setattr(delivery, "SWEEP_SECONDS", 0.01)
        monkeypatch.setattr(delivery, "ORPHAN_SECONDS", -3600)
    await courier.start()
    outcome = await courier.outcome(response)
    assert (outcome.status, len(outcome.sent)) == ("failed" if rewritten else "expired", 1)
    assert openings(group) == ["one"] and not ledger(courier)


@pytest.mark.parametrize("survives", [False, True], ids=["before the write", "after the write"])
async def test_a_crash_at_any_write_repeats_no_part_and_leaves_one_outcome(group, connector, tmp_path, survives):
    statuses = set()
    for fatal in count():
        group.server.sent.clear()
        courier = Courier(tmp_path / str(fatal), connector, group.chat)
        commit, writes = courier.partition.commit, count()

        async def crashing(*arguments, commit=commit, writes=writes, fatal=fatal):
            number = next(writes)
            if number < fatal or (number == fatal and survives):
                await commit(*arguments)
            if number >= fatal:
                raise Fenced("crash")

        courier.partition.commit = crashing
        response = await courier.respond(group.say("how?"), THREE_PARTS)
        # The crash may surface while waiting or, when the last write survives it, only on stopping.
        with suppress(Fenced):
            await courier.start()
            await courier.outcome(response)
            await courier.close()
            break
        with suppress(Fenced):
            await courier.stop()
        courier.partition.commit = commit
        await courier.start()
        outcome = await courier.outcome(response)
        await courier.close()
        statuses.add(outcome.status)
        assert openings(group) == ["one", "two", "three"][: len(group.posts())]
        assert len(group.posts()) == 3 or outcome.status == "unknown"
    assert fatal >= 6 and statuses == {"delivered", "unknown"}


async def test_a_sender_that_froze_in_its_write_proves_its_hold_again_before_sending(group, courier, monkeypatch):
    monkeypatch.setattr(courier.partition, "lease_seconds", 0.05)
    commit, taken_over = courier.partition.commit, False

    async def freezing(entries, rows, position=None):
        nonlocal taken_over
        if taken_over:
            raise Fenced("taken over")
        await commit(entries, rows, position)
        if rows:
            await asyncio.sleep(0.1)
            taken_over = True

    courier.partition.commit = freezing
    with pytest.raises(Fenced):
        await courier.deliver(group.say("how?"))
    courier.task = None
    assert not group.server.called("sendMessage")


async def test_nothing_is_posted_to_a_deleted_target(group, courier):
    group.server.delete(message := group.server.say("how?"))
    outcome = await courier.deliver(str(message["message_id"]))
    assert (outcome.status, outcome.reason, group.posts()) == ("failed", "target_deleted", [])


@pytest.mark.parametrize(
    ("allowed", "wanted", "shown"), [(None, "❤️", "❤"), (None, "✅", None), (["🔥"], "👍", None), (["👌"], "👍", "👌")]
)
async def test_a_reaction_uses_only_what_the_chat_allows(group, courier, allowed, wanted, shown):
    if allowed:
        group.server.available_reactions[GROUP] = allowed
    outcome = await courier.deliver(message := group.say("thanks"), wanted, kind="reaction")
    assert (outcome.status, outcome.reason) == (("delivered", "") if shown else ("failed", "emoji_not_allowed"))
    assert group.reaction(message) == shown and len(group.server.called("setMessageReaction")) <= 1


async def test_refused_markup_goes_as_plain_text_into_its_topic(group, courier):
    group.fail({"code": 400, "description": "Bad Request: can't parse entities"})
    assert (await courier.deliver(group.say("how?"), "**So.**", thread="3")).status == "delivered"
    assert [(sent["text"], sent["entities"], sent["thread"]) for sent in group.server.sent] == [("**So.**", [], 3)]


async def test_an_action_is_never_sent_late(group, courier):
    assert (await courier.deliver(group.say("old?"), seconds=-1)).status == "expired"
    group.fail(too_many_requests(1000))
    await courier.respond(group.say("how?"))
    await refusal_is_recorded(group, courier, calls=1)
    [limited] = await hurry(lambda: courier.events(Outcome)[1:])
    assert (limited.status, limited.reason) == ("expired", "rate_limited")
    assert (await courier.deliver(group.say("and now?"), seconds=0.2)).status == "expired"
    assert len(group.server.called("sendMessage")) == 1


async def test_a_pause_holds_every_send(group, courier):
    courier.pause.set(True)
    assert (await courier.deliver(group.say("first?"), seconds=0.2)).status == "expired"
    response = await courier.respond(group.say("second?"))
    await asyncio.sleep(0.1)
    assert not group.posts()
    courier.pause.set(False)
    assert (await courier.outcome(response)).status == "delivered"


async def test_a_shutdown_starts_no_send_and_the_next_start_makes_it(group, courier):
    courier.pause.set(True)
    response = await courier.respond(group.say("how?"))
    draining = asyncio.create_task(courier.stage.drain())
    await asyncio.sleep(0)
    courier.pause.set(False)
    await draining
    await courier.stop()
    assert not group.posts()
    await courier.start()
    assert (await courier.outcome(response)).status == "delivered"


async def test_a_dry_run_prints_and_calls_nothing(group, courier, capsys):
    await courier.stop()
    await courier.start(dry_run=True)
    message, calls = group.say("how?"), len(group.server.calls)
    outcomes = [
        await courier.deliver(message, "So.\x1b[2J"),
        await courier.deliver(message, "👍", kind="reaction"),
        await courier.deliver(message, "", kind="image", image=b"picture"),
    ]
    assert {(outcome.status, outcome.text, outcome.sent) for outcome in outcomes} == {("dry_run", "", ())}
    assert len(group.server.calls) == calls
    printed = capsys.readouterr().out
    assert all(text in printed for text in (r"So.\x1b[2J", "👍", "image.png"))


async def test_other_sources_and_bad_records_do_not_stop_the_rest(group, courier):
    await courier.log.append([Entry("responses", "", encode({"type": "response"}))])
    await courier.respond("posted over HTTP", source="", for_caller=True)
    odd = await courier.deliver("not a number")
    good = await courier.deliver(group.say("how?"))
    assert (odd.reason, good.status, courier.events(Outcome)) == ("bad_id", "delivered", [odd, good])
    assert [letter.topic for letter in courier.dead_letters()] == ["responses"]


async def test_a_stuck_chat_holds_up_no_other(group, courier):
    group.fail("hang")
    await courier.respond(group.say("how?"))
    await courier.until(group.posts)
    elsewhere = group.server.say("how?", chat=7)
    assert (await courier.deliver(str(elsewhere["message_id"]), chat="7")).status == "delivered"
    assert len(courier.events(Outcome)) == 1


@pytest.mark.parametrize(
    ("chats", "private", "partitions", "calls", "seconds"),
    [("aaaa", True, 1, 1, 0.02), ("aaaa", False, 1, 2, 0.1), ("abcdef", True, 2, 2, 0.1), ("abc", True, 8, 1, 0.2)],
)
async def test_no_window_holds_more_calls_than_its_rate(chats, private, partitions, calls, seconds):
    throttle = Throttle(Limits(10, overall=Rate(4, 0.1), chat=Rate(1, 0.02), group=Rate(2, 0.1)), partitions)
    started = time.monotonic()
    for chat in chats:
        await throttle.wait(chat, private)
    assert time.monotonic() - started >= (len(chats) - 1) // calls * seconds * 0.99
