"""The path of every reply, in `reticent run`, `preview`, `chat` and the APIs alike:

answer ─▶ gather ─▶ writer (model and tools) ─▶ reply policy ─▶ response

A caller of the Python or HTTP API may be the writer itself. It then gets the gathered prompt, and `vet` ends the path.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from reticent.processors.reply import CORRECTIONS
from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.outputs import Basis, Prompt
from reticent.streams.llm.client import LlmClient, open_client
from reticent.streams.llm.drawing import draw_picture
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter, OverBudget
from reticent.streams.reply.basis import basis_of
from reticent.streams.reply.gathering import Gathered, Gatherer
from reticent.streams.reply.model_writer import ModelWriter
from reticent.streams.reply.tools.guard import EffectGuard
from reticent.streams.reply.tools.servers import Servers, open_servers
from reticent.streams.reply.tools.toolbox import Toolbox
from reticent.streams.reply.vetting import Reply, vet
from reticent.streams.reply.writer import ReplyRequest, Writer, load_writer
from reticent.streams.settings.environment import secrets_of


class Replier:
    """One serves a whole process. `client` is the LLM of the settings, which draws pictures whoever writes."""

    def __init__(
        self,
        writer: Writer,
        settings: Llm,
        client: LlmClient | None = None,
        servers: Servers | None = None,
        basis_of: Callable[[ReplyRequest], Basis | None] = lambda _: None,
    ) -> None:
        self._basis_of = basis_of
        self._writer, self.settings, self.client, self.servers = writer, settings, client, servers or Servers()

    async def reply(self, prompt: Prompt, gatherer: Gatherer, meter: Meter, guard: EffectGuard | None = None) -> Reply:
        """With no `guard`, no tool with effects is run."""
        tools = Toolbox(prompt, meter, await self.servers.tools(prompt.abilities), guard)
        gathered = Gathered(prompt)
        try:
            if prompt.kind == "image":
                return Reply(image=await draw_picture(self.client, prompt.user, meter))
            gathered = await gatherer.gather(prompt, meter)
            request = ReplyRequest(gathered.prompt, tools, meter, gathered.pictures)
            reply = (await self._write(request))._replace(basis=self._basis_of(request))
        except LlmFailed as failure:
            reply = Reply(fault=failure.reason)
        except OverBudget:
            reply = Reply(fault="budget")
        # What the tools have done is reported even when the writer has failed.
        if notes := tools.notes(has_reply=bool(reply.text)):
            text = "\n\n".join(filter(None, (reply.text, "\n".join(notes))))
            reply = Reply(text, events=reply.events, reminders=tuple(tools.reminders.events), basis=reply.basis)
        return reply._replace(events=(*gathered.events, *reply.events), gathered=gathered.prompt)

    async def _write(self, request: ReplyRequest) -> Reply:
        """A reply that the policy refuses gets one more try, which sees the tools' results and can call no more."""
        reply = vet(request.prompt, await self._writer.write(request))
        if correction := CORRECTIONS.get(reply.fault):
            request.tools.close()
            return vet(request.prompt, await self._writer.write(replace(request, correction=correction)))
        return reply


@asynccontextmanager
async def open_replier(deployment: Deployment, *, with_basis: bool = False) -> AsyncIterator[Replier | None]:
    """None when neither a writer nor an LLM is set."""
    async with AsyncExitStack() as resources:
        writer: Writer | None = None
        if client := open_client(deployment.llm):
            resources.push_async_callback(client.close)
            writer = ModelWriter(client)
        if deployment.llm.writer:
            writer = outside = load_writer(deployment.llm.writer)
            resources.push_async_callback(outside.close)
        servers = await resources.enter_async_context(open_servers(deployment.mcp if writer else {}))
        keep = partial(basis_of, secrets=secrets_of(deployment)) if with_basis else lambda _: None
        yield Replier(writer, deployment.llm, client, servers, keep) if writer else None
