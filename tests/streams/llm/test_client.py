import asyncio
import json
from itertools import pairwise

import pytest

from reticent.schemas.deployment import Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.client import KEY_VARIABLE, LlmClient, LlmFailed, Meter
from tests.support.fake_llm import FakeLlm, Step
from tests.support.waiting import hurry, until

QUESTION = [{"role": "user", "content": "Why is the sky blue?"}]


async def ask(llm, meter=None, options=None, **settings):
    client = LlmClient(Llm(base_url=llm.base_url, model="first", **settings))
    try:
        return await client.complete(QUESTION, meter or Meter(), **options or {})
    finally:
        await client.close()


@pytest.mark.parametrize(
    ("step", "reason", "calls"),
    [
        (Step(None), "empty", 2),
        (Step(body='{"choices": []}'), "empty", 2),
        (Step(body="<html>Sign in</html>", headers={"Content-Type": "text/html"}), "bad_response", 2),
        (Step(body='{"error": {"message": "overloaded"}}'), "bad_response", 2),
        (Step(body="[" * 100_000), "bad_response", 2),
        (Step(drop=True), "unreachable", 2),
        (Step(status=503), "http_503", 2),
        (Step(status=429, headers={"Retry-After": "3600"}), "http_429", 1),
        (Step("Incorrect API key: sk-secret", status=401), "http_401", 1),
        (Step(None, finish_reason="length"), "max_tokens", 1),
        (Step("As a", finish_reason="content_filter"), "content_filter", 1),
    ],
)
async def test_a_broken_server_gets_bounded_attempts_and_a_code_without_its_words(step, reason, calls):
    with FakeLlm(default=step) as llm, pytest.raises(LlmFailed, match=f"^{reason}$"):
        await ask(llm, meter := Meter(), attempts=2)
    assert len(llm.requests) == meter.calls == calls


async def test_a_hung_server_gets_bounded_attempts():
    with FakeLlm(default=Step(hang=True)) as llm, pytest.raises(LlmFailed, match="timeout"):
        await ask(llm, meter := Meter(), attempts=2, timeout_seconds=0.2)
    assert meter.calls == 2


async def test_retry_after_is_honoured_and_every_call_is_counted():
    with FakeLlm(Step(status=429, headers={"Retry-After": "1"}), "Scattering.") as llm:
        assert await ask(llm, meter := Meter()) == "Scattering."
    assert all(later["ts"] - earlier["ts"] >= 1 for earlier, later in pairwise(llm.requests))
    assert meter == Meter(calls=2, input_tokens=100, output_tokens=10)


@pytest.mark.parametrize(("step", "tries"), [(Step(status=500), 2), (Step(status=404), 1)])
async def test_the_fallback_answers_when_the_first_model_fails(step, tries):
    with FakeLlm(default=lambda body: step if body["model"] == "first" else "Scattering.") as llm:
        assert await ask(llm, fallback_model="second", attempts=2) == "Scattering."
    assert [body["model"] for body in llm.bodies] == ["first"] * tries + ["second"]


async def test_a_hung_model_is_not_tried_again_before_the_fallback():
    with FakeLlm(Step(hang=True), "Scattering.") as llm:
        reply = asyncio.create_task(ask(llm, meter := Meter(), fallback_model="second", attempts=2))
        await until(lambda: llm.requests)
        await hurry(lambda: meter.calls > 1)
        assert await reply == "Scattering."
    assert [body["model"] for body in llm.bodies] == ["first", "second"]


async def test_tokens_are_estimated_when_the_server_reports_none():
    with FakeLlm(Step(body=json.dumps({"choices": [{"message": {"content": "word " * 80}}]}))) as llm:
        await ask(llm, meter := Meter())
    assert (meter.input_tokens, meter.output_tokens) == (6, 101)


async def test_the_token_cap_takes_the_name_that_the_model_asks_for():
    with FakeLlm(Step("Use 'max_completion_tokens' instead.", status=400), "Scattering.") as llm:
        await ask(llm, max_tokens=50)
    caps = [{name: value for name, value in body.items() if "tokens" in name} for body in llm.bodies]
    assert caps == [{"max_tokens": 50}, {"max_completion_tokens": 50}]


async def test_a_schema_constrains_the_output():
    with FakeLlm("{}") as llm:
        await ask(llm, options={"schema": {"type": "object"}})
    assert llm.bodies[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}


@pytest.mark.parametrize(("key", "sent"), [("ours\n", "Bearer ours"), ("", "Bearer none")])
async def test_only_our_own_key_is_sent(monkeypatch, key, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    monkeypatch.setenv(KEY_VARIABLE, key)
    with FakeLlm() as llm:
        await ask(llm)
    assert llm.requests[0]["authorization"] == sent


@pytest.mark.parametrize("address", ["localhost:11434/v1", "http://", "http://localhost:port/v1", "http://a b/v1"])
def test_a_mistyped_address_is_refused_at_start(address):
    with pytest.raises(BadSettings, match="base_url"):
        LlmClient(Llm(base_url=address))


async def test_calls_at_once_are_limited():
    with FakeLlm(default=Step("Scattering.", hang=True)) as llm:
        client = LlmClient(Llm(base_url=llm.base_url, concurrency=2))
        replies = asyncio.gather(*(client.complete(QUESTION, Meter()) for _ in range(5)))
        await until(lambda: len(llm.requests) >= 2)
        await asyncio.sleep(0.1)
        assert len(llm.requests) == 2
        llm.release()
        assert await replies == ["Scattering."] * 5
        await client.close()
