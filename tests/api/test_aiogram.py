"""A bot that exists already, with the middleware added: the real aiogram, polling a fake Bot API."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiogram import Dispatcher, F, Router
from aiogram.filters import Command, StateFilter

from reticent import Reticent
from reticent.aiogram import ReticentMiddleware
from reticent.processors.pacing import timing
from reticent.streams.drivers.embedded import EmbeddedLog
from tests.support.fake_telegram import ADA, BO, GROUP, FakeTelegram
from tests.support.polling import polling
from tests.support.waiting import until

QUESTION, ANOTHER = "@johnny_bot how do I restart nginx?", "@johnny_bot which port does Postgres use?"


@pytest.fixture
def telegram():
    with FakeTelegram() as server:
        yield server


def existing_bot(handled):
    dispatcher = Dispatcher()

    @dispatcher.message(Command("order"))
    async def order(message, state):
        await state.set_state("size")
        handled.append("order")

    @dispatcher.message(StateFilter("size"))
    async def size(message, state):
        await state.clear()
        handled.append(f"size {message.text}")

    @dispatcher.callback_query()
    async def button(query):
        handled.append("button")

    @dispatcher.message(F.new_chat_members | F.contact | (F.text == "Menu"))
    async def other(message, prompt):
        handled.append(f"{message.content_type.value} {prompt}")

    @dispatcher.message(F.text.contains("crash"))
    async def crash(message):
        raise RuntimeError("the handler's own fault")

    @dispatcher.message(F.text & ~F.text.startswith("/"))
    async def answer(message, prompt, database):
        handled.append((message.text, prompt.user, database))
        return message.reply(f"Answer {len(handled)}.")

    return dispatcher


def moderating_bot(handled):
    dispatcher = Dispatcher()
    answers, last = dispatcher.include_router(Router()), dispatcher.include_router(Router())

    @dispatcher.message(F.text.contains("casino") | F.document)
    async def moderate(message):
        handled.append(f"moderated {message.message_id}")

    @answers.message()
    async def answer(message, prompt):
        handled.append(f"answered {message.message_id}")
        await message.reply("An answer.")

    @last.message(~F.text.startswith("/"))
    async def count(message):
        handled.append(f"counted {message.message_id}")

    return dispatcher, answers


@asynccontextmanager
async def running(telegram, cooldown=0, store=None, deadline=180, gated=False):
    settings = {"cooldown.seconds": cooldown, "pacing.deadline_seconds": deadline}
    handled, reticent = [], Reticent(settings, store=store, reports=True)
    dispatcher, gate = moderating_bot(handled) if gated else (existing_bot(handled), None)
    ReticentMiddleware(reticent, passes=lambda message: message.text == "Menu").install(dispatcher, gate)
    async with polling(dispatcher, telegram, database="db"):

        async def status(**expected):
            """Waits until the group's status has these values."""
            async with asyncio.timeout(60):
                while True:
                    found = await reticent.status(GROUP, source="telegram:4242")
                    if found and all(getattr(found, name) == value for name, value in expected.items()):
                        return found
                    await asyncio.sleep(0.02)

        yield handled, status


async def test_only_a_call_reaches_the_handler_and_its_reply_is_recorded_once(telegram):
    async with running(telegram) as (handled, status):
        telegram.say("lunch at noon", user=BO)
        telegram.say(QUESTION)
        [reply] = await until(lambda: telegram.sent)
        assert (await status(answering=())).bot_share == pytest.approx(1 / 3, abs=0.01)
        thanks = telegram.say("thanks!", reply_to=reply["message_id"])
        await until(lambda: (GROUP, thanks["message_id"]) in telegram.reactions)
        assert [text for text, _, _ in handled] == [QUESTION]
        telegram.say(ANOTHER, user=BO)
        await until(lambda: len(handled) == 2)
        assert "Answer 1." in handled[1][1]


async def test_commands_dialogues_callbacks_and_other_updates_pass_through(telegram):
    query = {"id": "1", "from": ADA, "chat_instance": "1", "data": "x"}
    steps = [
        (lambda: telegram.say("/order"), "order"),
        (lambda: telegram.say("large"), "size large"),
        (lambda: telegram.push(callback_query=query), "button"),
        (lambda: telegram.say(new_chat_members=[BO]), "new_chat_members None"),
        (lambda: telegram.say(chat=1, contact={"phone_number": "1", "first_name": "A"}), "contact None"),
        (lambda: telegram.say("Menu"), "text None"),
    ]
    async with running(telegram) as (handled, _):
        for act, expected in steps:
            act()
            assert await until(lambda: handled and handled.pop()) == expected


async def test_a_due_task_enters_the_handler_with_its_edited_message_even_after_a_restart(telegram, tmp_path):
    async with running(telegram, cooldown=300, store=tmp_path) as (handled, status):
        telegram.say(QUESTION)
        await until(lambda: telegram.sent)
        waiting = telegram.say(ANOTHER, user=BO, reply_to=1)
        await status(pending=(str(waiting["message_id"]),), answering=())
        telegram.edit(waiting, "@johnny_bot which port does Redis use?")
        await until(lambda: not telegram.updates)
        telegram.say("lunch at noon", user=BO)
        await status(messages=3)
        assert len(handled) == 1
    held = b"".join((await (log := EmbeddedLog(tmp_path)).notes("aiogram:held:")).values())
    await log.close()
    assert b"Redis" in held and b"nginx" not in held
    async with running(telegram, store=tmp_path) as (handled, status):
        await until(lambda: len(telegram.sent) == 2)
        [(text, prompt, database)] = handled
        assert ("Redis" in text, "Redis" in prompt, database) == (True, True, "db")
        assert telegram.sent[1]["reply_to"] == waiting["message_id"]


