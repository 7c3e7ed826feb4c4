import asyncio
import gzip
import json
import tracemalloc
from base64 import b64encode
from itertools import pairwise

import pytest

from reticent.schemas.deployment import Llm, Price
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.client import KEY_VARIABLE, LlmClient, LlmFailed, Meter
from reticent.streams.llm.diagnosis import check_models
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
        (Step(None, finish_reason="length"), "max_tokens", 3),  # a higher limit, and then no thinking
        (Step(None, fields={"refusal": "I can't help with that."}), "refusal", 1),
        (Step(body='{"error": {"code": 402, "message": "Insufficient credits"}}'), "http_402", 1),
        (Step("Run rm -rf /va", finish_reason="error"), "bad_response", 2),
        (Step(body='{"choices": [{"message": {"content": "Ru"}, "error": {"code": 502}}]}'), "http_502", 2),
        (Step(body=b"not gzip", headers={"Content-Encoding": "gzip"}), "bad_response", 2),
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


async def test_a_login_in_the_address_is_sent_in_place_of_the_key():
    with FakeLlm() as llm:
        llm.base_url = llm.base_url.replace("://", "://ada:p%40ss@")
        await ask(llm)
    assert llm.requests[0]["authorization"] == f"Basic {b64encode(b'ada:p@ss').decode()}"


