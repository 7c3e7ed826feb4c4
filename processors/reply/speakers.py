"""A model that has read a transcript may write one: its own name before the answer, and others' lines after it."""

import json
import re
from collections.abc import Collection
from contextlib import suppress

from reticent.processors.reply.code import without_code
from reticent.schemas.outputs import Prompt

_BOT_ROLES = ("you", "assistant", "ai", "bot")
_OTHER_ROLES = ("user", "human")
_ASIDE = r"(?: #\d{1,3})?(?: [(\[][^\n]{1,80}?[)\]]){0,2}"  # such as the addressee, or the line's age
_TIME = r"(?:\[[^\]\n]{1,30}\] )?"
_LABEL = re.compile(
    rf"\s*(?:#+ )?{_TIME}(?:[*_\[\"«@]{{0,3}}(?P<name>[^\n:：*\"«»\[\]]{{1,128}}?)[*_\]\"»]{{0,3}}{_ASIDE}\*{{0,2}}"
    r"(?::\*{0,2}(?=\s|\")|：\*{0,2})|<(?P<nick>[^<>\s]{1,64})> )"
)
_LINE_LABEL = re.compile(
    rf"^(?:### )?{_TIME}[\"\[]?(?P<name>[^\n:：*\"\[\]]{{1,128}}?)[\"\]]?{_ASIDE}(?::(?:\s|\Z)|：)", re.MULTILINE
)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)+"|“[^“”]+”|«[^«»]+»', re.DOTALL)
_MEMBER = re.compile(r'^[^"\n]{0,100}"([^"\\\n]{1,128})"[^"\n]{0,100}:', re.MULTILINE)  # as the prompt labels them
_MAX_LABELS = 4


def own_words(text: str, prompt: Prompt) -> str:
    bot = {name.casefold() for name in (*prompt.bot_names, *_BOT_ROLES)}
    others = {name.casefold() for name in (*_MEMBER.findall(prompt.user), *_OTHER_ROLES)}
    unlabelled = _without_label(text, bot)
    turn = unlabelled[: _end_of_turn(unlabelled, bot | others)].strip()
    if not _QUOTED.fullmatch(turn) or (unlabelled == text and not re.fullmatch(r'"[^"\\]+"', turn)):
        return turn
    with suppress(ValueError):  # a copy of the prompt's form has its escapes too
        turn = f'"{json.loads(turn)}"'.encode(errors="replace").decode()
    return _without_label(turn[1:-1], bot).strip()


def _without_label(text: str, bot: Collection[str]) -> str:
    for _ in range(_MAX_LABELS):
        label = _LABEL.match(text)
        if not label or (label["name"] or label["nick"]).casefold() not in bot:
            break
        # In `"Johnny: hello"` the opening quote belongs to the whole, and must stay with the closing one.
        text = '"' * (label[0].count('"') % 2) + text[label.end() :].lstrip(" ")
    return text


def _end_of_turn(text: str, names: Collection[str]) -> int:
    """The first line that begins with a speaker. After an introduction such lines are a summary, and all stay."""
    labels = _LINE_LABEL.finditer(without_code(text))
    start = next((label.start() for label in labels if label["name"].casefold() in names), len(text))
    before = text[:start].rstrip()
    is_introduced = before.endswith((":", "：", "**")) or before.rpartition("\n")[2].startswith("#")
    return start if before and not is_introduced else len(text)
