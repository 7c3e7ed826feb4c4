"""Seeded group talk as JSON Lines, with enough calls of the bot to fill its cooldown."""

import json
import random

START = 1_767_225_600
TEXTS = (
    "Johnny, how do I restart service number {n}?",
    "Джонни, как поднять сервис номер {n}?",
    "I pushed build {n} to staging",
    "lunch at {n}, anyone?",
    "the disk on host {n} is full again",
)


def chatter(count, *, chats=3, seed=1, first=0):
    rng = random.Random(seed)
    for n in range(first, first + count):
        name = rng.choice(["Ada", "Bo", "Cy", "Di"])
        fields = {"type": "message", "chat": f"c{rng.randrange(chats)}", "id": str(n), "ts": START + n}
        yield fields | {"author": {"id": name.lower(), "name": name}, "text": rng.choice(TEXTS).format(n=n)}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
