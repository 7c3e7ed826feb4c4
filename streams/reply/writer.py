"""What a reply writer must provide, and how the one that `llm.writer` names is loaded."""

import logging
import sys
from base64 import b64encode
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

from reticent.processors.context import conversation, wording
from reticent.processors.reply import tool_wording
from reticent.schemas.errors import BadSettings
from reticent.schemas.outputs import Prompt
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter, OverBudget
from reticent.streams.log import Fenced
from reticent.streams.reply.gathering import Picture
from reticent.streams.reply.tools import reminders
from reticent.streams.reply.tools.toolbox import Toolbox
from reticent.streams.stages.erasures import Outdated

ENTRY_POINTS = "reticent.writers"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplyRequest:
    """One request for the text of a reply."""

    prompt: Prompt
    tools: Toolbox  # `tools.schemas` for a model, and `await tools.call(name, arguments)`
    meter: Meter  # `meter.spent(input_tokens, output_tokens)` charges the budgets
    pictures: tuple[Picture, ...] = ()
    correction: str = ""  # on the second try, what the reply policy wants changed

    @property
    def messages(self) -> list[Any]:
        """All of the above, as the messages of an OpenAI-style chat completion."""
        # Bytes, never a link: a platform's file URL holds the bot's token.
        urls = [f"data:{media_type};base64,{b64encode(data).decode()}" for media_type, data in self.pictures]
        unseen = wording.UNSEEN_IMAGE if self.prompt.images and not urls else ""
        messages = conversation(self.prompt, [self._about_tools, unseen, self.correction], urls)
        if results := self.tools.results:
            told = "\n".join([tool_wording.RESULTS, *results])
            messages += [{"role": "assistant", "content": tool_wording.CALLING}, {"role": "user", "content": told}]
        return messages

    @property
    def _about_tools(self) -> str:
        can_remind = self.tools.offers(reminders.SET)
        has_command = self.prompt.abilities.free_reminders is not None and not self.tools.reminders.events
        about_reminders = tool_wording.CAN_REMIND if can_remind else tool_wording.REMIND_COMMAND if has_command else ""
        return f"{tool_wording.USE_TOOLS if self.tools.schemas else ''} {about_reminders}".strip()


class Writer(Protocol):
    """Writes the replies of all chats, several at once. It may also have `async def close(self)`."""

    async def write(self, request: ReplyRequest) -> str:
        """The reply in Markdown, or `NO_REPLY`. The reply policy checks it, and an exception counts as a failure."""


class OutsideWriter:
    """Somebody else's writer, held to the pause switch and the budgets. Its errors cost one reply."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    async def write(self, request: ReplyRequest) -> str:
        await request.meter.before_call()
        try:
            text = await self._writer.write(request)
        except (OverBudget, Outdated, Fenced):  # ours, from the meter or the ledger
            raise
        except Exception:
            logger.exception("The reply writer failed")
            raise LlmFailed("writer_error") from None
        if not isinstance(text, str):
            logger.error("The reply writer returned %s in place of text", type(text).__name__)
            raise LlmFailed("writer_error")
        return text

    async def close(self) -> None:
        if close := getattr(self._writer, "close", None):
            await close()


def load_writer(name: str) -> OutsideWriter:
    """`name` is an entry point, or `module:Class` with the module installed or in the current folder."""
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names and ":" not in name:
        choices = "".join(f", or {known}" for known in sorted(installed.names))
        raise BadSettings(f"llm.writer: no installed package offers {name!r}; write module:Class{choices}")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        writer = (installed[name].load() if name in installed.names else resolve_name(name))()
    except Exception as error:
        raise BadSettings(f"llm.writer: cannot load {name}: {type(error).__name__}: {error}") from None
    if not callable(getattr(writer, "write", None)):
        raise BadSettings(f"llm.writer: {name} has no method `async def write(self, request)`")
    return OutsideWriter(writer)
