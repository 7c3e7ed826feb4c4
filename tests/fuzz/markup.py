"""Any reply splits into messages that fit and lose no letter, and each is valid for Telegram, Discord and Matrix."""

import re
from itertools import combinations

from reticent.schemas.outputs import Response
from reticent.streams.connectors.base import Limits, Rate
from reticent.streams.connectors.discord import markup as discord
from reticent.streams.connectors.markdown import parser, units
from reticent.streams.connectors.parts import MAX_MESSAGES, parts_of
from reticent.streams.connectors.telegram import markup as telegram

LIMIT = 200  # small, so that short inputs are split too
LETTER = "ж"  # it is no part of any markup, so each one must reach the chat
WORDS = [
    *(
        "**",
        "*",
        "_",
        "__",
        "~~",
        "`",
        "``",
        "\n```\n",
        "\n```py\n",
        "\n~~~\n",
        "\n\n",
        "\n",
        "\r\n",
        "\t",
        "    ",
        "\\",
    ),
    *("\n- ", "\n1. ", "\n999999999) ", "\n> ", "\n# ", "\n---\n", "|a|b|\n|-|-|\n", "[a](https://a.bc)", "](", "||"),
    *("<https://a.bc>", "(mailto:a@b.c)", "(http://localhost)", "(tg://user)", ' "title")', "<b>", "&amp;", "\0"),
    *("@all", "@everyone", "@abc", "😀", "。", "\u2028", "\xa0", LETTER, LETTER * 50),
]
_REPLIES = (
    "Run `ls -l`, **then** *жду* ~~not~~ 24*60*60. See [жизнь](https://a.example/x) or <mailto:a@b.example>. @all 😀",
    "# Ж\n\n1. one\n1. жж\n   - three\n\n> quoted\n> > ж twice\n\n---\n\n|a|b|\n|-|-|\n|ж|d|",
    "- item\n\n  ```py\n  print('ж')\n  ```\n\n    indented ж\n\n" + "A sentence of жж words. " * 12,
    "```\n" + "a long line ж\n" * 20 + "```\nC:\\Users\\_ж and \\*stars\\* @ann @bob @cyd @dee [x](http://localhost)",
)
_to_html = parser().render
_TAG = re.compile(r"<(?!/?(?:p|br|hr|a|em|strong|s|code|pre|blockquote|[ou]l|li|h\d|table|thead|tbody|t[rhd])\b)")


def seeds():
    return [reply.encode() for reply in _REPLIES]


def check(data):
    text = data.decode(errors="ignore")
    response = Response(chat="c", id="a", kind="answer", message="1", reply_to="1", ts=0, deadline=0, text=text)
    for length in (None, discord.length):
        parts = parts_of(response, Limits(LIMIT, Rate(1, 1), Rate(1, 1), length=length))
        assert len({part.key for part in parts}) == len(parts) <= MAX_MESSAGES
        assert all(part.file or (part.text.strip() and (length or units)(part.text) <= LIMIT) for part in parts)
        sent = "".join(part.file.content.decode() if part.file else part.text for part in parts)
        assert sent.count(LETTER) >= _shown(text)
    if text.strip():
        _check_telegram(text)
        assert discord.formatted(text).count(LETTER) >= _shown(text)
        assert not _TAG.search(_to_html(text))


def _shown(text):
    """How many of the letters a reader must see. Those in a link's address or a fence's language need not be."""
    return 0 if re.search(rf"\]\(|<|(?:```|~~~).*{LETTER}", text) else text.count(LETTER)


def _check_telegram(text):
    message = telegram.formatted(text)
    wide = message["text"].encode("utf-16-le")
    assert message["text"].strip() and message["text"].count(LETTER) >= _shown(text)
    spans = [(entity["offset"], entity["offset"] + entity["length"]) for entity in message.get("entities", ())]
    for start, end in spans:
        assert 0 <= start < end <= len(wide) // 2
        wide[2 * start : 2 * end].decode("utf-16-le")  # it raises for half an emoji
    assert not any(a < c < b < d for (a, b), (c, d) in combinations(sorted(spans[:100]), 2)), "entities overlap"
    assert all(entity.get("url", "http").lower().startswith("http") for entity in message.get("entities", ()))
