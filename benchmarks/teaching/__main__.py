"""python -m benchmarks.teaching DATA: correct 50 wrong decisions of a real log, retrain, and see what holds.

DATA is the folder that training/README.md describes. Each retraining is the real command, in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.teaching import logs
from benchmarks.teaching.logs import Labelled, MessageKey
from benchmarks.teaching.untouched import Untouched
from reticent.lab.replay.messages import EVERYTHING, Joiner, Moment
from reticent.processors.chat.configuration import NO_OVERLAY
from reticent.processors.engine import Models
from reticent.schemas.codec import encode_lines
from reticent.schemas.events import Correction, Event, Message, Want
from reticent.schemas.reasons import Reason
from reticent.streams.drivers.replay import Replay
from reticent.streams.readers.source import Events
from reticent.streams.settings.models import load_models

CORRECTIONS = 50
REWORDED = Path(__file__).with_name("reworded.tsv")
_MISSED = (Reason.NOT_ADDRESSED, Reason.UNSURE, Reason.ABOUT_BOT)


def decided(events: list[Event], models: Models) -> dict[MessageKey, Moment]:
    joiner, folds = Joiner(EVERYTHING, {}), Replay(models, NO_OVERLAY).run(Events(events).batches())
    return {moment.key[1:]: moment for folded in folds for moment in joiner.join(folded)}


def first_wrong(log: Labelled, moments: dict[MessageKey, Moment]) -> dict[MessageKey, Want]:
    """Where the bot spoke though the message was for someone else, or did not see that it was meant."""
    wrong: dict[MessageKey, Want] = {}
    for key, is_for_bot in log.for_bot.items():
        decision = moments[key].decision
        if is_for_bot and decision.reason in _MISSED:
            wrong[key] = "reaction" if decision.low_value >= 0.8 else "answer"
        elif not is_for_bot and decision.action != "silent":
            wrong[key] = "silent"
    return dict(list(wrong.items())[:CORRECTIONS])


def retrained(events: list[Event], wanted: dict[MessageKey, Want], folder: Path) -> tuple[Models, str]:
    source = next(event.source for event in events if isinstance(event, Message))
    fixes = [Correction(source=source, chat=chat, ts=0, message=id, want=want) for (chat, id), want in wanted.items()]
    (folder / "log.jsonl").write_bytes(encode_lines([*events, *fixes]))
    command = [sys.executable, "-m", "reticent", "retrain", "log.jsonl", "--out", "models", "--force"]
    began, used = time.monotonic(), os.times().children_user
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    took = f"{time.monotonic() - began:.1f} s ({os.times().children_user - used:.1f} s of CPU)"
    return load_models(str(folder / "models")), took


def reworded(events: list[Event], wanted: dict[MessageKey, Want]) -> tuple[list[Event], dict[MessageKey, Want]]:
    """The log with other words in the corrected messages, as far as they have been written."""
    rows = (row.split("\t") for row in REWORDED.read_text(encoding="utf-8").splitlines() if not row.startswith("#"))
    texts = {(chat, id): text for chat, id, text in rows if (chat, id) in wanted}
    changed = [
        replace(event, text=texts[event.chat, event.id], verbatim=())
        if isinstance(event, Message) and (event.chat, event.id) in texts
        else event
        for event in events
    ]
    return changed, {key: wanted[key] for key in texts}


def right(moments: dict[MessageKey, Moment], wanted: dict[MessageKey, Want]) -> int:
    return sum(moments[key].ends_as(want) for key, want in wanted.items())


def measure(title: str, log: Labelled, wanted: dict[MessageKey, Want], untouched: Untouched) -> None:
    shipped = load_models()
    with TemporaryDirectory() as folder:
        models, took = retrained(log.events, wanted, Path(folder))
    before, after = decided(log.events, shipped), decided(log.events, models)
    unmet = Counter(after[key].decision.reason.value for key, want in wanted.items() if not after[key].ends_as(want))
    flips = sum(before[key].decision.action != after[key].decision.action for key in before.keys() - wanted.keys())
    other_words, other_wanted = reworded(log.events, wanted)
    was, now = (right(decided(other_words, each), other_wanted) for each in (shipped, models))
    print(f"\n{title}: {len(before):,} messages, retrained in {took}")
    print(f"  corrections that hold: {right(before, wanted)} -> {right(after, wanted)} of {len(wanted)} {dict(unmet)}")
    print(f"  reworded forms that are right: {was} -> {now} of {len(other_wanted)}")
    print(f"  other decisions that flip: {flips}")
    old = untouched.f1(shipped)
    for name, f1 in untouched.f1(models).items():
        print(f"  F1, {name}: {old[name]:.3f} -> {f1:.3f} ({f1 - old[name]:+.3f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unworded", action="store_true", help="only list the corrections that reworded.tsv lacks")
    options = parser.parse_args()
    untouched = Untouched(options.data)
    for title, log in (("Telegram", logs.telegram(options.data)), ("IRC", logs.irc(options.data))):
        moments = decided(log.events, load_models())
        wanted = first_wrong(log, moments)
        if options.unworded:
            for key in sorted(wanted.keys() - reworded(log.events, wanted)[1].keys()):
                print(*key, " ".join(moments[key].message.text.split()), sep="\t")
        else:
            measure(title, log, wanted, untouched)
    if not options.unworded:
        measure("Slang", *logs.slang(), untouched)


if __name__ == "__main__":
    main()
