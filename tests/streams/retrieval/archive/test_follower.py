"""The archive behind a real log."""

import asyncio
import threading
import time
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest

from reticent.schemas.deployment import Archive, Deployment, Storage
from reticent.schemas.events import Author, Configuration, Delete, Message
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.log import Entry, entry
from reticent.streams.retrieval.archive import follower
from reticent.streams.retrieval.archive.follower import open_archives
from reticent.streams.settings.models import load_models
from reticent.streams.tasks import stop
from tests.support.waiting import until


@pytest.fixture
async def log(tmp_path):
    log = EmbeddedLog(tmp_path)
    await log.configure(Configuration(speech="reported", archived=True))
    yield log
    await log.close()


@asynccontextmanager
async def following(log, **settings):
    deployment = Deployment(storage=Storage(str(log.store.path.parent)), archive=Archive(**settings))
    archives = open_archives(deployment, log, load_models().addressing)
    running = asyncio.create_task(archives.run())
    try:
        yield lambda: archives.read("c", lambda archive: [post.line.text for post in archive.latest("c", 9)])
    finally:
        await asyncio.sleep(0)
        await stop(running)


async def say(log, text, age=0):
    message = Message(chat="c", id=text[:2], ts=time.time() - age, author=Author("bo"), text=text)
    await log.append([entry("events", message)])


def file_holds(log, word):
    return any(word in file.read_bytes() for file in log.store.path.parent.glob("archive.db*"))


async def test_a_read_sees_all_that_the_log_held_when_it_began_and_goes_on_after_a_restart(log):
    await say(log, "too old", age=31 * 86_400)
    await log.append([Entry("events", "c", b"not an event")])
    for text, expected in (("one", ["one"]), ("two", ["one", "two"])):
        async with following(log) as texts:
            await say(log, text)
            assert await texts() == expected


async def test_an_erasure_leaves_the_file_with_no_question_asked_and_also_at_a_stop(log):
    async with following(log) as texts:
        await say(log, "zanzibar")
        await say(log, "timbuktu")
        await texts()
        assert file_holds(log, b"zanzib")
        await log.append([entry("events", Delete(chat="c", id="za", ts=time.time()))])
        await until(lambda: not file_holds(log, b"zanzib"))
        await log.append([entry("events", Delete(chat="c", id="ti", ts=time.time()))])
    assert not file_holds(log, b"timbukt")


async def test_a_file_that_is_damaged_while_in_use_is_built_again(log):
    async with following(log) as texts:
        await say(log, "one")
        await texts()
        (log.store.path.parent / "archive.db").write_bytes(b"damage" * 9999)
        assert ["one"] in [await texts() for _ in range(3)]


async def test_a_file_from_another_store_is_not_gone_on_with(log, tmp_path):
    async with following(log) as texts:
        await say(log, "one")
        await say(log, "two")
        await texts()
    with closing((other := EmbeddedLog(tmp_path / "other")).store):
        await other.configure(Configuration(speech="reported", archived=True))
        await say(other, "new")
        (tmp_path / "archive.db").rename(tmp_path / "other" / "archive.db")
        async with following(other) as texts:
            assert await texts() == ["new"]


async def test_an_archive_that_is_far_behind_is_not_used(log, monkeypatch):
    async with following(log) as texts:
        await texts()
        monkeypatch.setattr(follower, "HOPELESS_LAG", -1)
        assert await texts() is None


async def test_a_burst_of_questions_waits_for_as_long_as_the_archive_answers_and_no_longer(log, monkeypatch):
    turns, skipped = threading.Semaphore(0), []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped), time=time.time)
    async with following(log) as texts:
        await texts()
        monkeypatch.setattr(follower, "time", clock)
        monkeypatch.setattr(asyncio.get_running_loop(), "time", clock.monotonic)
        monkeypatch.setattr(follower.Archive, "latest", lambda *_: turns.acquire() and [])
        questions = [asyncio.create_task(texts()) for _ in range(10)]
        for question in questions[:-1]:
            skipped.append(follower.WAIT_SECONDS / 4)
            turns.release()
            assert await question == []
        skipped.append(follower.WAIT_SECONDS)
        assert await questions[-1] is None
        turns.release()


async def test_turning_it_off_removes_its_file(log):
    async with following(log) as texts:
        await say(log, "zanzibar")
        await texts()
    assert open_archives(Deployment(archive=Archive(enabled=False)), log, load_models().addressing) is None
    assert not file_holds(log, b"zanzib")
