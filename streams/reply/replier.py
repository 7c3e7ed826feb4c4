"""The path of every reply, in `reticent run`, `preview`, `chat` and the APIs alike:

answer ─▶ gather ─▶ writer (model and tools) ─▶ reply policy ─▶ response

A caller of the Python or HTTP API may be the writer itself. It then gets the gathered prompt, and `vet` ends the path.
"""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from reticent.processors.reply import CORRECTIONS
from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.outputs import Prompt
from reticent.streams.llm.client import LlmClient, open_client
from reticent.streams.llm.drawing import draw_picture
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.model_writer import ModelWriter
from reticent.streams.reply.vetting import Reply, vet
from reticent.streams.reply.writer import ReplyRequest, Writer, load_writer


class Replier:
    """One serves a whole process. `client` is the LLM of the settings, which draws pictures whoever writes."""

    def __init__(self, writer: Writer, settings: Llm, client: LlmClient | None = None) -> None:
        self._writer, self.settings, self.client = writer, settings, client
        self.takes_pictures = bool(settings.vision_model or settings.writer)

    async def reply(self, prompt: Prompt, gatherer: Gatherer, meter: Meter) -> Reply:
        """A reply that the policy refuses gets one more try."""
        try:
            if prompt.kind == "image":
                return Reply(image=await draw_picture(self.client, prompt.user, meter))
            gathered = await gatherer.gather(prompt)
            request = ReplyRequest(gathered.prompt, meter, gathered.pictures)
            reply = vet(request.prompt, await self._writer.write(request))
            if correction := CORRECTIONS.get(reply.fault):
                reply = vet(request.prompt, await self._writer.write(replace(request, correction=correction)))
        except LlmFailed as failure:
            return Reply(fault=failure.reason)
        return reply


@asynccontextmanager
async def open_replier(deployment: Deployment) -> AsyncIterator[Replier | None]:
    """None when neither a writer nor an LLM is set."""
    async with AsyncExitStack() as resources:
        writer: Writer | None = None
        if client := open_client(deployment.llm):
            resources.push_async_callback(client.close)
            writer = ModelWriter(client)
        if deployment.llm.writer:
            writer = outside = load_writer(deployment.llm.writer)
            resources.push_async_callback(outside.close)
        yield Replier(writer, deployment.llm, client) if writer else None
