"""The six steps, over a real socket to a fake model."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from reticent.processors.aspects.answers import Quadruple
from reticent.processors.aspects.dialogue import Dialogue
from reticent.schemas.deployment import Aspects, Llm
from reticent.streams.llm.aspects import MAX_CALLS, AspectReader
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter
from tests.support.dialogue import Agents, dialogue
from tests.support.fake_llm import FakeLlm, Step
from tests.support.waiting import until

LINES = Dialogue(dialogue("Ada: Poetry or uv?", "Bo: Poetry? it is slow", "Cy: uv is great"))
SLOW = Quadruple(2, "Poetry", "it", "slow", "negative")
GREAT = Quadruple(3, "uv", None, "great", "positive")
WRONG = Quadruple(3, "Poetry", None, "great", "positive")


@asynccontextmanager
async def reader_of(llm, alpha=0.5, attempts=3):
    client = LlmClient(Llm(base_url=llm.base_url, model="small", attempts=attempts))
    try:
        yield AspectReader(client, Aspects(alpha=alpha))
    finally:
        await client.close()


async def read(agents, **options):
    with FakeLlm(default=agents) as llm:
        async with reader_of(llm, **options) as reader:
            return await reader.read(LINES, Meter()), llm.bodies


async def test_a_result_that_the_agents_confirm_is_accepted_after_four_constrained_calls():
    reading, bodies = await read(Agents([SLOW, GREAT]))
    assert (reading.path, reading.reward, reading.drafts[-1].quadruples) == ("accepted", 1, (SLOW, GREAT))
    assert [body["response_format"]["json_schema"]["schema"]["type"] for body in bodies] == ["object"] * 4


@pytest.mark.parametrize(("alpha", "path"), [(0.5, "accepted"), (0.51, "merged")])
async def test_a_reward_exactly_at_alpha_is_enough(alpha, path):
    reading, _ = await read(Agents([GREAT, WRONG], truth=[GREAT]), alpha=alpha)
    assert (reading.path, reading.reward) == (path, 0.5)


async def test_by_default_a_result_is_scored_but_never_reflected_on():
    reading, bodies = await read(Agents([WRONG], truth=[GREAT]), alpha=Aspects().alpha)
    assert (reading.reward, reading.drafts[-1].quadruples, len(bodies)) == (0, (WRONG,), 4)


async def test_below_alpha_the_main_agent_reflects_on_its_own_input_and_output():
    reading, bodies = await read(Agents([WRONG], reflected=[GREAT], truth=[GREAT]))
    assert (reading.path, reading.reward, len(bodies)) == ("reflected", 1, 8)
    assert [draft.quadruples for draft in reading.drafts] == [(WRONG,), (GREAT,)]
    *memory, answered, told = bodies[4]["messages"]
    assert memory == bodies[0]["messages"]
    assert json.loads(answered["content"])["3"][0]["entity"] == "Poetry"
    assert "looks wrong" in told["content"]


async def test_when_reflection_does_not_help_the_merged_answers_replace_the_result():
    reading, _ = await read(Agents([WRONG], truth=[GREAT]))
    assert (reading.path, reading.reward, reading.drafts[-1].quadruples) == ("merged", 0, (GREAT,))


async def test_an_entity_that_a_narrow_agent_invents_does_not_survive_the_merge():
    reading, _ = await read(Agents([WRONG], truth=[Quadruple(3, "conda", None, "great", "positive")]))
    assert (reading.path, reading.drafts[-1].quadruples) == ("merged", ())


async def test_a_result_with_nothing_in_the_dialogue_is_empty_and_costs_one_call():
    reading, bodies = await read(Agents([Quadruple(1, "conda", None, "heavy", "negative")]))
    assert (reading.path, reading.reward, reading.drafts[-1].quadruples, len(bodies)) == ("accepted", 1, (), 1)


async def test_the_three_agents_are_asked_at_once():
    agents = Agents([GREAT])
    with FakeLlm(agents, default=lambda body: Step(agents(body), hang=True)) as llm:
        async with reader_of(llm) as reader:
            reading = asyncio.create_task(reader.read(LINES, Meter()))
            await until(lambda: len(llm.requests) == 4)
            llm.release()
            assert (await reading).path == "accepted"


async def test_the_longest_path_with_every_answer_malformed_once_takes_sixteen_calls():
    agents = Agents([WRONG], truth=[GREAT])

    def stumbling(body):
        if "not complete JSON" in body["messages"][-1]["content"]:
            return agents({"messages": body["messages"][:-2]})
        return '{"2": [{"opi'

    reading, bodies = await read(stumbling)
    assert (reading.drafts[-1].quadruples, len(bodies)) == ((GREAT,), MAX_CALLS)


async def test_the_clients_own_retries_cannot_take_a_window_past_sixteen_calls():
    with FakeLlm(Agents([GREAT]), default=Step(status=500)) as llm:
        async with reader_of(llm, attempts=10) as reader:
            meter = Meter()
            with pytest.raises(LlmFailed, match="call_limit"):
                await reader.read(LINES, meter)
        assert len(llm.requests) <= meter.calls == MAX_CALLS


async def test_a_main_agent_that_never_makes_sense_gives_no_result():
    with pytest.raises(LlmFailed, match="malformed"):
        await read("I am just a language model.")


async def test_agents_that_cannot_be_understood_confirm_nothing():
    with FakeLlm(Agents([GREAT]), default="[]") as llm:
        async with reader_of(llm) as reader:
            reading = await reader.read(LINES, Meter())
    assert (reading.path, reading.reward, reading.drafts[-1].quadruples) == ("merged", 0, ())


async def test_a_server_that_refuses_schemas_is_asked_plainly_from_then_on():
    agents = Agents([GREAT])

    def plain_only(body):
        return Step(status=400) if "response_format" in body else f"hm {{}}</think>```json\n{agents(body)}\n```"

    reading, bodies = await read(plain_only)
    assert (reading.drafts[-1].quadruples, len(bodies)) == ((GREAT,), 6)


async def test_a_server_that_refuses_lists_of_spans_is_still_held_to_the_shape():
    agents = Agents([GREAT])

    def has_spans(body):
        return "uv" in json.dumps(body["response_format"]["json_schema"]["schema"].get("$defs"))

    reading, bodies = await read(lambda body: Step(status=400) if has_spans(body) else agents(body))
    assert (reading.drafts[-1].quadruples, list(map(has_spans, bodies))) == ((GREAT,), [True] + [False] * 4)


async def test_a_dialogue_that_is_refused_in_every_form_does_not_loosen_the_next_request():
    with FakeLlm(*[Step(status=400)] * 3, default=Agents([GREAT])) as llm:
        async with reader_of(llm) as reader:
            with pytest.raises(LlmFailed, match="http_400"):
                await reader.read(LINES, Meter())
            await reader.read(LINES, Meter())
    assert llm.bodies[3] == llm.bodies[0]


async def test_a_window_in_which_only_the_bot_spoke_costs_nothing():
    with FakeLlm() as llm:
        async with reader_of(llm) as reader:
            reading = await reader.read(Dialogue(dialogue("Ada: uv is great", "Johnny: it is fast"), 1), Meter())
    assert (reading.drafts[-1].quadruples, llm.requests) == ((), [])
