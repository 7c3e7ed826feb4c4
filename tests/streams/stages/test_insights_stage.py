import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from reticent.processors.aspects.answers import Quadruple
from reticent.schemas.codec import decode_event, encode
from reticent.schemas.deployment import Aspects, Llm
from reticent.schemas.events import Opinion
from reticent.schemas.outputs import Window
from reticent.streams.drivers.embedded import EmbeddedDriver
from reticent.streams.llm.client import LlmClient
from reticent.streams.log import Entry
from reticent.streams.stages.insights import insight_stages
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import stop
from tests.support.caller import Caller, deployed, serving
from tests.support.dialogue import Agents, dialogue
from tests.support.fake_llm import FakeLlm, Step
from tests.support.waiting import until, wait_until

SAID = ("Bo: we build with Poetry", "Ada: it is painfully slow")
SLOW = Agents([Quadruple(2, "Poetry", "it", "painfully slow", "negative")])


def window(name, age=0):
    return Entry("windows", name, encode(Window(chat=name, id=name, ts=time.time() - age, lines=dialogue(*SAID))))


@asynccontextmanager
async def running(folder, llm, *windows, pause=None, calls_per_hour=600):
    driver, client = EmbeddedDriver(folder), LlmClient(Llm(base_url=llm.base_url, model="m", attempts=1, concurrency=8))
    await driver.log.append(windows)
    stages = {"insights": insight_stages(client, Aspects(calls_per_hour=calls_per_hour), pause or PauseSwitch())}
    task = asyncio.create_task(driver.run(stages))

    async def insights():
        await until(lambda: driver.lag() == {"insights": 0})
        return [decode_event(stored.value) for stored in driver.log.read("events")]

    try:
        yield insights
    finally:
        await stop(task)
        await client.close()
        await driver.log.close()


async def test_a_window_becomes_one_insight_and_a_failed_repeated_or_old_one_none(tmp_path):
    with FakeLlm(Step(status=500), default=SLOW) as llm:
        async with running(tmp_path, llm, window("fails"), window("a"), window("a"), window("old", 4000)) as insights:
            [insight] = await insights()
    assert (insight.id, insight.path, insight.reward, len(llm.requests)) == ("a", "accepted", 1, 5)
    assert insight.opinions == (Opinion("ada", "Poetry", "painfully slow", "negative", "it", ("m2", "m1")),)


async def test_the_budget_holds_over_a_restart(tmp_path, one_hour):
    with FakeLlm(default=SLOW) as llm:
        for names in ("a", "bc"):
            async with running(tmp_path, llm, *map(window, names), calls_per_hour=8) as insights:
                found = await insights()
    assert [insight.id for insight in found] == ["a", "b"]


async def test_nothing_is_called_while_paused(tmp_path):
    pause = PauseSwitch(paused=True)
    with FakeLlm(default=SLOW) as llm:
        async with running(tmp_path, llm, window("a"), pause=pause) as insights:
            await asyncio.sleep(0.3)
            assert llm.requests == []
            pause.set(False)
            assert len(await insights()) == 1


@pytest.mark.parametrize("driver", ["embedded", "kafka"])
def test_in_a_live_run_an_insight_reaches_the_next_prompt_and_replay_calls_nothing(request, tmp_path, driver):
    with FakeLlm(default=lambda body: SLOW(body) if "response_format" in body else "Try uv.") as llm:
        settings = {"insights.enabled": True, "insights.window_messages": 2}
        bot = deployed(tmp_path, request, driver=driver, llm=llm, settings=settings)
        with serving(bot) as api:
            caller = Caller(api)
            caller.post([caller.message(*line.split(": ")) for line in SAID])
            wait_until(lambda: bot.events("insight"))
            caller.say("Ada", "Johnny, is it any good?")
            assert caller.wait_for("responses", 1)[0]["text"] == "Try uv."
        asked = "\n".join(message["content"] for message in llm.bodies[-1]["messages"])
        assert "dislikes Poetry" in asked
        assert '"it" meant "Poetry"' in asked
        bot.assert_replays_exactly()
        assert len(llm.requests) == 5
