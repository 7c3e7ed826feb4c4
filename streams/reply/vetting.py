"""The end of a reply's path, whoever wrote it: the reply policy, and the fact that the writer noted."""

import time
from typing import NamedTuple

from reticent.processors.reply import judge
from reticent.processors.reply.sources import with_source
from reticent.schemas.events import FactLearned, ReminderCancelled, ReminderSet, Transcript
from reticent.schemas.outputs import Basis, Prompt


class CutText(str):
    """An output that a token limit has ended early. It is posted with a mark that says so."""


class Reply(NamedTuple):
    """Either `text` or an `image` to post, or the `fault` that explains why there is none."""

    text: str = ""
    fault: str = ""  # `declined`, a fault of the reply policy, or the reason of a failed call
    events: tuple[FactLearned | Transcript, ...] = ()  # for the log, in the same commit as the response
    reminders: tuple[ReminderSet | ReminderCancelled, ...] = ()  # likewise
    image: bytes | None = None
    gathered: Prompt | None = None  # the prompt as the writer saw it
    basis: Basis | None = None


def vet(prompt: Prompt, output: str) -> Reply:
    """What the reply policy lets through of a writer's output."""
    verdict, now = judge(output, prompt, is_cut=isinstance(output, CutText)), time.time()
    fact = FactLearned(
        source=prompt.source,
        chat=prompt.chat,
        ts=now,
        received_ts=now,
        user=prompt.author,
        text=verdict.fact,
        message=prompt.message,
        as_of=prompt.ts,
    )
    return Reply(verdict.text and with_source(verdict.text, prompt), verdict.fault, (fact,) if verdict.fact else ())
