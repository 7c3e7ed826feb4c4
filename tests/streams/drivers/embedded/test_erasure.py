"""Erasure in the embedded store, through the real fold stage."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reticent.processors.engine import Engine
from reticent.schemas.codec import dead_letter, decode_event, encode
from reticent.schemas.outputs import DeadLetter, Decision, Prompt
from reticent.streams.drivers.embedded import EmbeddedLog, retention
from reticent.streams.drivers.embedded.erasure import scrub
from reticent.streams.drivers.embedded.store import StoreError
from reticent.streams.log import Entry, entry
from reticent.streams.settings.models import load_models
from tests.support.fold_rig import FoldRig

SECRET = "Tromsø"
RELEASED = Path(__file__).parents[3] / "release/fixtures/v1/embedded/store"


@pytest.fixture
async def rig(tmp_path):
    rig = FoldRig(EmbeddedLog(tmp_path))
    await rig.configure(cooldown=0)
    yield rig
    await rig.log.close()


@pytest.fixture(params=["delete", "forget"])
def erase(request, rig):
    async def erase():
        if request.param == "delete":
            await rig.put("delete", id="1")
        else:
            await rig.say("ada", "/forget")

    return erase


def in_files(rig, word):
    return [path.name for path in rig.log.store.path.parent.iterdir() if word.encode() in path.read_bytes()]


def events(rig, kind):
    return [event for stored in rig.log.read("events") if (event := json.loads(stored.value))["type"] == kind]


async def assert_gone(rig, word=SECRET):
    await rig.log.store.run(scrub.rewrite)
    assert in_files(rig, word) == []
    engine = Engine(load_models())
    engine.fold([decode_event(stored.value) for stored in rig.log.read("events") if stored.value.endswith(b"}")])
    assert engine.chats == rig.stage.engine.chats


async def answer(rig, text, **fields):
    prompt = rig.read("prompts", Prompt)[-1]
    known = {"id": prompt.id, "message": prompt.message, "status": "delivered", "sent": [f"r{prompt.message}"]}
    await rig.put("outcome", **known | {"text": text, "erasures": prompt.erasures} | fields)


async def chat_on(rig, lines):
    for number in range(lines):
        await rig.say("cy", f"line {number}")


@pytest.mark.parametrize("lines", [0, 30], ids=["while they are recent", "long after"])
async def test_every_copy_goes_and_everything_else_stays(rig, erase, lines):
    await rig.say("ada", f"Johnny, I live in {SECRET}, what is the weather?", id="1")
    await answer(rig, "It is cold there.")
    await rig.put("fact", user="ada", text=f"lives in {SECRET}", message="1")
    await rig.put("edit", id="1", text=f"Johnny, I live near {SECRET}, what is the weather?")
    await rig.say("bo", "Johnny, where is that?", id="2", reply_to="1", reply_to_text=SECRET, quote=SECRET)
    await answer(rig, f"{SECRET} is in Norway.")
    await rig.say("bot", f"{SECRET} is in Norway.", id="r2", reply_to="2")
    opinion = {"speaker": "bo", "entity": SECRET, "opinion": "far", "polarity": "neutral"}
    await rig.put("insight", id="w", as_of=rig.now, reward=1, path="accepted", opinions=[opinion])
    await rig.say("di", "Johnny, what is a socket?", id="3")
    await answer(rig, "An endpoint.")
    await chat_on(rig, lines)
    decisions = rig.read("decisions", Decision)

    await erase()

    await assert_gone(rig)
    assert rig.read("decisions", Decision)[: len(decisions)] == decisions
    texts = {message["id"]: message.get("text") for message in events(rig, "message")}
    assert (texts["1"], texts["2"], texts["3"]) == (None, "Johnny, where is that?", "Johnny, what is a socket?")
    assert [outcome.get("text") for outcome in events(rig, "outcome")] == [None, None, "An endpoint."]


async def test_an_insight_loses_only_the_opinions_that_rest_on_the_erased_message(rig, erase):
    await rig.say("ada", f"Poetry is slow in {SECRET}", id="1")
    await rig.say("bo", "Poetry is lovely", id="2")
    said = [("ada", f"slow in {SECRET}", "1"), ("bo", "lovely", "2")]
    opinions = [
        {"speaker": who, "entity": "Poetry", "opinion": words, "polarity": "neutral", "messages": [message]}
        for who, words, message in said
    ]
    await rig.put("insight", id="w", as_of=rig.now, reward=1, path="accepted", opinions=opinions)
    await erase()
    await assert_gone(rig)
    assert [insight["opinions"] for insight in events(rig, "insight")] == [opinions[1:]]


@pytest.mark.parametrize("lines", [0, 300], ids=["at once", "past the chat's memory"])
@pytest.mark.parametrize(
    "late",
    [
        {"type": "outcome", "status": "delivered", "sent": ["r"]},
        {"type": "fact", "user": "ada"},
        {"type": "edit", "id": "1"},
        {"type": "message", "id": "1", "author": {"id": "ada"}},
        {"type": "message", "id": "r", "author": {"id": "bot"}, "reply_to": "1"},
        {"type": "message", "author": {"id": "bo"}, "text": "Johnny, why?", "reply_to": "1", "reply_to_text": SECRET},
        {"type": "insight", "reward": 1, "path": "accepted"}
        | {"opinions": [{"speaker": "ada", "entity": SECRET, "opinion": "cold", "polarity": "negative"}]},
    ],
    ids=["outcome", "fact", "edit", "redelivery", "echo", "quote", "insight"],
)
async def test_a_copy_that_comes_later_goes_too(rig, erase, late, lines):
    await rig.say("ada", f"Johnny, I live in {SECRET}, what is the weather?", id="1")
    [prompt] = rig.read("prompts", Prompt)
    await erase()
    await rig.append(*({"id": f"n{number}", "author": {"id": "cy"}, "text": "hm"} for number in range(lines)))
    await rig.run(5)
    await rig.append({"id": prompt.id, "message": "1", "as_of": prompt.ts, "text": f"Cold in {SECRET}."} | late)
    await rig.run()
    await assert_gone(rig)


async def test_what_a_person_writes_after_forget_stays_even_in_the_same_batch(rig):
    texts = [SECRET, f"/forget {SECRET}", "Johnny, what is a socket?"]
    await rig.append(*({"id": n, "author": {"id": "ada"}, "text": text} for n, text in enumerate(texts)))
    await rig.run()
    await answer(rig, "An endpoint.")
    await assert_gone(rig)
    assert [message.get("text") for message in events(rig, "message")] == [None, "/forget", texts[2]]
    assert events(rig, "outcome")[0]["text"] == "An endpoint."


async def test_dead_letters_lose_the_words_and_those_of_others_stay(rig, erase):
    def broken(id, author, text):
        return encode({"type": "message", "chat": "c", "id": id, "author": {"id": author}, "text": text})[:-1]

    update = encode({"message": {"message_id": 1, "from": {"id": "ada"}, "chat": {"id": "c"}, "text": SECRET}})
    await rig.log.append([Entry("events", "c", broken(*each)) for each in [("1", "ada", SECRET), ("2", "bo", "Oslo")]])
    await rig.log.append([entry("dead", dead_letter(update, "no date"))])
    await rig.run()
    await erase()
    await assert_gone(rig)
    assert ["Oslo" in letter.record for letter in rig.read("dead", DeadLetter)] == [False, False, True]


@pytest.mark.parametrize("checkpoints", [1, 2], ids=["in a checkpoint", "in a snapshot"])
async def test_retention_neither_keeps_the_words_nor_loses_the_chat(rig, erase, checkpoints):
    await rig.say("ada", f"I live in {SECRET}", id="1")
    await rig.put("settings", set={"cooldown.seconds": 77})
    for _ in range(checkpoints):
        await rig.log.store.write(lambda db: retention.advance(db, 0))
    await erase()
    for _ in range(3):
        await rig.say("bo", "so it goes", reply_to="1", reply_to_text=SECRET, reply_to_author="ada", id=str(rig.now))
        await assert_gone(rig)
        await rig.log.store.write(lambda db: retention.advance(db, 0))
        await rig.run(1)


async def test_no_byte_stays_however_the_records_were_moved_about(rig):
    rng, people = random.Random(1), [f"p{number}" for number in range(8)]
    for batch in range(20):
        texts = {who: f"<{who}> " * rng.choice([2, 10, 40, 2000]) for who in rng.sample(people, 4)}
        await rig.append(*({"id": f"{batch}{who}", "author": {"id": who}, "text": text} for who, text in texts.items()))
        await rig.run(1)
    for who in people:
        assert in_files(rig, f"<{who}>")
        await rig.say(who, "/forget", id=who)
        await assert_gone(rig, f"<{who}>")


async def test_a_deletion_costs_no_more_in_a_long_history(rig):
    """Counted in SQLite's own steps."""
    steps, costs = [], []
    await rig.log.store.run(lambda db: db.set_progress_handler(lambda: steps.append(1), 10))
    for first, last in ((0, 100), (100, 2000)):
        await rig.append(*({"id": n, "author": {"id": "cy"}, "text": f"line {n}"} for n in range(first, last)))
        await rig.put("delete", id=first)
        steps.clear()
        for number in range(first + 1, first + 21):
            await rig.put("delete", id=number)
        costs.append(len(steps))
    assert 0 < costs[1] < 1.5 * costs[0]
    assert len(events(rig, "snapshot")) == 1


