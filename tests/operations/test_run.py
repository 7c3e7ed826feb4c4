import json
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.deployed import fetch
from tests.support.fake_llm import Step
from tests.support.fake_telegram import BO
from tests.support.ports import free_port
from tests.support.waiting import wait_until

QUESTION = "@johnny_bot how do I restart the payroll service?"
ANOTHER = "@johnny_bot which port does the mail server use?"


def test_a_question_gets_one_reply_and_the_log_replays_to_the_same_decisions(bot, telegram):
    bot.configure({"logging.format": "json", "logging.level": "debug"})
    bot.secrets["RETICENT_LLM_API_KEY"] = "sk-a-test-key"
    with bot.running() as process:
        telegram.say("the weather is fine")
        question = telegram.say(QUESTION)
        wait_until(lambda: bot.events("outcome"))
        second = bot.start()
        assert second.popen.wait(60) == 2
        assert "another Reticent is running" in second.output
    assert [reply["reply_to"] for reply in telegram.sent] == [question["message_id"]]
    assert [decision["action"] for decision in bot.decisions()] == ["silent", "answer"]
    assert bot.events()[0]["sources"]["telegram:4242"]["bot.username"] == "johnny_bot"
    bot.assert_replays_exactly()
    assert all({"time", "level", "message"} <= json.loads(line).keys() for line in process.output.splitlines())
    assert not [word for word in ("payroll", telegram.sent[0]["text"], *bot.secrets.values()) if word in process.output]


def test_after_kill_9_an_answer_under_way_and_a_pending_one_are_each_sent_once(bot, telegram, llm):
    bot.configure({"cooldown.seconds": 1})
    llm.script.append(Step(hang=True))
    with bot.running() as process:
        asked = [telegram.say(QUESTION), telegram.say(ANOTHER, user=BO)]
        wait_until(lambda: llm.requests and len(bot.decisions()) == 2)
        process.kill()
    assert [decision["action"] for decision in bot.decisions()] == ["answer", "pending"]
    with bot.running():
        wait_until(lambda: len(bot.events("outcome")) == 2)
    assert [reply["reply_to"] for reply in telegram.sent] == [message["message_id"] for message in asked]
    assert len(bot.events("configuration")) == 1
    bot.assert_replays_exactly()


def test_sigterm_finishes_a_quick_call_and_does_not_wait_for_a_hung_one(bot, telegram, llm):
    llm.script += [Step(hang=True), Step("The mail server uses port 25.", delay=1)]
    with bot.running():
        telegram.say(QUESTION)
        wait_until(lambda: llm.requests)
        telegram.say(ANOTHER, chat=2, user=BO)
        wait_until(lambda: len(llm.requests) == 2)
    with bot.running():
        telegram.wait_for_sent(2)
    assert len(llm.requests) == 3
    assert "The mail server uses port 25." in [reply["text"] for reply in telegram.sent]


def test_it_runs_with_nothing_set_and_a_busy_metrics_port_and_says_what_is_missing(offline):
    with socket.create_server(("127.0.0.1", port := free_port())) as holder:
        offline.configure({"metrics.port": port})
        with offline.running() as process:
            process.wait_for("No metrics until")
            holder.close()
            assert wait_until(lambda: fetch(f"http://127.0.0.1:{port}/readyz")) == "ready\n"
            assert wait_until(lambda: fetch(f"http://127.0.0.1:{port}/healthz")) == "alive\n"
    assert "RETICENT_TELEGRAM_TOKEN" in process.output
    assert "set llm.base_url" in process.output


def test_a_pause_outlasts_a_restart_and_holds_calls_while_intake_goes_on(bot, telegram, llm):
    address = bot.serve_metrics()
    with bot.running():
        bot.command("pause")
        wait_until(lambda: "reticent_paused 1" in (fetch(f"{address}/metrics") or ""))
        telegram.say(QUESTION)
        wait_until(bot.decisions)
    with bot.running() as process:
        telegram.say("and on we go")
        wait_until(lambda: len(bot.decisions()) == 2)
        assert (llm.requests, telegram.sent, telegram.called("sendChatAction")) == ([], [], [])
        assert "paused" in process.output
        bot.command("resume")
        telegram.wait_for_sent(1)


def test_a_role_alone_leaves_the_rest_for_a_later_run(bot, telegram):
    with bot.running("--role", "intake"):
        telegram.say(QUESTION)
        wait_until(lambda: bot.events("message"))
    assert bot.decisions() == []
    with bot.running("--role", "fold", "--role", "llm", "--role", "delivery"):
        telegram.wait_for_sent(1)


def test_a_full_disk_stops_the_bot_with_a_clear_message_and_loses_nothing(bot, telegram):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    with bot.running(preexec_fn=limit_file_size) as process:
        said = [telegram.say(f"{n} " + "words " * 600, chat=-1000 - n) for n in range(400)]
        assert process.popen.wait(60) == 2
    assert "the disk is full or failing. Nothing stored is lost" in process.output
    assert telegram.updates
    with bot.running():
        wait_until(lambda: len(bot.decisions()) == len(said))
    assert sorted(decision["chat"] for decision in bot.decisions()) == sorted(str(one["chat"]["id"]) for one in said)
    bot.assert_replays_exactly()


@pytest.mark.parametrize(("command", "needed"), [("--help", set()), ("replay examples/conversation.jsonl", {"numpy"})])
def test_the_help_and_a_replay_load_nothing_heavy(command, needed):
    heavy = {"aiohttp", "faust", "kafka", "lxml", "mcp", "numpy", "openai", "PIL", "pypdf", "scipy", "simplemma"}
    program = [sys.executable, "-X", "importtime", "-c", "from reticent.cli import main; main()", *command.split()]
    imports = subprocess.run(program, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stderr
    assert heavy & set(imports.split()) == needed
