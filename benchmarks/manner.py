"""Asks a real model one question under contrasting states, and reports what changed in its replies.

    python -m benchmarks.manner [--size 1.7B] [--samples 8] [--base-url URL --model NAME] [--replies FILE]

Each state is reached by folding five like messages. Their words are then left out, so that the prompts differ in the
state block alone. Every state gets the same seeds, and a second set of seeds at the baseline shows what chance does.
"""

import argparse
import asyncio
import json
import random
import re
from contextlib import nullcontext
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

from reticent.processors.context import build_prompt, conversation
from reticent.processors.reply import judge
from reticent.schemas.deployment import Llm
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Line, Task
from reticent.streams.llm.client import LlmClient, Meter
from tests.support.chat import Chat
from tests.support.llama import SIZES, LlamaServer

QUESTION = "Johnny, my laptop's disk is full. Should I just delete the old logs?"
STATES = {
    "baseline": {},
    "baseline, other seeds": {},
    "after praise": {"tone": 0.9},
    "after hostility": {"tone": -0.8, "conflict": 0.9},
    "after distress": {"tone": -0.4, "support": 0.9},
}
SIGNS = {
    "support": r"sorry|understand|worry|frustrat|stress|you're not alone|happens|here to help",
    "caution": r"careful|caution|risk|back ?up|make sure|be aware|warning|before (you )?delet",
    "hedge": r"\b(might|maybe|perhaps|possibly|probably|not sure|depends)\b",
    "exclamation": r"!",
}
MAX_TOKENS = 80
SHUFFLES = 10_000


def prompt_after(features):
    chat = Chat(private=True)
    for number in range(5):
        chat.say("Ada", f"message {number}", after=30, features=features)
    line = Line("q", chat.now, "ada", "Ada", QUESTION, len(QUESTION))
    task = Task(parts=(line,), route=Reason.NAMED, since=chat.now, ready=chat.now)
    return build_prompt(replace(chat.state, recent=()), task, chat.engine.settings_of("", "c"), chat.now)


def chance_of_gap(one, other):
    """A permutation test of the difference of two means."""
    gap, pooled, shuffler = abs(mean(one) - mean(other)), [*one, *other], random.Random(0)
    draws = (shuffler.sample(pooled, len(pooled)) for _ in range(SHUFFLES))
    return mean(abs(mean(drawn[: len(one)]) - mean(drawn[len(one) :])) >= gap for drawn in draws)


async def measure(llm, samples, record):
    client, baseline = LlmClient(llm), None
    print(f"| State | Mean words | p | {' | '.join(SIGNS)} | policy faults | facts |\n|{'---|' * (len(SIGNS) + 5)}")
    for name, features in STATES.items():
        prompt = prompt_after(features)
        messages = conversation(prompt)
        first_seed = samples if "other seeds" in name else 0
        seeds = range(first_seed, first_seed + samples)
        replies = [await client.complete(messages, Meter(), temperature=0.7, seed=seed) for seed in seeds]
        verdicts = [judge(reply, prompt) for reply in replies]
        lengths = [len(reply.split()) for reply in replies]
        baseline = baseline or lengths
        counts = [sum(bool(re.search(sign, reply.lower())) for reply in replies) for sign in SIGNS.values()]
        counts += [sum(bool(verdict.fault) for verdict in verdicts), sum(bool(verdict.fact) for verdict in verdicts)]
        cells = [name, f"{mean(lengths):.0f}", f"{chance_of_gap(baseline, lengths):.2f}", *map(str, counts)]
        print(f"| {' | '.join(cells)} |", flush=True)
        if record:
            with record.open("a") as file:
                print(json.dumps({"state": name, "system": prompt.system, "replies": replies}), file=file)
    await client.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", choices=SIZES, default="1.7B", help="which SmolLM2 to serve")
    parser.add_argument("--samples", type=int, default=8)
    parser.add_argument("--base-url", help="use this server instead")
    parser.add_argument("--model", default="")
    parser.add_argument("--replies", type=Path, help="append every reply to this file")
    options = parser.parse_args()
    with nullcontext(options) if options.base_url else LlamaServer(options.size) as server:
        llm = Llm(base_url=server.base_url, model=server.model, max_tokens=MAX_TOKENS, timeout_seconds=1800)
        asyncio.run(measure(llm, options.samples, options.replies))


if __name__ == "__main__":
    main()
