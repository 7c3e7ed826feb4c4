"""What the HTTP API refuses, and how it fails."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.caller import Caller, deployed, serving

EVENT = {"type": "message", "chat": "c", "id": 1, "ts": "2026-01-01T00:00:00Z", "author": {"id": 7}, "text": "hi"}
SETTING = {"type": "settings", "chat": "c", "ts": 1}


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    return deployed(tmp_path_factory.mktemp("http"))


@pytest.fixture(scope="module")
def api(bot):
    with serving(bot) as client:
        yield client


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        pytest.param(b"{", 400, "not valid JSON", id="torn"),
        pytest.param(b'"\xff"', 400, "UTF-8", id="latin-1"),
        pytest.param(b"[" * 100_000, 400, "not valid JSON", id="nested"),
        pytest.param([EVENT, EVENT | {"author": None}], 400, "event 2: Object missing required field", id="one bad"),
        pytest.param(EVENT | {"ts": 1767225600000}, 400, "milliseconds", id="milliseconds"),
        pytest.param({"type": "configuration"}, 400, "only Reticent itself", id="configuration"),
        pytest.param({"type": "tick", "chat": "c", "ts": 1}, 400, "only Reticent itself", id="tick"),
        pytest.param(SETTING | {"set": {"llm.base_url": "x"}}, 400, "deployment setting", id="deployment"),
        pytest.param(SETTING | {"set": {"cooldown.seconds": -1}}, 400, "cooldown.seconds", id="range"),
        pytest.param([EVENT] * 1001, 400, "1000 events at most", id="long list"),
        pytest.param(EVENT | {"text": "x" * 2**20}, 400, "over 1 MiB", id="large event"),
        pytest.param(b" " * (4 * 2**20 + 1), 413, "size", id="large body"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause_and_nothing_of_it_is_stored(bot, api, body, status, cause):
    before = len(bot.events())
    answer = api.post("/v1/events", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (answer.status_code, len(bot.events())) == (status, before)
    assert cause in answer.json()["error"]


def test_a_byte_order_mark_and_a_missing_content_type_do_no_harm(api):
    assert api.post("/v1/events", content=json.dumps(EVENT).encode("utf-8-sig")).json()["decisions"][0]["chat"] == "c"


@pytest.mark.parametrize("headers", [{"Origin": "https://page.example"}, {"Host": "rebound.example"}])
def test_without_a_token_a_web_page_cannot_call(api, headers):
    assert api.get("/v1/stream", headers=headers).status_code == 403


def test_schemathesis_finds_no_fault(api, tmp_path):
    # The schema cannot say which settings exist, so a well-formed event may still get a 400 or a 422.
    (tmp_path / "schemathesis.toml").write_text(
        '[parameters]\n"query.wait" = 0\n'
        '[checks.positive_data_acceptance]\nexpected-statuses = ["200", "400", "404", "422"]\n'
    )
    program = Path(sys.executable).with_name("schemathesis")
    options = ["--checks=all", "--phases=examples,coverage,fuzzing", "--max-examples=30", "--seed=1"]
    options += ["--suppress-health-check=too_slow", "--request-timeout=90"]
    done = subprocess.run(
        [program, "run", f"{api.base_url}/v1/openapi.json", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:]


def test_an_address_beyond_loopback_is_not_bound_without_a_token(tmp_path):
    refusal = deployed(tmp_path, settings={"http.host": "0.0.0.0"}).command("run", status=2)
    assert "RETICENT_HTTP_TOKEN" in refusal.stderr


def test_a_port_in_use_stops_the_run_with_its_cause(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = deployed(tmp_path, settings={"http.port": taken.getsockname()[1]}).start()
        assert process.popen.wait(120) == 2
    assert "cannot serve http.port" in process.output


def test_a_token_is_required_once_set_and_the_rate_is_limited(tmp_path):
    bot = deployed(tmp_path, settings={"http.events_per_second": 5})
    bot.secrets["RETICENT_HTTP_TOKEN"] = "a-test-token"
    with serving(bot) as api:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode("latin-1")}):
            assert api.get("/v1/stream", headers=headers).status_code == 401
        api.headers["Authorization"] = "Bearer a-test-token"
        caller = Caller(api)
        assert len(caller.post([caller.message("Bo", "hi") for _ in range(1000)])) == 1000
        refused = api.post("/v1/events", json=EVENT)
        assert (refused.status_code, int(refused.headers["Retry-After"]) > 100) == (429, True)
    assert "a-test-token" not in api.process.output


def test_a_timeout_is_a_503_and_the_retry_gets_the_one_decision_even_after_a_crash(tmp_path):
    bot = deployed(tmp_path, settings={"http.timeout_seconds": 0.3})
    with serving(bot, "--role", "intake") as api:  # no fold answers
        event = Caller(api).message("Ada", "Johnny, how do I restart nginx?")
        answer = api.post("/v1/events", json=event)
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
    bot.configure({"http.timeout_seconds": 60})
    with serving(bot) as api:
        decided = api.post("/v1/events", json=event).json()
        api.process.kill()
    with serving(bot) as api:
        assert api.post("/v1/events", json=event).json() == decided == {"decisions": bot.decisions()}
    assert [decision["action"] for decision in decided["decisions"]] == ["answer"]
