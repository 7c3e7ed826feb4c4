"""Shows the reply to a prompt in the terminal or, when no LLM is set, the prompt itself."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from reticent.lab.terminal import bold, paint, plain, show
from reticent.processors.context import conversation
from reticent.processors.reply import Verdict
from reticent.schemas.deployment import Llm
from reticent.schemas.outputs import Prompt
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter, open_client
from reticent.streams.llm.writer import write_reply

_WIDEST = 100_000


class Voice:
    def __init__(self, client: LlmClient | None) -> None:
        self._client = client

    async def speak(self, prompt: Prompt, speaker: str, meter: Meter) -> Verdict:
        """The verdict is empty when no model was asked. A failed call is a fault like any other."""
        if prompt.kind == "image":
            show([f"{bold(speaker)}: (a picture would be drawn)"])
            return Verdict()
        if self._client is None:
            heading = f"{bold(speaker)}: (no LLM is set in llm.base_url, so here is the prompt that it would get)"
            turns = (f"[{turn['role']}]\n{turn['content']}" for turn in conversation(prompt))
            sent = _indented("\n\n".join(turns), "  │ ")
            show([heading, *(paint(line, "silent") for line in sent)])
            return Verdict()
        try:
            verdict = await write_reply(self._client, prompt, meter)
        except LlmFailed as failure:
            show_speech(speaker, f"(no reply: {failure.reason}; `reticent doctor` checks the LLM's settings)")
            return Verdict(fault=failure.reason)
        show_speech(speaker, verdict.text or f"(no reply: {verdict.fault})")
        return verdict


@asynccontextmanager
async def open_voice(settings: Llm) -> AsyncIterator[Voice]:
    client = open_client(settings)
    try:
        yield Voice(client)
    finally:
        if client:
            await client.close()


def show_speech(speaker: str, text: str) -> None:
    first, _, rest = text.partition("\n")
    show([f"{bold(speaker)}: {plain(first, _WIDEST)}", *_indented(rest, "    ")])


def _indented(text: str, margin: str) -> Iterator[str]:
    return (margin + plain(line, _WIDEST) for line in text.splitlines())
