import asyncio
import base64
import json
import random
from contextlib import AsyncExitStack
from io import BytesIO

import pytest
from PIL import Image

from reticent.processors.context.wording import MEMORY, NO_REPLY, UNSEEN_IMAGE
from reticent.processors.reply import CORRECTIONS
from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.events import FactLearned
from reticent.streams.reply.gathering import open_gatherer
from reticent.streams.reply.replier import open_replier
from reticent.streams.stages.llm import LlmStage
from reticent.streams.stages.pause import PauseSwitch
from tests.support.fake_llm import PIXEL, FakeLlm, Step
from tests.support.prompts import PromptTopic, prompt, running
from tests.support.waiting import hurry, until


class Platform:
    """The two calls that this stage makes of a connector."""

    def __init__(self):
        self.calls = []

    async def typing(self, request):
        self.calls.append(("typing", request.id))

    async def fetch_image(self, ref):
        self.calls.append(("fetch", ref))
        return None if ref == "gone" else ("image/png", ref.encode())


class Worker(PromptTopic):
    def __init__(self, folder, llm, resources):
        super().__init__(folder)
        self.llm, self.pause, self.platform, self._resources = llm, PauseSwitch(), Platform(), resources

    async def start(self, *script, dry_run=False, has_llm=True, **settings):
        self.llm.script += script
        llm = Llm(base_url=self.llm.base_url if has_llm else "", model="text", **settings)
        replier = await self._resources.enter_async_context(open_replier(Deployment(llm=llm)))
        connectors = {"": self.platform}
        gathering = open_gatherer(Deployment(llm=llm), None, None if dry_run else connectors)
        gatherer = await self._resources.enter_async_context(gathering)
        stage = LlmStage(self.partition(), replier, self.pause, connectors, dry_run=dry_run, gatherer=gatherer)
        self.stage = await self._resources.enter_async_context(running(stage))

    async def give(self, *prompts):
        await self.stage.take(await self.post(*prompts))

    async def serve(self, *prompts):
        await self.give(*prompts)
        await until(lambda: not self.unread)

    @property
    def endings(self):
        return [(outcome.status, outcome.reason, outcome.calls) for outcome in self.events]


@pytest.fixture
async def worker(tmp_path):
    async with AsyncExitStack() as resources:
        worker = Worker(tmp_path, resources.enter_context(FakeLlm()), resources)
        resources.push_async_callback(worker.log.close)
        yield worker
    worker.pause.set(False)


async def test_a_prompt_becomes_a_response_to_the_same_place_with_its_cost(worker):
    await worker.start("thoughts</think>Reload it.")
    await worker.serve(asked := prompt("7", reply_to="5", thread="t"))
    [response] = worker.responses
    assert (response.id, response.message, response.reply_to, response.thread) == (asked.id, "7", "5", "t")
    assert (response.text, response.deadline) == ("Reload it.", asked.deadline)
    assert (response.calls, response.input_tokens, response.output_tokens) == (1, 100, 10)
    assert [message["content"] for message in worker.llm.bodies[0]["messages"]] == [asked.system, asked.user]
    assert (worker.platform.calls, worker.events) == ([("typing", asked.id)], [])


async def test_a_declined_prompt_shows_nothing_and_logs_no_warning(worker, caplog):
    await worker.start(f"**{NO_REPLY}.**")
    await worker.serve(prompt(may_decline=True))
    assert worker.endings == [("declined", "no_reply", 1)]
    assert (worker.responses, worker.platform.calls) == ([], [])
    assert [record for record in caplog.records if record.name.startswith("reticent")] == []


async def test_a_faulty_reply_gets_one_more_try_and_then_silence_with_a_reason(worker):
    await worker.start("I feel so sad.", "Reload it.", "I feel so sad.", "You hurt my feelings.")
    await worker.serve(prompt("1"), prompt("2"))
    assert [(response.text, response.calls) for response in worker.responses] == [("Reload it.", 2)]
    assert worker.llm.bodies[1]["messages"][0]["content"].endswith(CORRECTIONS["feelings"])
    [outcome] = worker.events
    assert (outcome.message, outcome.stage, outcome.reason, outcome.input_tokens) == ("2", "llm", "feelings", 200)


async def test_a_hung_call_delays_no_other_chat_and_ends_as_a_failure_at_the_deadline(worker):
    await worker.start(Step(hang=True), timeout_seconds=600)
    await worker.give(prompt(chat="hung", seconds=300))
    await until(lambda: worker.llm.requests)
    await worker.give(prompt(chat="other"))
    await until(lambda: worker.responses)
    assert not worker.events
    await hurry(lambda: worker.events)
    [response], [outcome] = worker.responses, worker.events
    assert (response.chat, outcome.chat, worker.endings) == ("other", "hung", [("failed", "timeout", 1)])


