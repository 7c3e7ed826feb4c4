import json
import os
import pty
import re
import subprocess

import pytest
from typer.testing import CliRunner

from reticent.cli import app
from tests.support.deployed import RETICENT, Deployed
from tests.support.fake_llm import FakeLlm, Step
from tests.support.lab import JOHNNY, TWO_QUESTIONS, said


@pytest.fixture
def llm():
    with FakeLlm() as server:
        yield server


@pytest.fixture
def owner(tmp_path, llm):
    return Deployed(tmp_path, llm=llm)


def chat(deployed, *lines):
    done = CliRunner().invoke(app, ["chat", "--config", str(deployed.config)], input="\n".join(lines))
    assert done.exit_code == 0, done.exception
    return done.stdout


def decisions(printed):
    return re.findall(r"^ {4}\S (\w+) +(\w+).* #(\d+), ", printed, re.MULTILINE)


def log_of(deployed, *records):
    (path := deployed.folder / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    return path


def test_chat_plays_several_people_and_shows_each_decision_and_the_state(owner, llm):
    llm.script += ["Reload it.\x1b[2J", "An endpoint."]
    printed = chat(
        owner, "Cy: morning all", "Ada: Johnny, how do I restart nginx?", "^ thanks", "Bo: Johnny: what is TCP?"
    )
    assert decisions(printed) == [
        ("silent", "not_addressed", "1"),
        ("answer", "named", "2"),
        ("reaction", "low_value", "4"),
        ("pending", "cooldown", "5"),
        ("answer", "waited", "5"),
    ]
    assert "#3 Johnny (to #2): Reload it.\ufffd[2J\n#4 Ada (to #3): thanks" in printed
    assert printed.endswith("#6 Johnny (to #5): An endpoint.\n")
    assert len(re.findall(r"valence \d\.\d.*initiative \d\.\d", printed)) == 5
    assert not owner.store.exists()


def test_chat_with_no_llm_shows_the_prompt_and_no_reply(tmp_path):
    printed = chat(Deployed(tmp_path), "Johnny, what is TCP?")
    assert "no LLM is set" in printed
    assert printed.endswith("  │ [user]\n  │ Johnny, what is TCP?\n")


def test_chat_in_a_terminal_serves_a_waiting_task_by_the_real_clock(tmp_path):
    ours, theirs = pty.openpty()
    command = [RETICENT, "chat", "--set", "cooldown.seconds=10"]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path)
    os.close(theirs)

    def read_until(text):
        screen = b""
        while text not in screen:
            screen += os.read(ours, 4096)

    try:
        read_until(b"Ada>")
        os.write(ours, b"Johnny, what is TCP?\rBo: Johnny, and what is UDP?\r")
        read_until(b"Its turn has come")
        os.write(ours, b":quit\r")
        with pytest.raises(OSError):  # the terminal closes
            read_until(b"Traceback")
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(ours)


def test_chat_remembers_shows_and_forgets_a_fact(owner, llm):
    llm.script += ["A warm coat.\n[MEMORY: lives in Oslo]"]
    asks = (":wait 5m", "Johnny, is it dark here in winter?"), (":wait 5m", "Johnny, and how about the summer?")
    printed = chat(owner, "Johnny, I live in Oslo, what should I wear?", "/memory", *asks[0], "/forget", *asks[1])
    assert "- lives in Oslo" in printed
    assert ["lives in Oslo" in json.dumps(body) for body in llm.bodies] == [False, True, False]
    assert "Oslo" not in json.dumps(llm.bodies[-1])


def test_chat_names_a_failure_and_shows_the_askers_sign(owner, llm):
    llm.default = Step(status=401)
    assert "http_401; `reticent doctor` checks the LLM's settings)\nJohnny: I can't answer" in chat(
        owner, "Johnny, what is TCP?"
    )


def test_preview_answers_the_same_sample_in_each_persona(owner, llm):
    calls = [said(number, number * 900, f"P{number}", f"Johnny, what is port {number} for?") for number in range(20)]
    log = log_of(owner, JOHNNY, *calls)
    for persona in ("engineer", "host"):
        printed = owner.command("preview", log, "--sample", 2, "--set", f"persona.file={persona}").stdout
    systems, targets = ([body["messages"][turn]["content"] for body in llm.bodies] for turn in (0, -1))
    assert (len(set(targets)), targets[:2]) == (2, targets[2:])
    assert ["engineer" in system for system in systems] == [True, True, False, False]
    assert len(re.findall(r'^"P\d+": Johnny, what is port \d+ for\?\nReply: Reply \w+\.$', printed, re.MULTILINE)) == 2
    assert printed.endswith("Nothing was sent. 2 LLM calls, 220 tokens.\n")


def test_preview_of_a_log_from_before_the_bot_answers_the_rooms_questions(owner, llm):
    talk = (
        said(1, 0, "Cy", "good morning"),
        said(2, 9, "Ada", "how do I list open ports?"),
        said(3, 20, "Bo", "I always used netstat for that."),
    )
    assert "not put to it" in owner.command("preview", log_of(owner, *talk)).stderr
    [body] = llm.bodies
    assert (body["messages"][-1]["content"], "netstat" in json.dumps(body)) == ("how do I list open ports?", False)


def test_preview_answers_one_question_in_several_states_side_by_side(owner, llm):
    printed = owner.command("preview", "--states", "how do I [b]undo[/b] a commit?").stdout
    systems = [body["messages"][0]["content"] for body in llm.bodies]
    assert len(set(systems)) == len(systems) == len(re.findall(r"[0-9a-f]{32}", printed)) == 6
    assert len({json.dumps(body["messages"][1:-1]) for body in llm.bodies}) == 1
    assert all("undo[/b] a commit?" in body["messages"][-1]["content"] for body in llm.bodies)
    assert printed.count("After the question:") == 4
    assert re.search("calm .* distress", printed)
    assert "and no log" in owner.command("preview", log_of(owner), "--states", "why?", status=2).stderr


def test_preview_exits_with_1_when_the_model_fails(owner, llm):
    llm.default = Step(status=404)
    assert "(no reply: http_404;" in owner.command("preview", log_of(owner, *TWO_QUESTIONS), status=1).stdout


def test_chat_refuses_an_endless_line(owner):
    done = CliRunner().invoke(app, ["chat", "--config", str(owner.config)], input="x" * 1_000_000)
    assert str(done.exception) == "a line is over 250,000 characters"
