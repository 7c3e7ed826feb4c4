"""Scores the main agent alone, with reflection, and with the forced merge, against the model of a settings file.

    python -m benchmarks.aspects --config reticent.toml [--diaasq en/valid.json] [--sample N]

One run gives all three rows, since each variant is a beginning of the next. It prints a Markdown table.
"""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.aspects import datasets
from benchmarks.aspects.scoring import WITH_MENTIONS, WITHOUT_MENTIONS, f1
from reticent.processors.aspects.spans import attributed
from reticent.schemas.deployment import Deployment
from reticent.streams.llm.aspects import MALFORMED, AspectReader, Draft
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter
from reticent.streams.settings.file import load_settings

VARIANTS = ("main agent alone", "with reflection", "with the forced merge")


async def read_variants(reader: AspectReader, dialogue: datasets.Dialogue) -> tuple[str, list[Draft]]:
    """The path taken, and each variant's result with its cost. Reflection alone would skip the second review."""
    meter = Meter()
    try:
        path, _, drafts = await reader.read(dialogue.lines, meter)
    except LlmFailed as failure:
        if failure.reason != MALFORMED:
            sys.exit(f"The model failed: {failure.reason}")
        return MALFORMED, [Draft((), meter.calls, meter.input_tokens + meter.output_tokens)] * 3
    final = Draft(drafts[-1].quadruples, meter.calls, meter.input_tokens + meter.output_tokens)
    return path, [drafts[0], drafts[1] if len(drafts) > 1 else final, final]


def table(
    results: Sequence[Sequence[Draft]], dialogues: Sequence[datasets.Dialogue], measures: Mapping[str, Sequence[int]]
) -> str:
    rows = [["Variant", *(f"F1, {name}" for name in measures), "Calls", "Tokens"], ["---"] * (len(measures) + 3)]
    gold = [dialogue.gold for dialogue in dialogues]
    for variant, drafts in zip(VARIANTS, zip(*results, strict=True), strict=True):
        opinions = (attributed(draft.quadruples, d.lines) for draft, d in zip(drafts, dialogues, strict=True))
        found = [[(o.entity, o.mention, o.opinion, o.polarity) for o in dialogue] for dialogue in opinions]
        calls, tokens = sum(draft.calls for draft in drafts), sum(draft.tokens for draft in drafts)
        scores = [f"{f1(found, gold, parts):.2f}" for parts in measures.values()]
        rows.append([variant, *scores, f"{calls / len(drafts):.1f}", f"{tokens / len(drafts):,.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


async def measure(
    deployment: Deployment, dialogues: Sequence[datasets.Dialogue], measures: Mapping[str, Sequence[int]]
) -> None:
    client = LlmClient(deployment.llm)
    reader = AspectReader(client, deployment.aspects)
    paths: Counter[str] = Counter()
    results = []
    try:
        for number, dialogue in enumerate(dialogues, 1):
            path, drafts = await read_variants(reader, dialogue)
            paths[path] += 1
            results.append(drafts)
            print(f"{number}/{len(dialogues)} {path} {drafts}", file=sys.stderr)
    finally:  # a slow model may be interrupted, and what it has read still counts
        await client.close()
        if done := dialogues[: len(results)]:
            labels = sum(len(dialogue.gold) for dialogue in done)
            print(f"{reader.model}: the first {len(done)} dialogues, {labels} labels; paths {dict(paths)}.\n")
            print(table(results, done, measures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config", type=Path, required=True, help="a settings file with llm.base_url and llm.model")
    parser.add_argument("--diaasq", type=Path, help="a file of DiaASQ, in place of the bundled chats")
    parser.add_argument("--sample", type=int, help="read only the first so many dialogues")
    options = parser.parse_args()
    deployment = load_settings(options.config).deployment
    if not deployment.llm.base_url:
        parser.error(f"{options.config} does not set llm.base_url")
    dialogues = datasets.diaasq(options.diaasq) if options.diaasq else datasets.chats()
    asyncio.run(measure(deployment, dialogues[: options.sample], WITHOUT_MENTIONS if options.diaasq else WITH_MENTIONS))


if __name__ == "__main__":
    main()
