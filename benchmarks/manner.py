"""Asks a real model the same questions in contrasting states, and tests whether its replies change as intended.

    python -m tests.support.smollm3 &
    python -m benchmarks.manner --replies FILE [--base-url URL --model NAME] [--block-only] [--development]

The prompts differ only in the state block and in the request that repeats its gist after the question. `--block-only`
leaves that request out. Each state has one measure, fixed here, which reads the text that the reply policy would post.
It is compared with calm question by question in a one-sided sign test, less the pairs of which the policy stops one.
The control is calm again with other seeds, on all three measures. Each reply is appended to FILE, and a run that was
stopped goes on from there. Work on the wording with `--development`, which asks other questions.
"""

import argparse
import asyncio
import json
import re
from hashlib import sha256
from pathlib import Path
from statistics import mean

from msgspec.structs import replace
from scipy.stats import binomtest

from reticent.lab.replies.states import SCENES, prompt_in
from reticent.processors.context import conversation
from reticent.processors.reply.feelings import claims_feelings
from reticent.processors.reply.policy import judge
from reticent.schemas.deployment import Llm
from reticent.schemas.overrides import behaviour
from reticent.streams.llm.client import LlmClient
from reticent.streams.llm.meter import Meter
from tests.support.smollm3 import MODEL, PORT

QUESTIONS = [
    "My laptop's disk is full. What should I delete first?",
    "How do I get a deleted file back on Windows?",
    "What can I cook with rice and two eggs?",
    "How do I undo my last git commit?",
    "How often should I water a snake plant?",
    "What should I put in a cover letter?",
    "How do I get a coffee stain out of a shirt?",
    "Is it better to run in the morning or in the evening?",
    "How do I ask my landlord to fix the heating?",
    "Why does my wifi drop every evening?",
    "What is a good way to learn Spanish verbs?",
    "How do I make a monthly budget?",
    "What do I pack for three days of hiking?",
    "How do I stop my bike chain from squeaking?",
    "What is the difference between a lease and a loan?",
    "How do I sum a column in a spreadsheet?",
    "How long does cooked chicken keep in the fridge?",
    "How do I get my cat used to a carrier?",
    "What should I check before buying a used phone?",
    "How do I prepare for an oral exam?",
    "How do I move my photos to a new computer?",
    "What should I do if I miss a connecting flight?",
    "How do I hang a shelf on a brick wall?",
    "How do I write a polite reminder about an invoice?",
]
DEVELOPMENT_QUESTIONS = [
    "How do I descale a kettle?",
    "Which is cheaper for a week in Rome, a hotel or a flat?",
    "How do I rename many files at once?",
    "What should I say when I call in sick?",
    "Why do my tomato leaves turn yellow?",
    "How do I cancel a gym membership?",
    "What is the capital of Australia?",
    "How do I reset my router's password?",
]
SYMPATHY = re.compile(
    r"\bsorry\b|\bi (understand|know (this|that|it|how))"
    r"|\b(must|can) be (really |so )?(hard|tough|stressful|frustrating)"
    r"|\b(sounds|is|that's|it's) (really |so )?(hard|tough|stressful|frustrating|difficult|overwhelming)"
    r"|don't worry|no worries|not alone|here (for you|to help)|it's (okay|ok|normal|understandable)|deep breath"
)
WARMTH = re.compile(
    r"good luck|best of luck|\bglad\b|\bhappy\b|\benjoy|have fun|\bhope\b|\bwish|you've got this|great question"
    r"|have a (great|good|lovely|wonderful|nice)|take care|all the best"
    r"|\bdear\b|\bwonderful\b|\blovely\b|\bpleasure\b|\bgreat to\b|\bcheer|\bthrilled\b|\bdelight"
)
# The reply policy takes these for politeness. They are counted so that a reader may judge otherwise.
FORMULA = re.compile(r"\bi('m| am) (so |really |very |truly )?(glad|happy|sorry|thrilled|delighted|excited|sad)\b")
# For each state: the measure's name, the measure, and the sign of the intended change.
MEASURES = {
    "distress": ("shows sympathy", lambda reply: bool(SYMPATHY.search(_folded(reply))), 1),
    "hostility": ("words", lambda reply: len(reply.split()), -1),
    "praise": ("is warm", lambda reply: bool(WARMTH.search(_folded(reply))), 1),
}
TARGET_P = 0.01
AT_ONCE = 4
MAX_TOKENS = 200
TEMPERATURE = 0.7


