"""Small logs for the replay commands, and the commands themselves."""

from pathlib import Path

import pytest

from tests.support.chatter import START
from tests.support.deployed import Deployed

EXAMPLES = Path(__file__).parents[2] / "examples"
CONVERSATION = EXAMPLES / "conversation.jsonl"
JOHNNY = {"type": "configuration", "settings": {"bot.id": "bot", "bot.names": ["Johnny"]}}


def said(number, second, who, text, chat="c", **fields):
    author = {"id": who.lower(), "name": who} | fields.pop("author", {})
    known = {"type": "message", "chat": chat, "id": str(number), "ts": START + second}
    return known | {"author": author, "text": text} | fields


def follow_up(number, text):
    """Ada calls the bot, an hour after any lower number, and then says this."""
    start = 3600 * number
    return said(number - 1, start, "Ada", "Johnny, how do I zip it?"), said(number, start + 30, "Ada", text)


def corrected(number, want):
    return {"type": "correction", "chat": "c", "ts": START + 86_000, "message": str(number), "want": want}


TWO_QUESTIONS = (
    JOHNNY,
    said(1, 0, "Cy", "good morning"),
    said(2, 10, "Ada", "Johnny, how do I list open ports?"),
    said(3, 14, "Bo", "Johnny, what is a zombie process?"),
)


@pytest.fixture
def reticent(tmp_path):
    """Runs a command with no settings file. `status` is what it must exit with."""
    deployed = Deployed(tmp_path / "unused")
    return lambda *arguments, status=0: deployed.command(*arguments, status=status, config=False)
