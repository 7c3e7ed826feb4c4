"""Corrections and retraining on a log in memory. tests/operations/test_teaching.py has the running bot."""

import pickle

import numpy as np
import pytest
from msgspec.structs import replace

from reticent.lab.inputs.log import Setup
from reticent.lab.training import teaching
from reticent.processors.chat.configuration import Overlay
from reticent.processors.engine import Engine
from reticent.schemas.codec import decode, encode, to_event
from reticent.schemas.events import Configuration, Snapshot
from reticent.schemas.outputs import DeadLetter, Decision
from reticent.schemas.weights import Array, Weights
from reticent.streams.readers.source import Events
from tests.support.chatter import START, write_lines
from tests.support.lab import JOHNNY, TWO_QUESTIONS, corrected, follow_up, said

SETUP = Setup.load(None, None)
MISSED, WRONG = follow_up(2, "the weather is great today"), follow_up(4, "and on Windows?")
UNTOUCHED, THANKS = follow_up(6, "can you show an example?"), said(8, 80_000, "Bo", "Johnny, grazie zio")
TALK = [JOHNNY, *MISSED, *WRONG, *UNTOUCHED, THANKS]
FIXES = [corrected(2, "answer"), corrected(4, "silent"), corrected(8, "reaction")]


def log(*records):
    return Events([record if isinstance(record, Configuration | Snapshot) else to_event(record) for record in records])


def configured(weights, **settings):
    return decode(encode(Configuration(settings=JOHNNY["settings"] | settings, weights=weights)), Configuration)


def actions(weights):
    outputs = Engine(SETUP.models).fold([configured(weights), *map(to_event, TALK[1:])])
    return [output.action for output in outputs if output.message in "2468"]


def statuses(found):
    return {each.message: each.status for each in found}


@pytest.fixture(scope="module")
def retrained():
    return teaching.retrain(log(*TALK, *FIXES), SETUP)


@pytest.fixture(scope="module")
def first(retrained):
    return replace(retrained.weights, number=1)


def test_both_models_learn_and_the_rest_stays(retrained):
    assert statuses(teaching.corrections(log(*TALK, *FIXES), SETUP)) == dict.fromkeys("248", "learnable")
    assert (retrained.held_before, retrained.held, retrained.flipped, retrained.broken) == (0, 3, 0, [])
    assert actions(Weights()) == ["silent", "answer", "answer", "answer"]
    assert actions(retrained.weights) == ["answer", "silent", "answer", "reaction"]
    assert pickle.loads(pickle.dumps(retrained)) == retrained


def test_a_correction_holds_for_the_same_words_at_another_moment(retrained):
    engine = Engine(SETUP.models, overlay=Overlay(weights=retrained.weights))
    talk = [
        said(1, 0, "Bo", "Johnny, what is a socket?"),
        said(2, 3, "Bot", "One end of a connection between two programs.", reply_to="1"),
        said(3, 70, "Bo", WRONG[1]["text"]),
    ]
    for folding, action in ((Engine(SETUP.models), "answer"), (engine, "silent")):
        assert folding.fold([configured(Weights()), *map(to_event, talk)])[-1].action == action


def test_with_those_weights_in_force_there_is_nothing_more_to_learn(first):
    again = teaching.retrain(log(*TALK, *FIXES, configured(first)), SETUP)
    assert (again.weights, again.held) == (None, 3)
    assert {(each.was.action, each.now.action) for each in again.corrections if each.message == "4"} == {
        ("answer", "silent")
    }


@pytest.mark.parametrize(
    "undoing",
    [
        corrected(8, None),
        {"type": "delete", "chat": "c", "id": "8", "ts": START + 90_000},
        {"type": "erasure", "chat": "c", "ts": START + 90_000, "number": 1, "messages": ["8"]},
        said(9, 90_000, "Bo", "/forget"),
    ],
    ids=["withdrawn", "deleted", "erasure", "forget"],
)
def test_a_correction_that_is_withdrawn_or_erased_is_unlearned(first, undoing):
    source = log(*TALK, *FIXES, configured(first), undoing)
    result = teaching.retrain(source, SETUP)
    assert actions(result.weights) == ["answer", "silent", "answer", "answer"]
    assert not result.weights.meaning
    assert statuses(result.corrections).get("8", "erased") == "erased"
    assert "grazie" not in teaching.scenarios(source, SETUP) + encode(result.corrections).decode()