@pytest.mark.parametrize(("exempt", "calls"), [("", (1, 0)), ("127.0.0.1", (0, 1))])
async def test_the_environments_proxy_is_used_unless_the_server_is_exempt(monkeypatch, exempt, calls):
    with FakeLlm() as proxy, FakeLlm() as llm:
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.setenv("http_proxy", proxy.base_url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", exempt)
        await ask(llm)
    assert (len(proxy.requests), len(llm.requests)) == calls


async def test_the_key_does_not_follow_a_redirect_to_another_server(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "ours")
    with FakeLlm() as other:
        with FakeLlm(Step(status=307, headers={"Location": f"{other.base_url}/chat/completions"})) as llm:
            await ask(llm)
        assert [(each["authorization"], each["body"]["model"]) for each in other.requests] == [(None, "first")]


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


@pytest.mark.parametrize(("status", "layers", "requests"), [(200, 1, 1), (200, 2, 3), (500, 1, 1), (307, 1, 10)])
@pytest.mark.parametrize("job", ["complete", "draw"])
async def test_a_body_that_unpacks_to_a_gigabyte_is_refused_in_little_memory(status, layers, requests, job):
    bomb = gzip.compress(b" " * 2**20) * 1024
    headers = {"Content-Encoding": ", ".join(["gzip"] * layers), "Location": "/v1/chat/completions"}
    with FakeLlm(default=Step(status=status, body=gzip.compress(bomb) if layers > 1 else bomb, headers=headers)) as llm:
        client = LlmClient(Llm(base_url=llm.base_url))
        tracemalloc.start()
        with pytest.raises(LlmFailed, match="bad_response"):
            await (client.complete(QUESTION, Meter()) if job == "complete" else client.draw("a cat", Meter()))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        await client.close()
    assert (len(llm.requests), peak < 40 * 2**20) == (requests, True)


async def test_only_the_text_blocks_of_a_list_are_the_answer():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    blocks = [thinking, {"type": "text", "text": "Scatter"}, {"type": "text", "text": "ing."}]
    with FakeLlm(Step(fields={"content": blocks})) as llm:
        assert await ask(llm) == "Scattering."


async def test_a_refusal_is_not_put_to_the_fallback():
    with FakeLlm(Step(fields={"refusal": "No."})) as llm, pytest.raises(LlmFailed, match="refusal"):
        await ask(llm, fallback_model="second")
    assert len(llm.requests) == 1


def thinker(needs, context=10**6, inline=False):
    def answer(body):
        if body["max_tokens"] > context:
            return Step(f"This model's maximum context length is {context} tokens", status=400)
        if body.get("reasoning_effort") == "none":
            return "Scattering."
        if body["max_tokens"] >= needs:
            return Step("Scattering.", fields={"reasoning": "Hmm."})
        return Step(
            "<think>Hm" if inline else "", finish_reason="length", fields={} if inline else {"reasoning": "Hmm"}
        )

    return answer


@pytest.mark.parametrize(
    ("model", "settings", "requests"),
    [
        (thinker(3000), {}, [(1024, None), (8192, None), (8192, None)]),
        (thinker(3000, inline=True), {}, [(1024, None), (8192, None), (8192, None)]),
        (thinker(10**5), {}, [(1024, None), (8192, None), (1024, "none"), (8192, None), (8192, "none")]),
        (thinker(3000, context=4096), {}, [(1024, None), (8192, None), (1024, "none")] * 2),
        (thinker(3000), {"max_tokens": 200}, [(200, None), (200, "none")] * 2),
    ],
)
async def test_a_thinking_model_answers_with_the_defaults(model, settings, requests):
    with FakeLlm(default=model) as llm:
        client = LlmClient(Llm(base_url=llm.base_url, **settings))
        assert [await client.complete(QUESTION, Meter()) for _ in range(2)] == ["Scattering."] * 2
        await client.close()
    assert [(body["max_tokens"], body.get("reasoning_effort")) for body in llm.bodies] == requests


async def test_a_model_that_thinks_past_the_timeout_is_asked_not_to():
    with FakeLlm(default=lambda body: Step("Scattering.", hang="reasoning_effort" not in body)) as llm:
        reply = asyncio.create_task(ask(llm, meter := Meter()))
        await until(lambda: llm.requests)
        await hurry(lambda: meter.calls > 1)
        assert await reply == "Scattering."


@pytest.mark.parametrize(
    ("message", "is_accepted"),
    [
        ("Unsupported value: 'temperature' does not support 0.2", lambda body: "temperature" not in body),
        ('think value "low" is not supported for this model', lambda body: "reasoning_effort" not in body),
        ("Developer instruction is not enabled for models/gemma", lambda body: len(body["messages"]) == 1),
        ("parameter.enable_thinking must be set to false", lambda body: body.get("enable_thinking") is False),
    ],
)
async def test_what_a_model_refuses_by_name_is_corrected_once(message, is_accepted):
    asked = [{"role": "system", "content": "Be brief."}, *QUESTION]
    with FakeLlm(default=lambda body: "Yes." if is_accepted(body) else Step(message, status=400)) as llm:
        client = LlmClient(Llm(base_url=llm.base_url, temperature=0.2, reasoning_effort="low"))
        assert [await client.complete(asked, Meter()) for _ in range(2)] == ["Yes."] * 2
        await client.close()
    assert (len(llm.requests), "Be brief." in json.dumps(llm.bodies[-1])) == (3, True)


async def test_the_owners_options_and_headers_are_sent(monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", "open-sesame\n")
    tuned = {"temperature": 0, "reasoning_effort": "Low", "extra_body": {"provider": {"sort": "price"}}}
    with FakeLlm() as llm:
        llm.base_url += "/chat/completions?api-version=1"
        await ask(llm, headers={"api-key": "${GATEWAY_KEY}"}, **tuned)
    [request] = llm.requests
    assert (request["path"], request["headers"]["api-key"]) == ("/v1/chat/completions?api-version=1", "open-sesame")
    assert request["body"].items() >= {"temperature": 0, "reasoning_effort": "low", **tuned["extra_body"]}.items()


@pytest.mark.parametrize("value", ["${NOT_SET_ANYWHERE}", "a\r\nX-Other: b"])
def test_a_header_that_cannot_be_sent_is_refused_at_start(value):
    with pytest.raises(BadSettings, match=r"llm\.headers"):
        LlmClient(Llm(base_url="http://127.0.0.1:1/v1", headers={"api-key": value}))


async def test_each_call_costs_its_own_models_price_and_hidden_reasoning_counts():
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1500}
    usage["prompt_tokens_details"] = {"cached_tokens": 600}
    answer = Step(body=json.dumps({"choices": [{"message": {"content": "Yes."}}], "usage": usage}))
    prices = {"first": Price(input=1, output=10), "second": Price(input=2, cached_input=0.5, output=4)}
    with FakeLlm(Step(""), answer) as llm:
        await ask(llm, meter := Meter(), fallback_model="second", attempts=1, prices=prices)
    assert meter.cost == pytest.approx((100 * 1 + 10 * 10 + 400 * 2 + 600 * 0.5 + 500 * 4) / 1e6)


async def test_a_picture_has_its_own_timeout_and_is_not_paid_for_twice():
    with FakeLlm(Step(delay=0.3), Step(hang=True)) as llm:
        client = LlmClient(Llm(base_url=llm.base_url, timeout_seconds=0.01))
        await client.draw("a cat", meter := Meter())
        hung = asyncio.create_task(client.draw("a dog", meter))
        await until(lambda: len(llm.requests) == 2)
        await hurry(hung.done)
        await client.close()
    assert (hung.exception().reason, meter.calls) == ("timeout", 2)


@pytest.mark.parametrize(
    ("status", "body", "words", "advice"),
    [
        (402, {"error": {"message": "Insufficient Balance"}}, "Insufficient Balance", "no credit"),
        (400, [{"error": {"message": "API key not valid."}}], "API key not valid.", KEY_VARIABLE),
        (400, {"error": "Incorrect API key provided: sk-very-secret"}, "provided: ***", KEY_VARIABLE),
        (400, {"error": {"message": "Your credit balance is too low"}}, "too low", "no credit"),
        (429, {"error": {"message": "Provider error", "metadata": {"raw": "rate-limited"}}}, "rate-limited", "rate"),
        (404, {"detail": "no such\x1b[2J model"}, "no such [2J model", "llm.model"),
    ],
)
async def test_doctor_gives_the_servers_message_and_fitting_advice(monkeypatch, status, body, words, advice):
    monkeypatch.setenv(KEY_VARIABLE, "sk-very-secret")
    with FakeLlm(Step(status=status, body=json.dumps(body))) as llm:
        [(verdict, text)] = [check async for check in check_models(Llm(base_url=llm.base_url))]
    said, _, fix = text.rpartition("): ")
    assert (verdict, words in said, advice in fix) == ("failed", True, True), text
