"""The routes of a real `reticent run` with no platform and no LLM, on each driver."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from reticent.schemas.json_schemas import topic_schema
from tests.support.caller import Caller, deployed, serving

QUESTION, ANOTHER = "Johnny, how do I restart nginx?", "Johnny, which port does Postgres use?"


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def bot(request, tmp_path_factory):
    return deployed(tmp_path_factory.mktemp("http"), request, driver=request.param)


@pytest.fixture(scope="module")
def api(bot):
    with serving(bot) as client:
        yield client


@pytest.fixture
def caller(api):
    return Caller(api)


def test_an_event_or_a_list_gets_its_decisions_and_a_repeat_gets_the_same(caller):
    events = [caller.message("Bo", "lunch at noon"), caller.message("Ada", QUESTION)]
    first = caller.post(events)
    assert [(decision["message"], decision["action"]) for decision in first] == [("1", "silent"), ("2", "answer")]
    assert caller.post(events) == first
    assert caller.post(events[1] | {"ts": time.time()}) == caller.post([events[1], events[1]]) == first[1:]
    assert caller.wait_for("decisions", 2) == first
    assert caller.post([]) == caller.post(caller.event("delete", id=1)) == []


def test_a_repeated_event_of_any_kind_undoes_no_later_one(caller):
    slow = caller.event("settings", set={"cooldown.seconds": 300})
    caller.post([slow, caller.message("Ada", QUESTION), caller.message("Bo", ANOTHER)])
    edits = [caller.event("edit", id=2, text=f"Johnny, which port does {name} use?") for name in ("Redis", "Kafka")]
    assert caller.post(edits) == caller.post(edits[0]) == []
    [due] = caller.post(fast := caller.event("settings", set={"cooldown.seconds": 0}))
    assert "Kafka" in caller.wait_for("prompts", 2)[1]["user"]
    assert (caller.post(fast), caller.post(slow)) == ([due], [])
    assert caller.say("Cy", "Johnny, what is a socket?")["action"] == "answer"


def test_a_caller_that_never_reports_gets_its_prompts_and_is_held_by_the_cooldown_alone(caller):
    first, second = caller.post([caller.message("Ada", QUESTION), caller.message("Bo", ANOTHER)])
    assert (first["action"], second["action"]) == ("answer", "pending")
    due = caller.wait_for("decisions", 3)[2]
    assert (due["message"], due["action"]) == ("2", "answer")
    assert due["ts"] - first["ts"] < 2
    assert ["Postgres" in prompt["user"] for prompt in caller.wait_for("prompts", 2)] == [False, True]
    assert caller.status().json()["bot_share"] == 0.5
    assert caller.seen["responses"] == []


def test_a_caller_that_promises_reports_is_waited_for_and_what_it_sent_is_the_bots(caller):
    caller.post(caller.event("settings", set={"cooldown.seconds": 0}))
    caller.say("Ada", QUESTION, reports="true")
    assert caller.say("Bo", ANOTHER, reports="true")["reason"] == "busy"
    status = caller.status().json()
    assert (status["answering"], status["pending"], status["messages"]) == (["1"], ["2"], 2)

    [prompt] = caller.wait_for("prompts", 1)
    outcome = caller.event("outcome", id=prompt["id"], message=1, status="delivered", sent=["r1"], text="Reload it.")
    [due] = caller.post(outcome)
    assert (due["message"], due["action"]) == ("2", "answer")
    assert caller.post(outcome) == [due]
    assert caller.post(caller.message("Cy", "why would that help with the config?", reply_to="r1"))[0]["addressed"]


def test_the_callers_own_output_is_vetted_and_its_fact_remembered(caller):
    caller.post(caller.event("settings", set={"cooldown.seconds": 0}))
    caller.say("Ada", "Johnny, I work as a nurse, how do I sleep after night shifts?")
    [prompt] = caller.wait_for("prompts", 1)
    draft = {"prompt": prompt, "output": "hm</think>Darken the room.\nMEMORY: works as a nurse"}
    assert caller.api.post("/v1/vet", json=draft).json() == {"text": "Darken the room.", "fault": ""}
    assert caller.api.post("/v1/vet", json=draft | {"output": "NO_REPLY"}).json() == {"text": "", "fault": "declined"}
    caller.say("Ada", ANOTHER)
    assert "works as a nurse" in caller.wait_for("prompts", 2)[1]["user"]


def test_the_stream_resumes_without_gap_or_repeat_and_holds_what_the_schemas_say(caller):
    caller.cursor = "now"
    assert not any(caller.read().values())
    other = Caller(caller.api)
    other.say("Ada", QUESTION)
    chats = [caller.message("Bo", f"note {n}") | {"chat": f"c{n % 7}"} for n in range(1200)]
    posted = caller.post(chats[:900]) + caller.post([*chats[900:], caller.message("Ada", "/help")])
    assert len(caller.read()["decisions"]) <= 1000
    assert sorted(caller.wait_for("decisions", 1201), key=lambda decision: int(decision["message"])) == posted
    assert caller.wait_for("responses", 1)[0]["kind"] == "notice"
    assert not any(caller.read().values())
    for topic, records in (caller.seen | {"prompts": other.wait_for("prompts", 1), "events": chats}).items():
        jsonschema.validate(records[0], topic_schema(topic))


def test_requests_at_once_each_get_their_own_decision(api):
    callers = [Caller(api, chat=f"room/{number}") for number in range(20)]
    with ThreadPoolExecutor(10) as pool:
        decisions = list(pool.map(lambda caller: caller.say("Ada", QUESTION), callers))
    assert [(d["chat"], d["action"]) for d in decisions] == [(caller.chat, "answer") for caller in callers]
    assert callers[0].status().json()["messages"] == 1


def test_asking_about_an_unknown_chat_does_not_make_it(caller):
    assert [caller.status().status_code for _ in range(2)] == [404, 404]


def test_an_event_that_the_fold_refuses_is_named_and_the_others_are_decided(caller):
    names = [f"{'n' * 100}{number}" for number in range(600)]
    answer = caller.api.post(
        "/v1/events", json=[caller.message("Ada", QUESTION), caller.event("settings", set={"access.chats": names})]
    )
    assert answer.status_code == 422
    assert answer.json()["error"] == "event 2: a chat's settings may take 48 KiB at most"
    assert [decision["action"] for decision in answer.json()["decisions"]] == ["answer"]


def test_the_log_that_callers_wrote_replays_exactly(bot, caller):
    caller.post([caller.message("Ada", QUESTION), caller.message("Bo", ANOTHER)])
    caller.wait_for("decisions", 3)
    ours = [event for event in bot.events() if event.get("source", caller.source) == caller.source]
    exported = bot.folder / "exported.jsonl"
    exported.write_text("".join(f"{json.dumps(event)}\n" for event in ours))
    assert bot.command("replay", exported, "--json", config=False).records == caller.seen["decisions"]
