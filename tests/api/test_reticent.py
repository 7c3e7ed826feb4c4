import asyncio
import os
import subprocess
import sys
import time
from datetime import datetime

import pytest

import reticent
from reticent import Author, BadRecord, BadSettings, Edit, Message, Reticent, ReticentError
from tests.support.deployed import Deployed
from tests.support.waiting import until

BOT = {"bot": {"id": "bot", "names": ["Johnny"]}, "cooldown.seconds": 1}
QUESTION, ANOTHER = "Johnny, how do I restart nginx?", "Johnny, which port does Postgres use?"


def message(number, who, text, **fields):
    return {"type": "message", "chat": "c", "id": number, "author": {"id": who, "name": who}, "text": text} | fields


@pytest.fixture(params=["memory", "store"])
def store(request, tmp_path):
    return tmp_path / "state" if request.param == "store" else None


async def test_a_message_gets_one_decision_and_an_answer_has_its_prompt(store):
    async with Reticent(BOT, store=store) as bot:
        [chatter] = await bot.feed(message(1, "Bo", "lunch at noon"))
        [answer] = await bot.feed(Message(chat="c", id="2", ts=time.time(), author=Author("ada"), text=QUESTION))
        assert (chatter.action, answer.action, answer.reason) == ("silent", "answer", "named")
        assert "nginx" in bot.prompt(answer).user
        assert await bot.feed(message(2, "ada", QUESTION)) == []
        with pytest.raises(ReticentError, match="no prompt"):
            bot.prompt(chatter)


async def test_a_pending_task_falls_due_by_itself_with_its_edited_text_though_nothing_is_reported(store):
    async with Reticent(BOT | {"cooldown.seconds": 2}, store=store) as bot:
        edit = Edit(chat="c", id="2", ts=time.time(), text="Johnny, which port does Redis use?")
        _, [pending], _ = await asyncio.gather(
            *map(bot.feed, [message(1, "Ada", QUESTION), message(2, "Bo", ANOTHER), edit])
        )
        due = await anext(bot.later())
        assert (pending.action, due.message, due.action) == ("pending", "2", "answer")
        assert "Redis" in bot.prompt(due).user


@pytest.mark.parametrize(("edits", "due"), [(True, "1"), (False, "2")])
async def test_a_call_by_an_edit_reaches_only_a_program_that_asks_for_it_and_holds_no_other_up(edits, due):
    async with Reticent(BOT | {"cooldown.seconds": 0}, reports=True) as bot:
        await bot.feed(message(1, "Ada", "how do I restart nginx?"))
        assert await bot.feed(Edit(chat="c", id="1", ts=time.time(), text=QUESTION)) == []
        await bot.feed(message(2, "Bo", ANOTHER))
        answer = await anext(bot.later(edits=edits))
        assert (answer.message, answer.action, bot.prompt(answer).reply_to) == (due, "answer", due)


async def test_with_reports_the_chat_waits_for_one_and_learns_what_was_sent(store):
    async with Reticent(BOT | {"cooldown.seconds": 0}, store=store, reports=True) as bot:
        [answer] = await bot.feed(message(1, "Ada", QUESTION))
        [pending] = await bot.feed(message(2, "Bo", ANOTHER))
        status = await bot.status("c")
        assert (pending.reason, status.answering, status.pending) == ("busy", ("1",), ("2",))
        await bot.report(answer, sent=[100], text="Run systemctl reload.")
        assert "systemctl reload" in bot.prompt(await anext(bot.later())).user
        [reply] = await bot.feed(message(3, "Cy", "why would that help with the config?", reply_to=100))
        assert reply.addressed
        assert await bot.status("another") is None


async def test_vetting_takes_the_memory_line_off_and_forget_erases_it_from_the_store(tmp_path):
    async with Reticent(BOT | {"cooldown.seconds": 0}, store=tmp_path) as bot:
        [answer] = await bot.feed(message(1, "Ada", "Johnny, I work as a beekeeper, what should I wear?"))
        assert await bot.vet(bot.prompt(answer), None) == ""
        assert await bot.vet(bot.prompt(answer), "A veil.\nMEMORY: works as a beekeeper") == "A veil."
        [asked] = await bot.feed(message(2, "Ada", "/memory"))
        assert "works as a beekeeper" in bot.notice(asked)
        await bot.feed(message(3, "Ada", "/forget"))
        await until(lambda: not any(b"beekeeper" in path.read_bytes() for path in tmp_path.glob("*.db*")))


