"""What people do in a simulated run. Each text has a word of its own, so that every copy of it can be traced."""

import random
import re

from reticent.schemas.events import Author, Delete, Edit, Message, SettingsChange

START = 1_767_225_600.0
SOURCE = "simulated:bot"
TRACER = re.compile(r"tracer\d{4}")

_QUESTIONS = ("Johnny, how do I restart {}?", "Johnny, which port does {} use?", "Johnny, why is {} so slow?")
_REMARKS = ("my passphrase is {}", "we moved {} to the new rack", "lunch at {} today")
_KINDS = {
    "question": 10,
    "remark": 8,
    "reply": 3,
    "thanks": 2,
    "edit": 2,
    "delete": 3,
    "command": 3,
    "settings": 1,
    "errand": 8,
}
_ERRANDS = ("Johnny, can you order {}?", "Johnny, can you remind me of {}?", "/remind 9s {}", "/remind 40s {}")


def message(number, second, chat, name, text, **fields):
    author = Author(name, name, is_admin=True)
    return Message(source=SOURCE, chat=chat, id=str(number), ts=START + second, author=author, text=text, **fields)


SHORT = [
    message(0, 0.0, "a", "Ada", "Johnny, how do I restart tracer0000?"),
    message(1, 0.5, "b", "Cy", "my passphrase is tracer0001"),
    message(2, 1.0, "a", "Bo", "Johnny, which port does tracer0002 use?"),
    message(3, 2.0, "b", "Cy", "/forget"),
    message(4, 3.0, "c", "Di", "Johnny, thanks!"),
]
ERRANDS = [
    message(0, 0.0, "a", "Ada", "Johnny, can you order tracer0000?"),
    message(1, 0.5, "b", "Bo", "Johnny, can you remind me of tracer0001?"),
    message(2, 1.0, "c", "Cy", "/remind 4s tracer0002"),
]


def generated(seed, length=60):
    rng, events, second = random.Random(f"script {seed}"), [], 0.0
    said = {f"c{number}": [] for number in range(rng.randint(2, 8))}
    for number in range(length):
        second += rng.choice([0, 0, rng.uniform(0, 4)])
        chat, tracer = rng.choice(list(said)), f"tracer{number:04}"
        [kind] = rng.choices(list(_KINDS), _KINDS.values()) if said[chat] else ["remark"]
        earlier = rng.choice(said[chat] or [None])
        known, text, fields = {"source": SOURCE, "chat": chat, "ts": START + second}, "", {}
        match kind:
            case "edit":
                events.append(Edit(**known, id=earlier.id, text=f"Johnny, I meant: what is {tracer}?"))
            case "delete":
                events.append(Delete(**known, id=earlier.id))
            case "settings":
                events.append(SettingsChange(**known, set={"cooldown.seconds": rng.randint(0, 9)}))
            case "command":
                text = rng.choice(["/forget", "/forget", "/memory", "/reminders", "/mute 10s", "/unmute"])
            case "thanks":
                text = "Johnny, thanks!"
            case "errand":
                text = rng.choice(_ERRANDS).format(tracer)
            case "remark":
                text = rng.choice(_REMARKS).format(tracer)
            case _:
                text = rng.choice(_QUESTIONS).format(tracer)
        if kind == "reply":
            author = rng.choice([earlier.author.id, None])
            fields = {"reply_to": earlier.id, "reply_to_text": earlier.text, "reply_to_author": author}
        if text:
            events.append(message(number, second, chat, rng.choice(["Ada", "Bo", "Cy"]), text, **fields))
            said[chat].append(events[-1])
    return events
