import pytest

from reticent.schemas.events import Configuration, Erasure
from reticent.streams.retrieval.archive import Archive, projection
from reticent.streams.settings.models import load_models
from tests.support.chat import BOT
from tests.support.gathering import ArchivedChat

DAY = 86_400
NO_LIMIT = 2**40


def texts(archive):
    return [post.words.strip() for post in archive.latest("c", 1000)]


def rebuilt(log, path=None, **options):
    archive = Archive(load_models().addressing, path, **options)
    archive.add(enumerate(log))
    return archive


def edit(chat, secret):
    chat.event("edit", id=secret.message, text="never mind")


def delete(chat, secret):
    chat.event("delete", id=secret.message)


def forget(chat, secret):
    chat.say("Bo", "/forget@johnny_bot")


@pytest.mark.parametrize("remove", [edit, delete, forget])
async def test_removed_words_leave_the_prompts_and_the_file_also_after_a_rebuild(tmp_path, remove):
    chat = ArchivedChat(path=tmp_path / "live.db")
    chat.say("Cy", "the hall has a garden")
    secret = chat.say("Bo", "the hall password is zanzibar", links=["https://zanzibar.example"])
    if remove is not edit:
        chat.say("Cy", "good one", reply_to=secret.message, reply_to_author="bo", quote="zanzibar")
        await chat.ask("Ada", "Johnny, what was that again?", answer="It is zanzibar.")
    chat.chatter(60)
    chat.archive.scrub(chat.now)
    assert b"zanzibar" in (tmp_path / "live.db").read_bytes()

    remove(chat, secret)
    if remove is not edit:  # late copies
        chat.fold(chat.events[2])
        chat.event("edit", id=secret.message, text="zanzibar, I said")
        chat.say("Cy", "as before", reply_to=secret.message, reply_to_author="bo", reply_to_text="zanzibar")
    user = (await chat.ask("Dee", "Johnny, what is the hall password?")).user
    assert "garden" in user and "zanzibar" not in user
    older_log = [event for event in chat.log if not isinstance(event, Erasure)]
    for archive in (chat.archive, rebuilt(chat.log, tmp_path / "new.db"), rebuilt(older_log, tmp_path / "old.db")):
        assert archive.needs_scrubbing and texts(archive) == texts(chat.archive)
        archive.scrub(chat.now)
    assert not [file.name for file in tmp_path.iterdir() if b"zanzib" in file.read_bytes()]


def test_what_a_person_writes_after_their_forget_stays_even_if_that_comes_again():
    chat = ArchivedChat()
    chat.say("Bo", "before")
    chat.say("Bo", "/forget")
    command = chat.events[-1]
    chat.say("Bo", "after")
    chat.fold(command)
    assert texts(chat.archive) == ["after"]


async def test_a_reply_is_kept_once_and_commands_notices_and_unserved_chats_not_at_all():
    chat = ArchivedChat({"access.chats": ["c"]})
    chat.say("Bo", "not for the archive", chat="unlisted")
    asked = chat.say("Ada", "Johnny, how?")
    chat.bot_says("Part one.", id="p1", reply_to=asked.message)
    chat.report(text="Part one. Part two.", sent=["p1", "p2"])
    chat.bot_says("Part two.", id="p2")
    chat.say("Ada", "/memory")
    chat.bot_says("I remember nothing.", id="n1")
    chat.event("outcome", id="notice", message="m", kind="notice", status="delivered", sent=["n1"])
    assert (texts(chat.archive), chat.archive.latest("unlisted", 9)) == (["Johnny, how?", "Part one. Part two."], [])
    chat.event("delete", id="p2")
    assert texts(chat.archive) == ["Johnny, how?"]


@pytest.mark.parametrize("change", [{"context.max_age_seconds": 3600}, {"memory.enabled": False}])
@pytest.mark.parametrize("scope", ["chat", "all"])
def test_messages_expire_and_a_shorter_limit_reaches_the_older_ones_for_good(change, scope):
    chat = ArchivedChat()
    chat.say("Bo", "ancient")
    chat.say("Bo", "old", 20 * DAY)
    chat.say("Bo", "fresh", 11 * DAY)
    chat.archive.expire(chat.now, NO_LIMIT)
    assert texts(chat.archive) == ["old", "fresh"]
    for settings in (change, dict.fromkeys(change) if scope == "chat" else {}):
        if scope == "chat":
            chat.event("settings", set=settings)
        else:
            chat.fold(Configuration(speech="reported", settings=BOT | settings))
    for archive in (chat.archive, rebuilt(chat.log)):
        archive.expire(chat.now, NO_LIMIT)
        assert texts(archive) == ["fresh"]


def test_the_oldest_go_when_a_chat_or_the_file_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(projection, "MAX_MESSAGES", 300)
    chat = ArchivedChat(path=tmp_path / "archive.db")
    for number in range(320):
        chat.say("Bo", f"{number} " + "padding " * 150)
    assert [text.split()[0] for text in texts(chat.archive)] == [str(number) for number in range(20, 320)]
    chat.archive.expire(chat.now, 500_000)
    chat.archive.scrub(chat.now)
    assert (tmp_path / "archive.db").stat().st_size <= 500_000
    assert len(texts(chat.archive)) > 50 and texts(chat.archive)[-1].startswith("319")


def test_what_was_logged_before_there_was_an_archive_is_taken_only_when_asked():
    chat = ArchivedChat()
    chat.say("Bo", "before the upgrade")
    chat.fold(Configuration(speech="reported", settings=BOT, archived=True))
    chat.say("Bo", "after it")
    assert texts(rebuilt(chat.log, backfill=False)) == ["after it"]
    assert texts(rebuilt(chat.log, backfill=True)) == ["before the upgrade", "after it"]


def test_a_damaged_file_or_one_built_another_way_starts_afresh(tmp_path):
    chat = ArchivedChat(path=(path := tmp_path / "archive.db"))
    chat.say("Bo", "kept")
    assert texts(rebuilt([], path)) == ["kept"]
    assert texts(rebuilt([], path, backfill=False)) == []
    path.write_bytes(b"not a database" * 99)
    assert texts(rebuilt(chat.log, path)) == ["kept"]