async def test_a_task_past_its_deadline_is_not_answered_late(telegram):
    async with running(telegram, cooldown=2, deadline=0) as (handled, status):
        with telegram.at_once():
            telegram.say(QUESTION)
            telegram.say(ANOTHER, user=BO)
        await status(messages=2, pending=(), answering=())
        assert len(handled) == 1


async def test_a_group_that_becomes_a_supergroup_keeps_its_state(telegram):
    async with running(telegram, cooldown=2) as (handled, _):
        telegram.say(QUESTION, chat=-5)
        await until(lambda: telegram.sent)
        telegram.migrate(-5, GROUP)
        await until(lambda: not telegram.updates)
        telegram.say(ANOTHER, user=BO)
        await until(lambda: len(telegram.sent) == 2)
        assert "Answer 1." in handled[1][1]


async def test_a_due_task_does_not_land_in_a_dialogue_that_has_begun_since(telegram):
    async with running(telegram) as (handled, status):
        telegram.fail("sendMessage", "hang")
        telegram.say(QUESTION)
        await until(lambda: telegram.sent)
        telegram.say(ANOTHER, user=BO)
        await status(messages=2)
        telegram.say("/order", user=BO)
        await until(lambda: "order" in handled)
        telegram.stop()  # the hung send fails, and Bo's turn comes
        assert (await status(pending=(), answering=())).messages == 2
        telegram.start()
        assert handled[1:] == ["order"]


async def test_a_handler_that_fails_does_not_hold_the_chat_up(telegram):
    async with running(telegram) as (_, status):
        telegram.say("@johnny_bot why does nginx crash?")
        assert (await status(messages=1, answering=())).bot_share == 0


async def test_a_command_that_the_bot_does_not_know_is_served_by_reticent(telegram):
    telegram.admins[GROUP].append(ADA)
    async with running(telegram) as (handled, status):
        telegram.say("/mute 1h")
        assert "Muted" in (await until(lambda: telegram.sent))[0]["text"]
        telegram.say(QUESTION)
        await status(messages=3)
        assert handled == []


async def test_with_a_gate_the_bots_other_handlers_get_each_message_once(telegram):
    telegram.admins[GROUP].append(ADA)
    async with running(telegram, cooldown=3, gated=True) as (handled, status):
        with telegram.at_once():
            telegram.say("best casino in town", user=BO)
            telegram.say(document=telegram.document("a.pdf", "application/pdf", b"%PDF"))
            telegram.say("lunch at noon", user=BO)
            telegram.say(QUESTION)
            telegram.say("@johnny_bot which casino pays the most?", user=ADA | {"id": 3})
            telegram.say(ANOTHER, user=BO)
        await until(lambda: len(telegram.sent) == 2)
        await status(pending=(), answering=())
        telegram.say("/mute 1h")
        await until(lambda: "Muted" in telegram.sent[-1]["text"])
    expected = {"answered": [4, 6], "counted": [3, 6], "moderated": [1, 2, 5]}
    assert sorted(handled) == [f"{name} {number}" for name, numbers in expected.items() for number in numbers]


@pytest.mark.parametrize("cooldown", [0, 2])
async def test_an_edit_that_adds_the_bots_name_gets_its_message_answered(telegram, cooldown):
    async with running(telegram, cooldown=cooldown) as (handled, status):
        question = telegram.say("which port does Postgres use?", user=BO)
        await status(messages=1)
        telegram.say(QUESTION)
        await until(lambda: telegram.sent)
        telegram.edit(question, ANOTHER)
        await until(lambda: len(telegram.sent) == 2)
    assert (handled[1][0], telegram.sent[1]["reply_to"]) == (ANOTHER, question["message_id"])


async def test_a_caller_who_must_wait_long_gets_a_sign(telegram):
    async with running(telegram, cooldown=100):
        telegram.say(QUESTION)
        await until(lambda: telegram.sent)
        waiting = telegram.say(ANOTHER, user=BO)
        assert await until(lambda: telegram.reactions) == {(GROUP, waiting["message_id"]): "👀"}
    assert len(telegram.called("setMessageReaction")) == 1


async def test_a_caller_whose_wait_turns_out_to_be_long_gets_a_sign(telegram, monkeypatch):
    monkeypatch.setattr(timing, "LONG_WAIT_SECONDS", 1)
    async with running(telegram):
        telegram.fail("sendMessage", "hang")
        telegram.say(QUESTION)
        await until(lambda: telegram.sent)
        waiting = telegram.say(ANOTHER, user=BO)
        assert await until(lambda: telegram.reactions) == {(GROUP, waiting["message_id"]): "👀"}
