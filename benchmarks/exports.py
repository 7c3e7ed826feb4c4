"""How the replay of an HTML export scales with its pages: `python -m benchmarks.exports [PAGES]`.

It replays so many generated pages, and then ten times as many. Time is the command's CPU time, less that of an empty
export, and memory is its peak resident size.
"""

import os
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.telegram_html import message, page, picture, reply, text

MESSAGES_ON_A_PAGE = 1000
PEOPLE = [f"Member {number}" for number in range(200)] + ["Johnny"] * 10
LINES = ("does the build pass now?", "Johnny, why is <code>make</code> slow?", "спасибо", "see above<br>and below")


def write_export(folder: Path, pages: int) -> None:
    dice, start = random.Random(1), datetime(2024, 1, 1)

    def one(number: int) -> str:
        parts = [reply(number - dice.randint(1, 30))] if dice.random() < 0.4 else []
        parts += [picture("photo_wrap", f"photos/{number}.jpg")] if dice.random() < 0.05 else []
        author = None if number % MESSAGES_ON_A_PAGE and dice.random() < 0.3 else dice.choice(PEOPLE)
        time = f"{start + timedelta(minutes=number):%d.%m.%Y %H:%M:%S} UTC+03:00"
        return message(number, author, *parts, text(f"{dice.choice(LINES)} {number}"), time=time)

    (folder / "messages.html").write_text(page())
    for index in range(pages):
        numbers = range(index * MESSAGES_ON_A_PAGE, (index + 1) * MESSAGES_ON_A_PAGE)
        (folder / f"messages{index + 1 if index else ''}.html").write_text(page(*map(one, numbers)), encoding="utf-8")


def replay(pages: int) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        write_export(Path(folder), pages)
        command = [sys.executable, "-m", "reticent", "replay", folder, "--json", "--bot", "Johnny"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the replay of {pages} pages failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    pages = int(sys.argv[1]) if sys.argv[1:] else 20
    (start_up, _), (short, short_memory), (long, long_memory) = map(replay, (0, pages, 10 * pages))
    print(f"start-up    {start_up:6.1f} CPU s")
    print(f"{pages:>5} pages {short - start_up:6.1f} CPU s {short_memory:5.0f} MB")
    print(f"{10 * pages:>5} pages {long - start_up:6.1f} CPU s {long_memory:5.0f} MB")
    print(f"ratio       {(long - start_up) / (short - start_up):6.1f}       {long_memory / short_memory:5.2f}")


if __name__ == "__main__":
    main()
