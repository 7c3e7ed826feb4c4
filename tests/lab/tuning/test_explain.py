import re

import pytest

from reticent.lab.replay.feature_labels import LABELS
from reticent.lab.scenarios.syntax import load
from reticent.schemas.outputs import action_id
from tests.support.chatter import START, write_lines
from tests.support.lab import CONVERSATION, JOHNNY, TWO_QUESTIONS, follow_up, said


@pytest.fixture
def log(tmp_path):
    return lambda *records: write_lines(tmp_path / "log.jsonl", records)


def test_it_shows_the_rule_that_decided_with_its_value_and_limit(reticent, log):
    shown = reticent("explain", log(*TWO_QUESTIONS), "--message", "3").stdout
    assert re.search(r"share +no +0.25 +0.5 +share.max", shown)
    assert re.search(r"cooldown +YES +4 +10(\.\d+)? +cooldown.seconds", shown)
    assert "pending (cooldown), then answer (waited)" in shown


@pytest.mark.parametrize(
    ("message", "setting"),
    [("6", "reaction.confidence"), ("9", "share.max"), ("11", "cooldown.seconds")],
    ids=["reaction", "answer", "pending"],
)
def test_what_would_change_it_really_does(reticent, message, setting):
    def first(*options):
        decisions = reticent("replay", CONVERSATION, "--json", *options).records
        return next(decision["action"] for decision in decisions if decision["message"] == message)

    shown = reticent("explain", CONVERSATION, "--message", message).stdout
    offers = re.findall(r"--set (\S+) +(\w+)", shown)
    assert setting in [assignment.partition("=")[0] for assignment, _ in offers]
    for assignment, action in offers:
        assert first("--set", assignment) == action != first()


def test_an_id_must_name_one_message(reticent, log):
    path = log(*TWO_QUESTIONS, said(3, 20, "Di", "in another chat", chat="d"))
    assert "--chat: c, d" in reticent("explain", path, "--message", "3", status=2).stderr
    assert "no message '9'" in reticent("explain", path, "--message", "9", status=2).stderr
    assert "in another chat" in reticent("explain", path, "--message", "#3", "--chat", "d").stdout


def test_a_saved_moment_fails_until_the_settings_give_the_wanted_action(reticent, log, tmp_path):
    saved, config = tmp_path / "mine.scenario", tmp_path / "reticent.toml"
    config.write_text("cooldown.seconds = 30")
    reticent("explain", log(*TWO_QUESTIONS), "--message", "3", "--config", config, "--save", saved, "--want", "answer")
    assert "got      pending (cooldown)" in reticent("check", saved, "--config", config, status=1).stdout
    config.write_text("cooldown.seconds = 2")
    reticent("check", saved, "--config", config)


def test_saved_moments_add_up_and_play_as_in_the_log(reticent, tmp_path):
    saved = tmp_path / "mine.scenario"
    for message in ("1", "6", "11", "30", "41"):
        done = reticent("explain", CONVERSATION, "--message", message, "--save", saved, "--set", "affect.preset=warm")
        assert "lacks" not in done.stderr
    assert "5 scenarios with 5 expectations: all passed" in reticent("check", saved).stdout
    assert set(load(saved)[0].settings) == {"bot.username", "bot.names", "affect.preset"}


def test_a_moment_of_a_live_log_is_saved_with_the_replies_that_were_sent(reticent, log, tmp_path):
    sent = {"id": action_id("c", "2", "answer"), "message": "2", "sent": ["r1"], "text": "Shall I show you ss?"}
    outcome = {"type": "outcome", "chat": "c", "ts": START + 12, "status": "delivered"} | sent
    path = log(JOHNNY | {"speech": "reported"}, TWO_QUESTIONS[2], outcome, said(3, 40, "Ada", "yes", reply_to="r1"))
    saved = tmp_path / "mine.scenario"
    reticent("explain", path, "--message", "3", "--save", saved)
    assert saved.read_text().splitlines()[-2:] == [
        "0:02 Johnny (reply to Ada): Shall I show you ss?",
        "0:30 Ada (reply to Johnny): yes  => answer",
    ]
    reticent("check", saved)


def test_any_text_and_name_survives_saving(reticent, log, tmp_path):
    texts = ["a => b", "x -> answer", '"quoted"', " two\nlines\u2028\x7f", "", "scenario: no", '"a" => b', "ends ->"]
    names = ["Ada (admin): x", "Johnny", "bot", "::", "Ada", "ada", "# c", "Ada at 0:01"]
    messages = [
        said(n, n, name, text, author={"id": f"u{n}"}, reply_to=str(n - 1))
        for n, (name, text) in enumerate(zip(names, texts, strict=True))
    ]
    edit = {"type": "edit", "chat": "c", "id": "0", "ts": START + 20, "text": "c => d"}
    saved = tmp_path / "mine.scenario"
    reticent("explain", log(JOHNNY, *messages, edit, said(9, 4000.5, "Bo", "x =>")), "--message", "9", "--save", saved)
    turns = load(saved)[0].turns
    assert [turn.text for turn in turns] == [*texts, "c => d", "x =>"]
    assert len({turn.who.casefold() for turn in turns} - {"johnny", "bot"}) == 9
    assert turns[-1].seconds == 4000.5
    reticent("check", saved)


def test_it_never_appends_to_another_kind_of_file(reticent, log):
    path = log(*TWO_QUESTIONS)
    before = path.read_bytes()
    reticent("explain", path, "--message", "3", "--save", path, status=2)
    assert path.read_bytes() == before


def test_with_a_wanted_action_it_offers_only_what_gives_that(reticent, log):
    asked, follows = follow_up(2, "and on Windows?")
    path = log(JOHNNY, asked, follows | {"ts": asked["ts"] + 5})
    assert "cooldown.seconds" in reticent("explain", path, "--message", "2").stdout
    shown = reticent("explain", path, "--message", "2", "--want", "silent").stdout
    offers = re.findall(r"--set (\S+)", shown)
    assert offers
    for assignment in offers:
        assert reticent("replay", path, "--json", "--set", assignment).records[-1]["action"] == "silent"
    assert "can be taught" in shown


def test_a_saved_guard_fails_while_the_fault_is_there(reticent, log, tmp_path):
    """Without the shadow, the scenario's own answers would fill the share, and it would pass by keeping silent."""
    calls = [said(n, 40 * n, "Ada", f"Johnny, what is port {n}?") for n in range(1, 10)]
    saved = tmp_path / "mine.scenario"
    reticent("explain", log(JOHNNY, *calls), "--shadow", "--message", "9", "--want", "silent", "--save", saved)
    assert "got      answer" in reticent("check", saved, status=1).stdout


def test_a_guard_that_cannot_fail_is_not_saved(reticent, log, tmp_path):
    unreported = log(JOHNNY | {"speech": "reported"}, TWO_QUESTIONS[2], TWO_QUESTIONS[3] | {"ts": START + 60})
    saved = tmp_path / "mine.scenario"
    done = reticent("explain", unreported, "--message", "3", "--want", "answer", "--save", saved, status=2)
    assert "no scenario can guard it" in done.stderr
    assert not saved.exists()


def test_where_the_model_decided_it_shows_what_that_weighed_and_not_the_names(reticent, log):
    shown = reticent("explain", log(JOHNNY, *follow_up(2, "the weather is great today")), "--message", "2").stdout
    assert "not_addressed" in shown
    assert "It weighed most" in shown
    assert any(f"{label} ({name})" in shown for name, label in LABELS.items())
    assert "bot.names" not in shown
