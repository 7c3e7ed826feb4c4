"""How often a detail from far back in a long chat reaches the prompt, and what gathering costs as a chat grows.

    python -m benchmarks.recall DATA_FOLDER [--tuning | --cost]

The folder holds `irc/train` and `telegram_ru/months.tar.xz`, which docs/context.md describes.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from benchmarks.recall.chats import MESSAGES, Bot, Case, plant, read_cases, read_chat
from reticent.processors.context.quoting import estimate_tokens, quote
from reticent.schemas.events import Message
from reticent.schemas.settings import Context
from reticent.streams.retrieval.search import terms_of, words_of

TARGET, COST_TARGET = 80, 3
SMALL_CHAT, ROUNDS = 5000, 5
COMMON = 0.01  # a word in more of the chat's messages than this says nothing of a subject


def newest_that_fit(messages: list[Message]) -> set[str]:
    spent = accumulate(estimate_tokens(message.text) for message in reversed(messages))
    return {message.text for message, total in zip(reversed(messages), spent, strict=True) if total <= Context().tokens}


def kind_of(case: Case, counts: dict[str, int]) -> str:
    terms = set(terms_of(case.detail))
    shared = [word for word in words_of(case.question) if terms.intersection(word)]
    if any(max(counts[stem] for stem in word) < COMMON * MESSAGES for word in shared):
        return "shares an uncommon word with its detail"
    return "shares none"


async def recall(data: Path, name: str) -> None:
    rows: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    sizes = []
    for language in ("en", "ru"):
        cases = [case for case in read_cases(name) if case.language == language]
        messages, questions = plant(read_chat(data, language, other_part=name == "tuning"), cases)
        bot, newest, counts = Bot(messages), newest_that_fit(messages), defaultdict(int)
        for term in (term for message in messages for term in set(terms_of(message.text))):
            counts[term] += 1
        for case, question in zip(cases, questions, strict=True):
            user = (await bot.gatherer.gather(bot.prompt_for(question))).prompt.user
            sizes.append(estimate_tokens(user))
            for row in ("all", language, kind_of(case, counts)):
                rows[row].append((quote(case.detail) in user, case.detail in newest))
    print(f"{'Questions':42} {'':>4} {'Gathered':>9} {'Newest lines that fit':>22}")
    for row, found in sorted(rows.items()):
        print(f"{row:42} {len(found):4} {sum(each[0] for each in found):9} {sum(each[1] for each in found):22}")
    print(f"Target: {TARGET} of 100. The median prompt has {statistics.median(sizes):.0f} tokens of the chat.")


async def cost(data: Path) -> None:
    """The two chats take turns, so that both meet the same load."""
    for language in ("en", "ru"):
        cases = [case for case in read_cases("test") if case.language == language]
        messages, questions = plant(read_chat(data, language), cases)
        bots, seconds = [Bot(messages[-SMALL_CHAT:]), Bot(messages)], [0.0, 0.0]
        for question in questions:
            for size, bot in enumerate(bots):
                prompt, times = bot.prompt_for(question), []
                for _ in range(ROUNDS):
                    began = time.process_time()
                    await bot.gatherer.gather(prompt)
                    times.append(time.process_time() - began)
                seconds[size] += statistics.median(times) / len(questions)
        small, large = (f"{each * 1000:.1f} ms" for each in seconds)
        ratio = seconds[1] / seconds[0]
        print(f"{language}: {small} in {SMALL_CHAT:,} messages, {large} in {MESSAGES:,}: {ratio:.2f} times")
    print(f"Target: at most {COST_TARGET} times.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the questions that the search may be tuned on")
    parser.add_argument("--cost", action="store_true", help="time gathering in a small and a large chat")
    arguments = parser.parse_args()
    name = "tuning" if arguments.tuning else "test"
    asyncio.run(cost(arguments.data) if arguments.cost else recall(arguments.data, name))
