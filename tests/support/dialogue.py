"""Dialogues and scripted agents for the aspect tests."""

import json
import re

from reticent.schemas.state import Line


def dialogue(*said):
    """Lines from "Name: text". Johnny is the bot."""
    turns = [line.split(": ", 1) for line in said]
    return tuple(
        Line(f"m{number}", float(number), name.lower(), name, text, len(text), own=name == "Johnny")
        for number, (name, text) in enumerate(turns, 1)
    )


class Agents:
    """Plays all the agents for `FakeLlm`. The narrow ones answer from `truth`, which is the first result by default."""

    def __init__(self, first, *, reflected=None, truth=None):
        self.first = first
        self.reflected = first if reflected is None else reflected
        self.truth = first if truth is None else truth

    def __call__(self, body):
        task = body["messages"][-1]["content"]
        answer = {}
        if asked := re.search(r"Which (entity|mention).* each of these (opinion|entit)", task):
            for each in self.truth:
                key = f"{each.line}. {each.opinion}" if asked[2] == "opinion" else each.entity
                answer.setdefault(key, []).extend(filter(None, [getattr(each, asked[1])]))
            return json.dumps(answer)
        for each in self.reflected if "looks wrong" in task else self.first:
            remark = {name: getattr(each, name) for name in ("opinion", "mention", "entity", "polarity")}
            answer.setdefault(str(each.line), []).append(
                remark | {"polarity": each.polarity.replace("neutral", "so-so")}
            )
        return json.dumps(answer)