def test_what_was_learned_outlives_the_history_that_taught_it(first):
    pruned = log(configured(first), *follow_up(12, "Johnny, ça roule")[1:], corrected(12, "reaction"), FIXES[0])
    result = teaching.retrain(pruned, SETUP)
    assert statuses(result.corrections) == {"12": "holds", "2": "gone"}
    assert (actions(result.weights), result.weights.corrections) == (actions(first), 4)
    assert actions(teaching.retrain(pruned, SETUP, fresh=True).weights) == actions(Weights())


def test_it_shows_what_flips_and_what_it_breaks(tmp_path):
    guard = tmp_path / "mine.scenario"
    guard.write_text("scenario: Italian\n0:00 Ada: Johnny, grazie zio => answer\n")
    elsewhere = said(1, 0, "Cy", "Johnny, grazie zio", chat="d")
    result = teaching.retrain(log(*TALK, elsewhere, FIXES[2]), SETUP, guards=[guard])
    assert [(flip.chat, flip.before.action, flip.after.action) for flip in result.flips] == [
        ("d", "answer", "reaction")
    ]
    assert result.broken == ["the scenario 'Italian'"]


def test_of_two_corrections_that_contradict_each_other_it_names_the_broken_one():
    again = said(9, 85_000, "Cy", "Johnny, grazie zio")
    result = teaching.retrain(log(JOHNNY, THANKS, again, corrected(8, "answer"), corrected(9, "reaction")), SETUP)
    assert (result.held, result.broken) == (1, ["the correction of #8 in c"])


@pytest.mark.parametrize(
    ("text", "reason", "want", "untouched"),
    [
        ("Johnny, shut up already", "asked_quiet", "answer", "Johnny, be quiet please"),
        ("Johnny, you are useless", "jab", "answer", "Johnny, you stupid idiot"),
        ("Johnny knows the deploy steps", "about_bot", "answer", "Johnny knows nothing"),
        ("hey Johnny what is a socket", "named", "silent", "hey Johnny how do I zip a folder"),
    ],
)
def test_a_misread_kind_of_line_is_taught_too(text, reason, want, untouched):
    source = log(JOHNNY, said(1, 0, "Ada", text), said(2, 50_000, "Bo", untouched), corrected(1, want))
    result = teaching.retrain(source, SETUP)
    assert [(each.was.reason, each.status) for each in result.corrections] == [(reason, "holds")]
    assert not result.flips


def test_a_miss_far_from_the_bot_teaches_its_words_alone_and_names_the_setting_for_its_kind():
    asked = "does anyone know how to renew a certificate?"
    again, other = said(2, 20_000, "Bo", asked), said(3, 40_000, "Cy", "does anyone know a good dentist?")
    source = log(JOHNNY, said(1, 0, "Ada", asked), again, other, corrected(1, "answer"))
    [found] = teaching.corrections(source, SETUP)
    assert (found.status, [remedy.setting for remedy in found.remedies]) == ("learnable", ["unasked.enabled"])
    result = teaching.retrain(source, SETUP)
    assert (result.held, [flip.message for flip in result.flips]) == (1, ["2"])


def test_a_correction_against_the_share_ceiling_leads_to_its_setting():
    own = [said(n, n, "Bot", f"announcement {n}") for n in range(1, 7)]
    talk = [*own, said(7, 100, "Bo", "hm"), said(8, 110, "Cy", "ha"), said(9, 200, "Ada", "Johnny, what is a socket?")]
    source = log(JOHNNY, *talk, corrected(9, "answer"))
    [found] = teaching.corrections(source, SETUP)
    assert (found.status, found.now.reason) == ("setting", "share")
    assert teaching.retrain(source, SETUP).weights is None
    value = next(remedy.value for remedy in found.remedies if remedy.setting == "share.max")
    changed = log(JOHNNY, *talk, corrected(9, "answer"), configured(Weights(), **{"share.max": value}))
    assert [(each.status, each.was.reason) for each in teaching.corrections(changed, SETUP)] == [("holds", "share")]


