from contextlib import closing

import pytest

from reticent.schemas.codec import decode_event
from reticent.schemas.deployment import Deployment
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile

BOT = {"telegram:1": {"bot.id": "1", "bot.names": ("Johnny",)}}


@pytest.fixture
def log(tmp_path):
    opened = EmbeddedLog(tmp_path)
    with closing(opened.store):
        yield opened


def file(seconds):
    return SettingsFile(Deployment(), {"cooldown.seconds": seconds}, {})


def logged(log):
    events = [decode_event(stored.value) for stored in log.read("events")]
    assert {event.speech for event in events} == {"reported"}
    return [(event.settings["cooldown.seconds"], event.engine, list(event.sources)) for event in events]


async def test_intake_logs_its_file_when_it_differs_and_keeps_the_other_platforms(log):
    for seconds, sources in [(1, BOT), (1, BOT), (2, BOT), (2, {}), (2, {"matrix:x": {}})]:
        await configuration.start_with(log, file(seconds), "e1", sources)
    assert logged(log) == [(1, "e1", [*BOT]), (2, "e1", [*BOT]), (2, "e1", [*BOT, "matrix:x"])]


async def test_another_role_logs_only_the_first_settings_and_a_new_engine(log):
    for seconds, engine in [(1, "e1"), (2, "e1"), (3, "e2")]:
        await configuration.start_with(log, file(seconds), engine, None)
    assert logged(log) == [(1, "e1", []), (1, "e2", [])]


async def test_a_start_finishes_a_change_that_a_crash_cut_off(log, monkeypatch):
    await configuration.start_with(log, file(1), "e1", None)
    with monkeypatch.context() as patched, pytest.raises(TypeError):
        patched.setattr(log, "configure", None)
        await configuration.apply(log, file(2))
    await configuration.start_with(log, file(3), "e1", None)
    assert logged(log)[-1][0] == 2


async def test_after_changes_at_the_same_moment_the_log_ends_on_the_one_that_is_shown(log, monkeypatch):
    await configuration.start_with(log, file(1), "e1", None)
    configure = log.configure

    async def late(wanted):
        if wanted.settings["cooldown.seconds"] == 2:
            await configuration.apply(log, file(3))
        await configure(wanted)

    monkeypatch.setattr(log, "configure", late)
    await configuration.apply(log, file(2))
    assert [seconds for seconds, *_ in logged(log)] == [1, 3, 2, 3]
    assert (await configuration.current(log)).configuration.settings == file(3).settings


async def test_a_restart_takes_only_what_changed_in_the_file_and_apply_takes_all(log):
    async def in_force():
        return (await configuration.current(log)).configuration

    first = SettingsFile(Deployment(), {"cooldown.seconds": 1, "share.max": 0.4}, {"a": {"preset": "quiet"}})
    await configuration.start_with(log, first, "e1", BOT)
    for chat, changes in [(None, {"cooldown.seconds": 5}), ("a", {"preset": None}), ("b", {"bot": {"names": ["Jo"]}})]:
        await configuration.publish(log, configuration.changed(await in_force(), chat, changes))
    assert not await configuration.start_with(log, first, "e1", BOT)

    second = SettingsFile(Deployment(), {"cooldown.seconds": 1}, first.chats | {"b": {"share.max": 1}})
    await configuration.start_with(log, second, "e1", BOT)
    assert (await in_force()).settings == {"cooldown.seconds": 5}
    assert (await in_force()).chats == {"b": {"bot.names": ["Jo"], "share.max": 1}}

    await configuration.apply(log, second)
    assert ((await in_force()).settings, (await in_force()).chats) == (second.settings, second.chats)
    await configuration.roll_back(log)
    assert not await configuration.start_with(log, second, "e1", BOT)
