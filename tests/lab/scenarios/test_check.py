import pytest

from reticent.lab.inputs.log import Setup
from reticent.lab.scenarios.check import load_all
from reticent.lab.scenarios.play import play
from tests.support.lab import EXAMPLES

OPENING = 'set bot.names = ["Johnny"]\n0:00 Ada: Johnny, how do I list open ports?\n'
SECOND = "0:02 Bo: Johnny, what is a zombie process?"


@pytest.fixture
def check(reticent, tmp_path):
    def check(text, *options, status=0):
        path = tmp_path / "mine.scenario"
        path.write_bytes(text.encode())
        return reticent("check", path, *options, status=status)

    return check


@pytest.mark.parametrize("scenario", load_all([EXAMPLES / "scenarios"]), ids=lambda scenario: scenario.title)
def test_the_starter_matrix(scenario):
    assert [result for result in play(scenario, Setup.load(None, None)) if not result.passed] == []


@pytest.mark.parametrize(
    ("expectation", "status"),
    [
        ("=> pending", 0),
        ("-> Pending (cooldown), then answer", 0),
        ("=> eventually answer (waited)", 0),
        ("=> answer", 1),
        ("=> pending (busy)", 1),
        ("=> pending then silent", 1),
        ("=> eventually silent", 1),
    ],
)
def test_the_exit_status_follows_the_expectation(check, expectation, status):
    done = check(f"{OPENING}{SECOND} {expectation}\n", status=status)
    assert ("mine.scenario:3: Bo: Johnny, what is a zombie process?" in done.stdout) == bool(status)


def test_a_file_as_windows_saves_it(check):
    check(f"\ufeff# mine\n\nScenario : waits\n  {OPENING}\n{SECOND}=>PENDING  ".replace("\n", "\r\n"))


def test_a_scenario_is_above_the_settings_file_and_below_set(check, tmp_path):
    config = tmp_path / "reticent.toml"
    config.write_text('cooldown.seconds = 0\nbot.id = "42"\naccess.chats = ["-100"]')
    waits = f"{OPENING}{SECOND} => pending\n"
    check(waits, "--config", config, status=1)
    check(f"set cooldown.seconds = 9\n{waits}", "--config", config)
    check(f"set cooldown.seconds = 9\n{waits}", "--set", "cooldown.seconds=0", status=1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{SECOND} => anwser", "not 'anwser'"),
        (f"{SECOND} =>", "after `=>` comes"),
        (f"{SECOND} => silent (cooldown)", "no reason for silent"),
        ("Bo: hello => silent", "expected `scenario: TITLE`"),
        ("0:05 Bo (shouting): hello => silent", "unknown note 'shouting'"),
        ("0:05 Bo (reply to Ada at 0:01): hello => silent", "Ada has no message at 0:01"),
        ("0:05 Ada (edit): hello => silent", "gets no decision"),
        ("set share.max = 1", "before a scenario's messages"),
    ],
)
def test_a_mistake_is_refused_with_its_line(check, line, cause):
    problem = check(f"{OPENING}{line}\n", status=2).stderr
    assert "mine.scenario, line 3: " in problem
    assert cause in problem


def test_a_matrix_cannot_pass_by_expecting_nothing(check, reticent, tmp_path):
    assert "holds no" in reticent("check", tmp_path, status=2).stderr
    assert "holds no scenario" in check("# later\n", status=2).stderr
    assert "expects nothing" in check(OPENING, status=2).stderr


def test_the_manuals_example_passes(check):
    manual = (EXAMPLES.parent / "docs/lab.md").read_text(encoding="utf-8")
    assert "3 expectations: all passed" in check(manual.partition("## Check")[2].split("```")[1]).stdout