async def test_nothing_is_called_past_the_deadline(worker):
    await worker.start()
    await worker.serve(prompt(seconds=-1))
    assert (worker.endings, worker.llm.requests, worker.platform.calls) == ([("expired", "deadline", 0)], [], [])


async def test_a_pause_holds_every_call_and_what_outlives_it_is_answered(worker):
    worker.pause.set(True)
    await worker.start()
    await worker.give(prompt("1", seconds=0.2), prompt("2"))
    await until(lambda: worker.events)
    assert (worker.endings, worker.llm.requests, worker.platform.calls) == ([("expired", "deadline", 0)], [], [])
    worker.pause.set(False)
    await until(lambda: worker.responses)


async def test_a_pause_holds_a_retry_too(worker):
    def fail_and_pause(_):
        loop.call_soon_threadsafe(worker.pause.set, True)
        return Step(status=500)

    loop = asyncio.get_running_loop()
    await worker.start(fail_and_pause)
    await worker.give(prompt(seconds=300))
    await until(lambda: worker.pause.paused)
    await hurry(lambda: worker.events)
    assert (worker.endings, len(worker.llm.requests)) == ([("expired", "deadline", 1)], 1)


async def test_the_budget_counts_retries_and_survives_a_restart(worker, one_hour):
    await worker.start(Step(status=500), calls_per_hour=2)
    await worker.serve(prompt("1"))
    await worker.stage.drain()
    await worker.start(calls_per_hour=2)
    await worker.serve(prompt("2"))
    assert (len(worker.responses), worker.endings, len(worker.llm.requests)) == (1, [("failed", "budget", 0)], 2)


async def test_with_no_llm_a_prompt_fails_with_that_reason(worker):
    await worker.start(has_llm=False)
    await worker.serve(prompt())
    assert worker.endings == [("failed", "no_llm", 0)]


async def test_a_fact_is_stripped_and_logged_for_the_asker_at_no_extra_call(worker):
    await worker.start(f"Try blackout curtains.\n{MEMORY} works night shifts")
    await worker.serve(asked := prompt(own_words="I work night shifts, how do I sleep?"))
    [fact] = worker.events
    assert isinstance(fact, FactLearned)
    assert (fact.user, fact.text, fact.message, fact.as_of) == ("ada", "works night shifts", "1", asked.ts)
    assert [(response.text, response.calls) for response in worker.responses] == [("Try blackout curtains.", 1)]


async def test_images_go_to_the_vision_model_as_bytes(worker):
    await worker.start(vision_model="eyes")
    await worker.serve(prompt(images=("cat", "gone")))
    [body] = worker.llm.bodies
    urls = [part["image_url"]["url"] for part in body["messages"][1]["content"] if part["type"] == "image_url"]
    assert (body["model"], urls) == ("eyes", [f"data:image/png;base64,{base64.b64encode(b'cat').decode()}"])


@pytest.mark.parametrize(
    ("ref", "vision_model", "script"), [("cat", "", ()), ("gone", "eyes", ()), ("cat", "eyes", (Step(status=400),))]
)
async def test_a_model_that_cannot_see_the_image_is_told_so(worker, ref, vision_model, script):
    await worker.start(*script, vision_model=vision_model)
    await worker.serve(prompt(images=(ref,)))
    last = worker.llm.bodies[-1]
    assert (last["model"], UNSEEN_IMAGE in json.dumps(last), len(worker.responses)) == ("text", True, 1)


async def test_a_drawn_picture_is_shrunk_to_fit_one_record(worker):
    Image.frombytes("RGB", (1024, 1024), random.Random(0).randbytes(3 * 1024**2)).save(noise := BytesIO(), "PNG")
    await worker.start(Step(image=noise.getvalue()), Step(image=PIXEL), image_model="brush")
    await worker.serve(prompt("1", kind="image", user="draw a cat"), prompt("2", kind="image"))
    large, small = worker.responses
    assert (worker.llm.bodies[0]["model"], worker.llm.bodies[0]["prompt"]) == ("brush", "draw a cat")
    assert (Image.open(BytesIO(large.image)).width >= 512, small.image) == (True, PIXEL)
    assert max(len(stored.value) for stored in worker.log.read("responses")) < 512 * 1024


@pytest.mark.parametrize(("image_model", "ending"), [("", ("no_image_model", 0)), ("brush", ("bad_image", 1))])
async def test_a_picture_that_cannot_be_had_is_a_failure(worker, image_model, ending):
    await worker.start(Step(image=b"<html>"), image_model=image_model)
    await worker.serve(prompt(kind="image"))
    assert worker.endings == [("failed", *ending)]


async def test_a_dry_run_calls_neither_the_platform_nor_the_image_model(worker):
    await worker.start(dry_run=True, vision_model="eyes", image_model="brush")
    await worker.serve(prompt("1", images=("cat",)), prompt("2", kind="image"))
    assert [body["model"] for body in worker.llm.bodies] == ["text"]
    assert (worker.platform.calls, worker.endings) == ([], [("dry_run", "", 0)])
