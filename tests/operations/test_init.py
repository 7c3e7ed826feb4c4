"""The guided `reticent init`, in a real terminal."""

import os
import pty
import select
import signal
import stat
import subprocess

import pytest

from reticent.streams.settings.file import load_settings
from tests.support.deployed import RETICENT, Process
from tests.support.fake_llm import FakeLlm, Step
from tests.support.ports import free_port
from tests.support.synapse import MatrixUser, run_synapse
from tests.support.waiting import PATIENCE_SECONDS, wait_until

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}


class Terminal:
    def __init__(self, folder, *arguments):
        self._ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [RETICENT, "init", *arguments]
        self.process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, start_new_session=True, **streams)
        os.close(theirs)
        self.screen, self._seen = "", 0

    def answer(self, question, typed=""):
        self.expect(question)
        self.expect(": ")
        os.write(self._ours, typed.encode() + b"\n")

    def interrupt(self):
        """Python notices a signal that comes just before a read only when that read returns, so Enter follows."""
        self.process.send_signal(signal.SIGINT)
        os.write(self._ours, b"\n")

    def expect(self, words):
        while (found := self.screen.find(words, self._seen)) < 0:
            assert self._read(), self.screen
        self._seen = found + len(words)

    def status(self):
        while self._read():
            pass
        assert "Traceback" not in self.screen, self.screen
        return self.process.wait()

    def _read(self):
        assert select.select([self._ours], [], [], PATIENCE_SECONDS)[0], self.screen
        try:
            self.screen += os.read(self._ours, 4096).decode(errors="replace")
        except OSError:  # the process has ended
            return False
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


@pytest.fixture
def run(tmp_path):
    """`reticent run`, with no option and no secret in its environment."""
    started = []

    def run():
        path = tmp_path / "reticent.toml"
        path.write_text(path.read_text().replace("# port = 9464", "port = 0"))  # other tests run beside this one
        started.append(Process([RETICENT, "run"], ENVIRONMENT, tmp_path / "run.log", cwd=tmp_path))
        started[0].wait_for("Running ")

    yield run
    for process in started:
        process.kill()


def test_wrong_answers_are_asked_again_and_the_bot_then_runs(tmp_path, telegram, run):
    with FakeLlm(Step("no key", status=401)) as llm:
        with Terminal(tmp_path) as terminal:
            terminal.answer("Platform", "irc")
            terminal.answer("Platform", "telegram")
            terminal.answer("Bot API server", telegram.url.removeprefix("http://"))
            terminal.answer("token", "1:mistyped")
            terminal.expect("unauthorized")
            terminal.answer("Bot API server")
            terminal.answer("token", f" {telegram.token} ")
            terminal.answer("Model server", f"127.0.0.1:{free_port()}")
            terminal.expect("no server answers there")
            terminal.answer("Model server", llm.base_url.removesuffix("/v1"))
            terminal.expect("1. fake")
            terminal.answer("Model")
            terminal.answer("API key", 'sk-"odd$key#')
            terminal.expect("`reticent run`")
            assert terminal.status() == 0
        shown = terminal.screen + (tmp_path / "reticent.toml").read_text()
        assert telegram.token not in shown and "odd$key" not in shown
        assert stat.S_IMODE((tmp_path / "reticent.env").stat().st_mode) == 0o600
        run()
        question = telegram.say("Johnny, how do I restart nginx?")
        assert telegram.wait_for_sent(1)[0]["reply_to"] == question["message_id"]
        assert (llm.requests[-1]["authorization"], llm.bodies[-1]["model"]) == ('Bearer sk-"odd$key#', "fake")


def test_a_matrix_password_becomes_a_token(tmp_path, tmp_path_factory, llm, run):
    with run_synapse(tmp_path_factory.mktemp("synapse")) as url:
        bot, ada = MatrixUser(url, "Johnny"), MatrixUser(url, "Ada")
        password = name = bot.id[1:].partition(":")[0]
        with Terminal(tmp_path) as terminal:
            terminal.answer("Platform", "2")
            terminal.answer("Homeserver", llm.base_url)
            terminal.expect("no Matrix homeserver")
            terminal.answer("Homeserver", url)
            for attempt in ("wrong", password):
                terminal.answer("user name", name)
                terminal.answer("password", attempt)
            terminal.answer("Model server", llm.base_url)
            terminal.answer("Model [1]", "fake")
            assert terminal.status() == 0
        assert "the password is wrong" in terminal.screen and f"Invite {bot.id}" in terminal.screen
        run()
        room = ada.call("POST", "createRoom", invite=[bot.id])["room_id"]
        wait_until(lambda: bot.id in ada.call("GET", "rooms", room, "joined_members")["joined"])
        ada.say(room, "Johnny, how do I restart nginx?")
        wait_until(lambda: ada.events(room, "m.room.message", bot))


def test_both_parts_can_wait_for_later(tmp_path):
    with Terminal(tmp_path, "other.toml") as terminal:
        terminal.answer("Platform", "4")
        terminal.answer("name", "Джонни")
        terminal.answer("Model server", "none")
        terminal.expect("reticent chat --config other.toml")
        assert terminal.status() == 0
    assert load_settings(tmp_path / "other.toml").settings == {"bot.names": ["Джонни"]}
    assert [path.name for path in tmp_path.iterdir()] == ["other.toml"]


def test_an_interrupted_start_leaves_nothing(tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.expect("Platform")
        terminal.interrupt()
        assert terminal.status() != 0
    assert not list(tmp_path.iterdir())


def test_blank_asks_nothing(tmp_path):
    with Terminal(tmp_path, "--blank") as terminal:
        assert terminal.status() == 0
    assert load_settings(tmp_path / "reticent.toml").settings == {}
