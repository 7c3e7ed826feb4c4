"""Corrections on a file. `test_live.py` has a retraining that takes effect."""

from tests.support.lab import JOHNNY, TWO_QUESTIONS, follow_up, said


def test_a_correction_is_listed_exported_and_withdrawn(on_file):
    console = on_file([JOHNNY, *follow_up(2, "and on Windows?")])
    made = console.post("corrections", key="c", id="2", want="silent")
    assert (made["key"], made["was"]["action"], made["status"]) == ("c", "answer", "learnable")
    assert console.get("corrections")["corrections"] == [made]
    assert "and on Windows?" in console.get("corrections/scenario", key="c", id="2")["text"]
    retrained = console.post("training")
    assert retrained["held"] == 1
    console.post("training/apply", 409, id=retrained["id"])
    assert console.post("corrections", key="c", id="2", want=None) == {}
    assert (console.get("corrections")["corrections"], "correction" in console.messages("c")[1]) == ([], False)
    console.post("corrections", 404, key="c", id="9", want="answer")


def test_a_correction_that_no_model_serves_leads_to_a_setting_whose_preview_flips_it(on_file):
    console = on_file(TWO_QUESTIONS, "budget.chat_calls=1")
    made = console.post("corrections", key="c", id="3", want="answer")
    change = {remedy["setting"]: remedy["value"] for remedy in made["remedies"]}
    assert (made["status"], list(change)) == ("setting", ["budget.chat_calls"])
    (flip,) = console.post("settings/preview", set=change)["flips"]
    assert (flip["id"], flip["after"][-1]["action"]) == ("3", "answer")


def test_a_command_in_a_file_is_a_correction_too(on_file):
    command = said(2, 5, "Bo", "/missed", reply_to="1", author={"is_admin": True})
    (found,) = on_file([said(1, 0, "Ada", "is it raining?"), command]).get("corrections")["corrections"]
    assert (found["message"], found["from_chat"]) == ("1", True)