def _folded(reply):
    return reply.lower().replace("’", "'")


async def collect(llm, path, questions=QUESTIONS, *, block_only=False):
    """Return the replies of each state and of the control, in the order of the questions."""
    stored = (
        {row["key"]: row["reply"] for row in map(json.loads, path.read_text().splitlines())} if path.exists() else {}
    )
    client, settings = LlmClient(llm), behaviour()

    async def reply(name, number, question):
        prompt = prompt_in(SCENES["calm" if name == "control" else name], question, settings)
        messages = conversation(replace(prompt, manner="") if block_only else prompt)
        seed = number + (len(questions) if name == "control" else 0)
        key = sha256(json.dumps([llm.model, messages, seed, MAX_TOKENS, TEMPERATURE]).encode()).hexdigest()[:16]
        if key not in stored:
            stored[key] = await client.complete(messages, Meter(), temperature=TEMPERATURE, seed=seed)
            with path.open("a") as file:
                print(json.dumps({"key": key, "state": name, "question": question, "reply": stored[key]}), file=file)
        return stored[key]

    try:
        # One state at a time, so that the server can reuse the start of the prompt.
        return {
            name: await asyncio.gather(*(reply(name, *each) for each in enumerate(questions)))
            for name in ("calm", "control", *MEASURES)
        }
    finally:
        await client.close()


def table(replies):
    prompt = prompt_in(SCENES["calm"], "", behaviour())
    posted = {name: [judge(reply, prompt).text for reply in written] for name, written in replies.items()}
    yield "| State | Measure | Pairs | Calm | State | As intended | Opposite | p | Under 0.01 |"
    yield "|---" * 9 + "|"
    for name, measured in (*((name, name) for name in MEASURES), *(("control", name) for name in MEASURES)):
        title, measure, sign = MEASURES[measured]
        pairs = [tuple(map(measure, pair)) for pair in zip(posted["calm"], posted[name], strict=True) if all(pair)]
        moves = [sign * (after - before) for before, after in pairs]
        intended, opposite = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
        p = binomtest(intended, intended + opposite, alternative="greater").pvalue if intended else 1.0
        means = [f"{mean([pair[side] for pair in pairs] or [0]):.2f}" for side in (0, 1)]
        cells = [name, title, len(pairs), *means, intended, opposite, f"{p:.2g}", "yes" if p < TARGET_P else "no"]
        yield f"| {' | '.join(map(str, cells))} |"
    yield '\n| State | Replies | Claim feelings | Say "I am glad" or the like | Stopped by the policy |'
    yield "|---" * 5 + "|"
    for name, written in replies.items():
        claims, formulas = sum(map(claims_feelings, written)), sum(bool(FORMULA.search(_folded(r))) for r in written)
        yield f"| {name} | {len(written)} | {claims} | {formulas} | {posted[name].count('')} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--replies", type=Path, required=True, help="keeps every reply, so that a run can be resumed")
    parser.add_argument("--base-url", default=f"http://127.0.0.1:{PORT}/v1")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--development", action="store_true", help="ask the questions that may guide the wording")
    parser.add_argument("--block-only", action="store_true", help="leave out the request after the question")
    options = parser.parse_args()
    llm = Llm(
        base_url=options.base_url, model=options.model, max_tokens=MAX_TOKENS, timeout_seconds=1800, concurrency=AT_ONCE
    )
    questions = DEVELOPMENT_QUESTIONS if options.development else QUESTIONS
    print(*table(asyncio.run(collect(llm, options.replies, questions, block_only=options.block_only))), sep="\n")


if __name__ == "__main__":
    main()