async def test_a_prompt_that_is_fetched_after_an_erasure_lacks_the_words():
    async with Reticent(BOT | {"cooldown.seconds": 0}) as bot:
        [first] = await bot.feed(message(1, "Ada", "Johnny, I work as a beekeeper, what should I wear?"))
        [second] = await bot.feed(message(2, "Bo", ANOTHER))
        fetched = bot.prompt(first)
        await bot.vet(fetched, "A veil.\nMEMORY: works as a beekeeper")
        [listed] = await bot.feed(message(3, "Ada", "/memory"))
        assert "beekeeper" in bot.prompt(second).user
        [forgot] = await bot.feed(message(4, "Ada", "/forget"))
        [third] = await bot.feed(message(5, "Cy", "Johnny, is it so?", reply_to=1, reply_to_text="a beekeeper"))
        assert "beekeeper" not in str([bot.prompt(first), bot.prompt(second), bot.prompt(third), bot.notice(listed)])
        assert (bot.prompt(first).erased, bot.prompt(first).deadline) == (True, first.ts)
        assert "Postgres" in bot.prompt(second).user
        assert bot.notice(forgot)
        assert await bot.vet(fetched, "A beekeeper wears a veil.") == ""


async def test_the_store_keeps_a_promise_over_a_restart_and_its_log_replays_exactly(tmp_path):
    deployed = Deployed(tmp_path, settings={"bot.names": ["Johnny"], "cooldown.seconds": 600})
    async with Reticent(config=deployed.config, store=deployed.store) as bot:
        await bot.feed(message(1, "Ada", QUESTION))
        await bot.feed(message(2, "Bo", ANOTHER))
        with pytest.raises(ReticentError, match="another Reticent is running"):
            await Reticent(store=deployed.store).open()
    async with Reticent({"cooldown.seconds": 0}, config=deployed.config, store=deployed.store) as bot:
        assert "Postgres" in bot.prompt(await anext(bot.later())).user
    stored = await asyncio.to_thread(deployed.decisions)
    assert [decision["action"] for decision in stored] == ["answer", "pending", "answer"]
    await asyncio.to_thread(deployed.assert_replays_exactly)


async def test_each_source_has_its_own_identity():
    async with Reticent() as bot:
        await bot.identify(5, "jo_bot", ["Jo"], source="one")
        [here] = await bot.feed(message(1, "Ada", "@jo_bot why is the sky blue?", source="one"))
        [there] = await bot.feed(message(1, "Ada", "@jo_bot why is the sky blue?", source="two"))
    assert (here.action, there.action) == ("answer", "silent")


async def test_one_name_is_not_taken_for_its_letters_and_a_datetime_is_a_time():
    async with Reticent() as bot:
        await bot.identify(5, names="Johnny")
        [decision] = await bot.feed(message(1, "Ada", QUESTION, ts=datetime.now()))
    assert decision.reason == "named"


@pytest.mark.parametrize(
    "event",
    [
        message(1, "Ada", 5),
        message(1, "Ada", "\ud83d"),
        {"type": "settings", "chat": "c", "set": {"cooldwn": 1}},
        {"type": "settings", "chat": "c", "set": {"cooldown.seconds": object()}},
        Message(chat="", id="1", ts=1, author=Author("a")),
        "hello",
    ],
)
async def test_a_bad_event_raises_and_the_next_is_decided(event):
    async with Reticent(BOT) as bot:
        with pytest.raises(BadRecord):
            await bot.feed(event)
        assert await bot.feed(message(1, "Ada", QUESTION))


async def test_misuse_is_named_and_closing_ends_later():
    with pytest.raises(BadSettings, match=r"did you mean cooldown\.seconds"):
        Reticent({"cooldown.second": 1})
    async with Reticent() as bot:
        waiting = asyncio.ensure_future(anext(bot.later(), "over"))
        await asyncio.sleep(0)
    assert await waiting == "over"
    with pytest.raises(ReticentError, match="not open"):
        await bot.feed(message(1, "Ada", QUESTION))


def test_every_public_name_exists():
    assert [getattr(reticent, name).__name__ for name in reticent.__all__] == reticent.__all__ == dir(reticent)


def test_it_works_beside_a_projects_own_packages_and_loads_nothing_heavy(tmp_path):
    for package in ("schemas", "streams", "processors"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("MINE = True")
    (tmp_path / "bot.py").write_text(f"""
import asyncio, sys, schemas, streams, processors
from reticent import Reticent
assert "numpy" not in sys.modules

async def main():
    async with Reticent({BOT}) as bot:
        print((await bot.feed({message(1, "Ada", QUESTION)}))[0].action)

asyncio.run(main())
assert schemas.MINE and streams.MINE and processors.MINE
assert not {{"faust", "kafka", "openai", "aiohttp", "aiogram", "typer"}} & sys.modules.keys()
""")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run([sys.executable, "bot.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("answer\n", "")
