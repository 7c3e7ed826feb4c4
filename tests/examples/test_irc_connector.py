"""The example connector, installed as a package of its own, against a real ngircd."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.deployed import RETICENT, Deployed
from tests.support.fake_llm import FakeLlm
from tests.support.waiting import wait_until

EXAMPLE = Path(__file__).parents[2] / "examples" / "irc_connector"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("irc")
    source = shutil.copytree(EXAMPLE, folder / "source")  # a build leaves files beside its source
    install = ["pip", "install", "-q", "--python", sys.executable, "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "uv", *install, "--target", folder / "site", source], check=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


@pytest.fixture
def group(tmp_path):
    yield (group := runpy.run_path(EXAMPLE / "tests" / "irc_group.py")["IrcGroup"](tmp_path))
    group.stop_server()


def doctor(bot):
    command = [RETICENT, "doctor", "--config", bot.config]
    return subprocess.run(command, env=os.environ | bot.secrets, capture_output=True, text=True).stdout


def test_it_passes_the_shipped_contract(site):
    done = subprocess.run([sys.executable, "-Pm", "pytest", "-q"], cwd=site.with_name("source"), capture_output=True)
    assert b"11 passed" in done.stdout, done.stdout.decode()


def test_reticent_run_answers_a_call_obeys_an_operator_and_outlasts_an_outage(group, tmp_path):
    table = {f"connectors.irc.{key}": value for key, value in group.settings["connectors"]["irc"].items()}
    with FakeLlm("Run make.", "ok, for the doctor", "On port 5432.") as llm:
        bot = Deployed(tmp_path / "bot", llm=llm, settings=table | {"cooldown.seconds": 0})
        bot.secrets = group.secrets
        with bot.running():
            wait_until(group.is_bot_here)
            group.say("lunch at noon, anyone?", "bo")
            group.say("how do I build this project?", mention=True)
            assert wait_until(group.lines) == ["Ada: Run make."]
            assert "signed in to irc:johnny@127.0.0.1" in doctor(bot)
            group.stop_server()
            group.start_server()
            wait_until(group.is_bot_here)
            group.say("which port does Postgres use?", "bo", mention=True)
            assert wait_until(group.lines) == ["Bo: On port 5432."]
            group.say("/mute 1h", mention=True)
            wait_until(lambda: "Muted" in group.lines()[-1])
    assert [decision["action"] for decision in bot.decisions()[:3]] == ["silent", "answer", "answer"]
    bot.assert_replays_exactly()
