"""The files that users of the first release have: logs, settings, scenarios and adapted weights."""

import json
import shutil

import pytest

from tests.support.chatter import write_lines
from tests.support.deployed import Deployed
from tests.support.lab import JOHNNY, said
from tests.support.release import FIXTURES


def recorded(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def verdicts(decisions):
    """The scores belong to one engine version. What was decided in these plain cases does not."""
    return [(each["chat"], each["message"], each["action"], each["reason"]) for each in decisions]


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_an_exported_log_replays_to_its_decisions_and_keeps_their_fields(reticent, driver):
    replayed = reticent("replay", FIXTURES / driver / "events.jsonl", "--json").records
    expected = recorded(FIXTURES / driver / "decisions.jsonl")
    assert verdicts(replayed) == verdicts(expected)
    assert all(old.keys() <= new.keys() for old, new in zip(expected, replayed, strict=True))


def test_every_message_of_a_written_log_is_still_decided(reticent):
    replayed = reticent("replay", FIXTURES / "conversation.jsonl", "--json").records
    expected = recorded(FIXTURES / "conversation.decisions.jsonl")
    assert {each["message"] for each in replayed} == {each["message"] for each in expected}


def test_an_exported_log_can_be_imported(tmp_path):
    bot = Deployed(tmp_path)
    assert "Imported 6 messages" in bot.command("import", FIXTURES / "embedded/events.jsonl").stdout


def test_an_edited_settings_file_still_applies(reticent, tmp_path):
    def wait_in(chat):
        asked = [
            said(1, 0, "Ada", "Johnny, how do I list ports?", chat),
            said(2, 1, "Bo", "Джонни, что такое grep?", chat),
        ]
        log = write_lines(tmp_path / "log.jsonl", asked)
        first, *_, last = reticent("replay", log, "--json", "--config", FIXTURES / "edited.toml").records
        assert (last["message"], last["action"]) == ("2", "answer")
        return last["ts"] - first["ts"]

    assert 25 <= wait_in("another") < wait_in("-1001234567890")


def test_the_template_is_valid_with_every_setting_switched_on(reticent, tmp_path):
    lines = (FIXTURES / "template.toml").read_text().splitlines()
    switched_on = [line.removeprefix("# ") if " = " in line or line.startswith("# [") else line for line in lines]
    (config := tmp_path / "reticent.toml").write_text("\n".join(switched_on))
    assert reticent("replay", FIXTURES / "conversation.jsonl", "--json", "--config", config).records


@pytest.mark.parametrize("name", ["pacing", "restraint", "routing"])
def test_a_scenario_file_still_passes(reticent, name):
    assert "passed" in reticent("check", FIXTURES / "scenarios" / f"{name}.scenario").stdout


@pytest.mark.parametrize("names", [["meaning.npz"], ["addressing.npz"], ["meaning.npz", "addressing.npz"]])
def test_adapted_weights_are_used(tmp_path, names):
    bot = Deployed(tmp_path, settings={"models.path": "weights"})
    (tmp_path / "weights").mkdir()
    for name in names:
        shutil.copy(FIXTURES / "weights" / name, tmp_path / "weights")
    talk = ["Johnny, how do I undo a commit?", "and how do I push it then?", "Johnny, passt digga"]
    log = write_lines(tmp_path / "log.jsonl", [JOHNNY, *(said(n, 40 * n, "Ada", text) for n, text in enumerate(talk))])
    decisions = bot.command("replay", log, "--json").records
    assert decisions[0]["action"] == "answer"
    if "meaning.npz" in names:  # they were taught this slang
        assert decisions[-1]["action"] == "reaction"
    assert engine(bot) != engine(Deployed(tmp_path / "shipped"))


def engine(bot):
    [line] = [line for line in bot.command("doctor", status=1).stdout.splitlines() if line.split()[1] == "weights"]
    assert line.startswith("ok")
    return line
