"""Scores the main agent alone, checked, with reflection, and with the merge, on the model of a settings file.

    python -m benchmarks.aspects --config reticent.toml [--development | --diaasq en/valid.json] [--sample N]

One run gives every row, since each variant is a beginning of the next. Every answer is kept, so it resumes.
"""

import argparse
import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.aspects import datasets
from benchmarks.aspects.recording import RecordedClient, Recording
from benchmarks.aspects.report import VARIANTS, Reading, report
from benchmarks.aspects.scoring import WITH_MENTIONS, WITHOUT_MENTIONS
from reticent.processors.aspects.answers import Quadruple
from reticent.schemas.deployment import Aspects, Deployment
from reticent.schemas.settings import Insights
from reticent.streams.llm.aspects import MALFORMED, AspectReader, Draft
from reticent.streams.llm.client import LlmFailed, Meter
from reticent.streams.settings.file import load_settings
from reticent.streams.tasks import together

ALPHA = 0.5  # the full method's


async def read_variants(client: RecordedClient, settings: Aspects, case: datasets.Case) -> Reading:
    """A variant that had nothing more to do gives the result of the one before."""
    checking, meter = Meter(), Meter()
    reader = AspectReader(client, replace(settings, alpha=0))
    try:
        [checked] = (await reader.read(case.dialogue, checking)).drafts
    except LlmFailed as failure:
        if failure.reason != MALFORMED:
            raise
        return Reading(case, MALFORMED, [_costing(checking, (), 0)] * len(VARIANTS))
    kept = checked.quadruples if checked.reward >= Insights().min_reward else ()

    # The first four answers now come from the recording.
    reader.alpha = settings.alpha or ALPHA
    path, drafts = await reader.read(case.dialogue, meter)
    final = _costing(meter, drafts[-1].quadruples, drafts[-1].reward)
    reflected = drafts[1] if len(drafts) > 1 else final
    return Reading(case, path, [drafts[0], _costing(checking, kept, checked.reward), reflected, final])


def _costing(meter: Meter, quadruples: tuple[Quadruple, ...], reward: float) -> Draft:
    return Draft(quadruples, reward, meter.calls, meter.input_tokens, meter.output_tokens)


async def read_all(
    deployment: Deployment, cases: Sequence[datasets.Case], recording: Recording, jobs: int
) -> list[Reading]:
    readings: dict[int, Reading] = {}
    # Dialogues of one language share their examples, which the server then reads once.
    waiting = iter(sorted(enumerate(cases, 1), key=lambda numbered: numbered[1].dialogue.language().code))

    async def work() -> None:
        # One call at a time for each dialogue, so that the server finds that dialogue in its prompt cache.
        client = RecordedClient(replace(deployment.llm, concurrency=1), recording)
        try:
            for number, case in waiting:
                readings[number] = reading = await read_variants(client, deployment.aspects, case)
                print(
                    f"{number}/{len(cases)} {reading.path} {reading.drafts[0].reward:.2f} {reading.found(-1)}",
                    file=sys.stderr,
                )
        finally:
            await client.close()

    await together(work() for _ in range(jobs))
    return [readings[number] for number in sorted(readings)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config", type=Path, required=True, help="a settings file with llm.base_url and llm.model")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--development", action="store_true", help="the chats on which prompts may be tuned")
    data.add_argument("--diaasq", type=Path, help="a file of DiaASQ, in place of the bundled chats")
    parser.add_argument("--sample", type=int, help="read only the first so many dialogues")
    parser.add_argument("--jobs", type=int, default=4, help="dialogues read at once")
    parser.add_argument("--answers", type=Path, default=Path(".cache/aspects.jsonl"), help="where answers are kept")
    options = parser.parse_args()
    deployment = load_settings(options.config).deployment
    if not deployment.llm.base_url:
        parser.error(f"{options.config} does not set llm.base_url")
    if options.jobs < 1 or (options.sample is not None and options.sample < 1):
        parser.error("--jobs and --sample are 1 or more")
    chats = "development" if options.development else "test"
    cases = (datasets.diaasq(options.diaasq) if options.diaasq else datasets.chats(chats))[: options.sample]
    try:
        readings = asyncio.run(read_all(deployment, cases, Recording(options.answers), options.jobs))
    except LlmFailed as failure:
        sys.exit(f"The model failed ({failure.reason}). The same command goes on from here.")
    print(report(readings, WITHOUT_MENTIONS if options.diaasq else WITH_MENTIONS))


if __name__ == "__main__":
    main()
