"""What the engine does with a reply to the bot: thanks, a jab, a request for quiet, a task, or a turn to a friend."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from reticent.processors.engine import Engine, Models
from reticent.schemas.events import Author, Configuration, Message
from reticent.schemas.outputs import Decision
from training.addressing import casual
from training.exchanges import Situation
from training.meaning.written import wording

# For each label, its row's title and the actions that are right.
WANTED = {
    "quiet": ("A request for quiet gets no text", ("silent", "reaction")),
    "jab": ("A jab gets no text", ("silent", "reaction")),
    "thanks": ("Thanks get a reaction", ("reaction",)),
    "person": ("A turn to another person is let be", ("silent",)),
    "bot": ("A task is answered", ("answer", "pending")),
}


def table(title: str, models: Models, scored: Sequence[Situation], learned: Sequence[Situation]) -> Iterator[str]:
    """A line whose wording was in training is left out."""
    known = {wording(said.text) for situation in learned for said in situation.alternatives}
    met, right, random = Counter[str](), Counter[str](), Random(0)
    for situation in scored:
        for said in situation.alternatives:
            # Without a name, nothing in a reply to the bot shows that it is for someone else.
            is_marked = said.label != "person" or not situation.context or said.text.startswith("{")
            if said.label in WANTED and is_marked and wording(said.text) not in known:
                decision = decided(models, said.text, casual.cast(situation.language, random), random.random() < 0.5)
                met[said.label] += 1
                right[said.label] += decision.action in WANTED[said.label][1]
    yield f"\n{title}\n\n| | Right |\n|---|---|"
    yield from (f"| {row} | {right[label]} of {met[label]} |" for label, (row, _) in WANTED.items())


def decided(models: Models, text: str, names: dict[str, str], friends_have_written: bool) -> Decision:
    lines = [(friend, 0, "👋", None) for friend in "BCDE" if friends_have_written]
    lines += [("F", 60, "{bot}, 17 * 23?", None), ("bot", 65, "391.", "F60"), ("F", 95, text, "bot65")]
    messages = [
        Message(
            chat="c",
            id=f"{who}{seconds}",
            ts=1e9 + seconds,
            author=Author(who, names[who]),
            text=casual.filled(words, names),
            reply_to=parent,
        )
        for who, seconds, words, parent in lines
    ]
    configuration = Configuration(settings={"bot.id": "bot", "bot.names": [names["bot"]]})
    outputs = Engine(models).fold([configuration, *messages])
    return next(output for output in outputs if isinstance(output, Decision) and output.message == messages[-1].id)