async def test_a_rewrite_that_an_export_or_a_shutdown_cuts_short_stays_requested(rig):
    await rig.say("ada", SECRET, id="1")
    await rig.log.append([Entry("decisions", "other", b"x")] * 20_000)
    export = rig.log.read("decisions")
    next(export)
    await rig.put("delete", id="1")
    await rig.log.store.run(scrub.rewrite)
    assert scrub.requested(rig.log.store.reader)
    export.close()
    with pytest.raises(StoreError, match="stopping"):
        await rig.log.store.run(lambda db: scrub.rewrite(db, give_up=lambda: True))
    assert scrub.requested(rig.log.store.reader)
    await assert_gone(rig)
    assert not scrub.requested(rig.log.store.reader)


@pytest.mark.parametrize("unfinished", [False, True])
async def test_a_store_that_the_first_release_was_erasing_opens(tmp_path, unfinished):
    shutil.copytree(RELEASED, folder := tmp_path / "store")
    with closing(sqlite3.connect(folder / "reticent.db")) as db, db:
        [(key, last)] = db.execute("SELECT key, max(seq) FROM events WHERE key = (SELECT max(key) FROM events)")
        [(count,)] = db.execute("SELECT count(*) FROM events WHERE key = ?", [key])
        db.execute("INSERT INTO erasures VALUES (?, 'fold', -1)", [key])
        db.execute("REPLACE INTO erased VALUES (?, 'events', 1)", [key])
        if unfinished:
            db.execute("INSERT INTO stage_rows VALUES ('fold', ?, ?)", [f"erase:{key}", b"%d" % last])
    log = EmbeddedLog(folder)
    with closing(log.store):
        kinds = [json.loads(stored.value)["type"] for stored in log.read("events") if stored.key == key]
        assert kinds == ["snapshot"] if unfinished else len(kinds) == count
        assert scrub.requested(log.store.reader)
