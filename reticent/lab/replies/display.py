"""Shows the reply to a prompt in the terminal or, when no LLM is set, the prompt itself."""

from collections.abc import Iterator

from reticent.lab.terminal import bold, paint, plain, show
from reticent.processors.reply import CORRECTIONS
from reticent.schemas.outputs import Prompt
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.replier import Replier
from reticent.streams.reply.tools.toolbox import Toolbox
from reticent.streams.reply.vetting import Reply
from reticent.streams.reply.writer import ReplyRequest

_WIDEST = 100_000


async def show_reply(replier: Replier | None, gatherer: Gatherer, prompt: Prompt, speaker: str, meter: Meter) -> Reply:
    """The reply is empty when no writer was asked."""
    if prompt.kind == "image":
        show([f"{bold(speaker)}: (a picture would be drawn)"])
        return Reply()
    if replier is None:
        heading = f"{bold(speaker)}: (no LLM is set in llm.base_url, so here is the prompt that it would get)"
        messages = ReplyRequest((await gatherer.gather(prompt)).prompt, Toolbox(prompt, meter), meter).messages
        sent = _indented("\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in messages), "  │ ")
        show([heading, *(paint(line, "silent") for line in sent)])
        return Reply()
    reply = await replier.reply(prompt, gatherer, meter)
    advice = "" if reply.fault in ("declined", *CORRECTIONS) else "; `reticent doctor` checks the LLM's settings"
    show_speech(speaker, reply.text or f"(no reply: {reply.fault}{advice})")
    return reply


def show_speech(speaker: str, text: str) -> None:
    first, _, rest = text.partition("\n")
    show([f"{bold(speaker)}: {plain(first, _WIDEST)}", *_indented(rest, "    ")])


def _indented(text: str, margin: str) -> Iterator[str]:
    return (margin + plain(line, _WIDEST) for line in text.splitlines())
