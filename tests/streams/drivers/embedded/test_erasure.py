import random
from contextlib import closing

import pytest

from reticent.schemas.codec import decode_event, encode, encode_state
from reticent.schemas.events import Snapshot
from reticent.schemas.state import ChatState
from reticent.streams.drivers.embedded import EmbeddedLog, erasure, retention
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.drivers.embedded.store import StoreError
from reticent.streams.log import Entry
from tests.support.log_contract import values

TOPICS = ("events", "decisions", "prompts", "responses", "windows", "dead")


@pytest.fixture
def log(tmp_path):
    opened = EmbeddedLog(tmp_path)
    with closing(opened.store):
        yield opened


async def advance(log, role, topic):
    end = (await log.ends(topic))[0]
    await EmbeddedPartition(log.store, role).commit([], {}, end + 1)
    return end


async def forget(log, chat):
    fold = EmbeddedPartition(log.store, "fold")
    await fold.commit([], {f"chat:{chat}": b"clean"})
    await fold.forget(Entry("events", chat, b"snapshot"), await advance(log, "fold", "events"))


def held_in(folder, word):
    return [path.name for path in folder.iterdir() if word in path.read_bytes()]


async def test_no_byte_of_an_erased_chat_stays_in_the_files_however_its_records_were_moved_about(log, tmp_path):
    rng, chats, fold = random.Random(1), [f"c{n}" for n in range(12)], EmbeddedPartition(log.store, "fold")

    def words(chat):
        return f"<{chat}>".encode() * rng.choice([2, 10, 40, 2000])

    for _ in range(40):
        entries = [Entry(topic, chat, words(chat)) for topic in TOPICS for chat in rng.sample(chats, 6)]
        await fold.commit(entries, {f"chat:{chat}": words(chat) for chat in rng.sample(chats, 6)})
    await advance(log, "llm", "prompts")
    await advance(log, "delivery", "responses")
    survivor = {topic: values(log.read(topic), chats[-1]) for topic in TOPICS}
    for chat in chats[:-1]:
        assert held_in(tmp_path, f"<{chat}>".encode())
        await forget(log, chat)
        await log.store.run(erasure.scrub)
        assert held_in(tmp_path, f"<{chat}>".encode()) == []
        assert values(log.read("events"), chat) == [b"snapshot"]
    assert {topic: values(log.read(topic), chats[-1]) for topic in TOPICS} == survivor


async def test_later_events_stay_and_an_unsent_response_stays_until_it_is_served(log, tmp_path):
    await log.append([Entry("events", "c", b"old"), Entry("responses", "c", b"unsent words")])
    through = await advance(log, "fold", "events")
    await log.append([Entry("events", "c", b"later")])
    await EmbeddedPartition(log.store, "fold").forget(Entry("events", "c", b"snapshot"), through)
    await log.store.run(erasure.scrub)
    assert (values(log.read("events")), values(log.read("responses"))) == ([b"snapshot", b"later"], [b"unsent words"])
    assert not erasure.is_due(log.store.reader)
    await advance(log, "delivery", "responses")
    assert erasure.is_due(log.store.reader)
    await log.store.run(erasure.scrub)
    assert held_in(tmp_path, b"unsent words") == []


async def test_the_response_to_a_prompt_that_was_under_way_goes_too(log, tmp_path):
    await log.append([Entry("events", "c", b"old"), Entry("prompts", "c", b"secret question")])
    await forget(log, "c")
    await log.append([Entry("responses", "c", b"secret answer")])
    await advance(log, "llm", "prompts")
    await log.store.run(erasure.scrub)
    assert values(log.read("responses")) == [b"secret answer"]
    await advance(log, "delivery", "responses")
    await log.store.run(erasure.scrub)
    assert held_in(tmp_path, b"secret") == []


async def test_a_scrub_that_an_export_or_a_shutdown_cuts_short_stays_due(log, tmp_path):
    await log.append([Entry("events", "c", b"secret"), *[Entry("events", "other", b"x")] * 20_000])
    export = log.read("events")
    next(export)
    await forget(log, "c")
    await log.store.run(erasure.scrub)
    assert erasure.is_due(log.store.reader)
    export.close()
    with pytest.raises(StoreError, match="stopping"):
        await log.store.run(lambda db: erasure.scrub(db, give_up=lambda: True))
    assert erasure.is_due(log.store.reader)
    await log.store.run(erasure.scrub)
    assert (erasure.is_due(log.store.reader), held_in(tmp_path, b"secret")) == (False, [])


async def test_a_chat_can_be_erased_again(log):
    for _ in range(3):
        await log.append([Entry(topic, chat, b"words") for topic in ("events", "decisions") for chat in "cd"])
        await forget(log, "c")
        assert (values(log.read("events"), "c"), values(log.read("decisions"), "c")) == ([b"snapshot"], [])
    assert len(values(log.read("events"), "d")) == 3


@pytest.mark.parametrize("checkpoint_at", [0, 1])
async def test_retention_neither_brings_erased_state_back_nor_loses_the_chat(log, tmp_path, checkpoint_at):
    fold = EmbeddedPartition(log.store, "fold")
    states = [ChatState(chat="c", overrides={"persona.text": "secret"}), ChatState(chat="c")]
    for step, state in enumerate(states):
        await fold.commit([Entry("events", "c", b"event")], {"chat:c": encode_state(state)})
        through = await advance(log, "fold", "events")
        if step == checkpoint_at:
            await log.store.write(lambda db: retention.advance(db, 0))
    await fold.forget(Entry("events", "c", encode(Snapshot(chat="c", ts=0, state=states[1]))), through)
    await log.store.run(erasure.scrub)
    assert held_in(tmp_path, b"secret") == []
    await log.store.write(lambda db: retention.advance(db, 1))
    assert [decode_event(value).state for value in values(log.read("events"))] == states[1:]
