"""Picks a few of a log's messages, and writes the replies that the bot would give them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from reticent.lab.inputs.log import Setup
from reticent.lab.replies.display import show_reply
from reticent.lab.terminal import bold, counted, moment_of, plain, show, tell
from reticent.processors.chat.clock import DAY
from reticent.processors.context import build_prompt, split_target
from reticent.processors.context.wording import TARGET
from reticent.processors.engine import Engine
from reticent.schemas.deployment import Deployment
from reticent.schemas.events import Configuration, Event, Message
from reticent.schemas.outputs import Prompt
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task
from reticent.streams.drivers.replay import Folded, Replay
from reticent.streams.llm.meter import Meter
from reticent.streams.readers.source import Source
from reticent.streams.reply.gathering import open_gatherer
from reticent.streams.reply.replier import open_replier
from reticent.streams.retrieval.archive import Archive


def sample(replay: Replay, log: Iterable[Folded], size: int) -> list[Prompt]:
    """Of the bot's answers or, in a log from before it joined, of the questions that people ask each other."""
    answers: list[Prompt] = []
    questions: list[Prompt] = []
    for folded in log:
        answers = _some([*answers, *folded.prompts], size)
        if not answers:
            questions = _some([*questions, *_questions(replay.engine, folded)], size)
    if questions and not answers:
        tell("the bot answers nothing in this log, so these are questions that were not put to it")
    return sorted(answers or questions, key=lambda prompt: prompt.ts)


def archive_for(prompts: list[Prompt], log: Source, setup: Setup) -> Archive:
    """From a second pass over the log. Of its messages, only those that these prompts can reach are indexed."""
    reaches = [(each.key, each.ts - each.scope.max_age_seconds - DAY, each.ts) for each in prompts if each.scope]
    keys = {prompt.key for prompt in prompts}

    def is_needed(event: Event) -> bool:
        if isinstance(event, Configuration) or event.key not in keys:
            return isinstance(event, Configuration)
        if not isinstance(event, Message) or "/" in event.text:  # a later /forget counts too
            return True
        return any(key == event.key and start <= event.ts <= end + DAY for key, start, end in reaches)

    archive = Archive(setup.models.addressing, overlay=setup.overlay)
    for batch in log.batches(quietly=True):
        archive.add((0, event) for event in batch.events if is_needed(event))
    return archive


async def write_replies(prompts: list[Prompt], archive: Archive | None, deployment: Deployment) -> bool:
    """Returns whether the model gave every reply, or declined it."""
    meter, faults = Meter(), set()
    async with open_replier(deployment) as replier, open_gatherer(deployment, archive) as gatherer:
        for prompt in prompts:
            lead, target = split_target(prompt)
            asker = lead.rpartition(f"\n{TARGET}")[2].removeprefix(TARGET)
            heading = plain(f"{prompt.chat} · #{prompt.reply_to} · {moment_of(prompt.ts)} UTC")
            show([bold(heading), plain(f"{asker} {target}".strip())])
            faults.add((await show_reply(replier, gatherer, prompt, "Reply", meter)).fault)
            print(flush=True)
    tokens = counted(meter.input_tokens + meter.output_tokens, "token")
    show([f"Nothing was sent. {counted(meter.calls, 'LLM call')}, {tokens}."])
    return faults <= {"", "declined"}


def _some(prompts: list[Prompt], size: int) -> list[Prompt]:
    """Ids are hashes, so the lowest are an even sample, and the same one under every persona."""
    return sorted({prompt.id: prompt for prompt in prompts}.values(), key=lambda prompt: prompt.id)[:size]


def _questions(engine: Engine, folded: Folded) -> Iterator[Prompt]:
    for key in {decision.key for decision in folded.decisions}:
        state = engine.chats[key]
        settings = engine.settings_of(state.source, state.chat)
        for position, line in enumerate(state.history.recent):
            if line.question and not line.own:
                task = Task(parts=(line,), route=Reason.MENTION, since=line.ts, ready=line.ts)
                before = replace(state.history, recent=state.history.recent[:position])
                yield build_prompt(replace(state, history=before), task, settings, line.ts)