def test_a_long_text_that_was_corrected_is_decided_so_when_someone_else_says_it():
    asked = "does anybody know how long the glue needs to dry?"
    talk = [said(1, 0, "Bo", "Johnny, how do I zip it?"), said(2, 30, "Ada", asked), said(3, 150, "Bo", asked)]
    result = teaching.retrain(log(JOHNNY, *talk, corrected(2, "answer")), SETUP)
    assert (result.held, [(flip.message, flip.after.action) for flip in result.flips]) == (1, [("3", "answer")])


def test_no_remedy_for_a_plain_call_silences_every_message():
    late = [call | {"received_ts": call["ts"] + 1.5} for call in TWO_QUESTIONS[2:]]
    [found] = teaching.corrections(log(JOHNNY, *late, corrected(3, "silent")), SETUP)
    assert (found.status, found.now.reason) == ("setting", "waited")
    assert found.advice.startswith("It calls the bot outright")
    assert all(remedy.value and remedy.setting != "stale.seconds" for remedy in found.remedies)


def test_a_command_in_any_log_is_a_correction_even_on_an_old_answer():
    posted = {"type": "outcome", "chat": "c", "ts": WRONG[1]["ts"], "id": "a", "message": "4", "status": "delivered"}
    filler = [said(f"f{n}", 15_000 + n, "Bo", "lunch?") for n in range(30)]
    typed = said(9, 16_000, "Cy", "/wrong", reply_to="r1", author={"is_admin": True})
    by_anyone = said(10, 16_001, "Bo", "/missed", reply_to="f1")
    source = log(JOHNNY, *WRONG, posted | {"sent": ["r1"]}, *filler, typed, by_anyone)
    found = teaching.corrections(source, SETUP)
    assert [(each.message, each.want, each.from_chat) for each in found] == [("4", "silent", True)]


def test_exported_scenarios_fail_until_the_weights_are_used(reticent, tmp_path):
    path, saved = write_lines(tmp_path / "log.jsonl", [*TALK, *FIXES]), tmp_path / "fixes.scenario"
    saved.write_text(reticent("corrections", "export", path).stdout)
    assert "3 failed" in reticent("check", saved, status=1).stdout
    assert "--out" in reticent("retrain", path, status=2).stderr
    assert "3 of 3 corrections hold" in reticent("retrain", path, "--out", tmp_path / "models").stdout
    (tmp_path / "mine.toml").write_text('models.path = "models"')
    reticent("check", saved, "--config", tmp_path / "mine.toml")


def test_weights_that_would_break_a_scenario_need_force(reticent, tmp_path):
    path, guard = write_lines(tmp_path / "log.jsonl", [*TALK, FIXES[2]]), tmp_path / "mine.scenario"
    guard.write_text("0:00 Ada: Johnny, grazie zio => answer\n")
    command = ("retrain", path, "--check", guard, "--out", tmp_path / "models")
    assert "breaks" in reticent(*command, status=1).stdout
    assert not (tmp_path / "models").exists()
    reticent(*command, "--force")
    assert (tmp_path / "models/meaning.npz").exists()


@pytest.mark.parametrize("damage", ["short", "missing", "feature", "cell"])
def test_unusable_weights_are_a_dead_letter_and_the_settings_hold(first, damage):
    hidden = next(array for array in first.addressing if array.name == "hidden")
    beyond = Array("cells", "<u4", first.meaning[0].shape, np.full(first.meaning[0].shape, 2**31, "<u4").tobytes())
    broken = {
        "short": replace(first, addressing=(*first.addressing, replace(hidden, data=b"x"))),
        "missing": replace(first, addressing=(hidden,)),
        "feature": replace(first, features=("from_the_future", *first.features[1:])),
        "cell": replace(first, meaning=(beyond, *first.meaning[1:])),
    }[damage]
    letter, decision = Engine(SETUP.models).fold([configured(broken), to_event(THANKS)])
    assert isinstance(letter, DeadLetter)
    assert "version 1 are not used" in letter.cause
    assert isinstance(decision, Decision)
    assert decision.reason == "named"
