"""Search on Debian's FAQ: python -m benchmarks.knowledge FAQ IRC

FAQ is /usr/share/doc/debian/FAQ, from the packages debian-faq and debian-faq-ru. IRC is a folder of Ubuntu IRC logs,
whose questions to the room stand for those that the documents do not cover. A few of them are in fact covered, so the
share of unasked answers is an upper bound.
"""

import argparse
import asyncio
import random
import shutil
import tempfile
from pathlib import Path

from reticent.processors.engine import Engine
from reticent.schemas.deployment import Deployment, Knowledge
from reticent.schemas.events import Configuration, Message
from reticent.schemas.outputs import Decision
from reticent.streams.readers import read_events
from reticent.streams.retrieval.knowledge import open_knowledge
from reticent.streams.settings.models import load_models

ROOM_QUESTIONS = 200


def questions(split):
    lines = Path(__file__).with_name("questions.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith(split)]


def room_questions(folder, split):
    """Those that the fold would hold open for the room. The two splits come from different logs."""
    asked = []
    for path in sorted(folder.glob("*.raw.txt"))[split == "test" :: 2][-6:]:
        engine = Engine(load_models())
        messages = {event.id: event for event in read_events(path) if isinstance(event, Message)}
        outputs = engine.fold([Configuration(settings={"unasked.enabled": True}), *messages.values()])
        asked += [
            messages[each.message].text
            for each in outputs
            if isinstance(each, Decision) and each.reason == "open_question"
        ]
    return random.Random(1).sample(asked, ROOM_QUESTIONS)


async def measure(options, folder):
    for language, source in (("en", options.faq), ("ru", options.faq / "ru")):
        (folder / language).mkdir()
        for page in source.glob(f"*.{language}.html"):
            shutil.copy(page, folder / language)
    chats = {language: str(folder / language) for language in ("en", "ru")}
    settings = Knowledge(chats=chats, embedding_url=options.embedding_url, embedding_model=options.embedding_model)
    asked, room = questions(options.split), room_questions(options.irc, options.split)
    async with open_knowledge(Deployment(knowledge=settings), follow=False) as knowledge:
        await knowledge.embed()
        for by_meaning in (False, True) if options.embedding_model else (False,):
            hits = {"en": [], "ru": []}
            for language, section, question in asked:
                matches = await knowledge.search(language, question, by_meaning=by_meaning)
                hits[language].append(any(match.passage.heading.startswith(f"{section}. ") for match in matches))
            counts = ", ".join(f"{language} {sum(found)} of {len(found)}" for language, found in hits.items())
            print(f"The right section is in the top three, {'with embeddings' if by_meaning else 'no model'}: {counts}")

        async def answered(pairs):
            found = [await knowledge.search(language, question, by_meaning=False) for language, question in pairs]
            return f"{sum(any(match.covers for match in matches) for matches in found)} of {len(found)}"

        print("Answered unasked, of real questions to the room:", await answered(("en", each) for each in room))
        print("Answered unasked, of the covered questions:", await answered((each[0], each[2]) for each in asked))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faq", type=Path)
    parser.add_argument("irc", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--embedding-url", default="")
    parser.add_argument("--embedding-model", default="")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(parser.parse_args(), Path(scratch)))
