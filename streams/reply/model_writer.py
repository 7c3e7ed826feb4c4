"""Reticent's own writer, which asks the OpenAI-compatible server of the settings."""

from contextlib import suppress
from dataclasses import replace

from reticent.streams.llm.client import LlmClient
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.reply.vetting import CutText
from reticent.streams.reply.writer import ReplyRequest


class ModelWriter:
    def __init__(self, client: LlmClient) -> None:
        self._client = client

    async def write(self, request: ReplyRequest) -> str:
        """When the vision model fails, the text model answers and is told that it cannot see the picture."""
        if request.pictures and (vision_model := self._client.settings.vision_model):
            with suppress(LlmFailed):
                return await self._ask(request, vision_model)
        return await self._ask(replace(request, pictures=()))

    async def _ask(self, request: ReplyRequest, model: str = "") -> str:
        completion = await self._client.chat(request.messages, request.meter, model=model)
        return CutText(completion.text) if completion.is_cut else completion.text
