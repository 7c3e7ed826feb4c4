"""Splitting a reply, and its Markdown as Telegram's entities."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.streams.connectors.base import File
from reticent.streams.connectors.markdown import parser, units
from reticent.streams.connectors.parts import MAX_MESSAGES, split
from reticent.streams.connectors.telegram.markup import formatted, plain

PIECES = [
    "word ",
    "слово. ",
    "😀",
    "\n",
    "\n\n",
    "**",
    "`",
    "\n```\n",
    "- ",
    "> ",
    "    ",
    "[a](https://a.b)",
    "# ",
    "@abc",
]
markdown = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


def styled(text):
    message = formatted(text)
    wide = message["text"].encode("utf-16-le")
    return message["text"], [
        (entity["type"], wide[2 * entity["offset"] : 2 * (entity["offset"] + entity["length"])].decode("utf-16-le"))
        for entity in message.get("entities", ())
    ]


def test_a_code_block_across_the_cut_moves_whole_to_the_next_message():
    code = "```sh\n" + "make all\n" * 150 + "```"
    before, after = "Before it. " * 330, "After it. " * 400
    assert split(f"{before}\n{code}\n{after}", 4096) == [before.strip(), code, after.strip()]


def test_code_in_a_list_keeps_its_fence_and_its_indentation():
    text = "1. " + "Do it. " * 12 + "\n   - so:\n     ```py\n     if a:\n         b()\n     ```"
    assert split(text, 100)[-1].endswith("```py\nif a:\n    b()\n```")


def test_a_cut_prefers_a_paragraph_and_avoids_inline_markup():
    assert split("One two three four.\n\nFive. Six seven eight.", 30) == [
        "One two three four.",
        "Five. Six seven eight.",
    ]
    assert split("aaaa bbbb cccc dddd `e f g h i j k l`", 30) == ["aaaa bbbb cccc dddd", "`e f g h i j k l`"]


def test_a_reply_that_would_flood_the_chat_is_its_opening_and_a_file():
    text = "Again. " * 30 * MAX_MESSAGES + "End."
    opening, file = split(text, 100)
    assert text.startswith(opening) and file.content.decode() == text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(markdown, st.integers(30, 200))
def test_every_part_fits_and_no_word_is_lost(text, limit):
    pieces = split(text, limit)
    assert all(piece.strip() and units(piece) <= limit for piece in pieces if isinstance(piece, str))
    if any(isinstance(piece, File) and piece.name == "reply.md" for piece in pieces):
        pieces = pieces[1:]
    kept = "".join(piece.content.decode() if isinstance(piece, File) else piece for piece in pieces)
    assert [letter for letter in kept if letter in "wс😀"] == [letter for letter in text if letter in "wс😀"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(markdown.filter(str.strip))
def test_entities_are_never_empty_or_outside_the_text(text):
    message = formatted(text)
    assert message["text"].strip()
    assert all(
        0 < entity["length"] <= units(message["text"]) - entity["offset"] for entity in message.get("entities", ())
    )


@pytest.mark.parametrize(
    ("text", "shown", "entities"),
    [
        ("😀 **bold** and `a<b`", "😀 bold and a<b", [("bold", "bold"), ("code", "a<b")]),
        (
            "# Steps\n3. one\n3. two\n   - *deep*",
            "Steps\n\n3. one\n4. two\n  • deep",
            [("bold", "Steps"), ("italic", "deep")],
        ),
        ("```py\nif a:\n    @b\n```", "if a:\n    @b", [("pre", "if a:\n    @b")]),
        ("see [docs](https://example.org)", "see docs", [("text_link", "docs")]),
        ("> a\n> > b", "a\nb", [("blockquote", "a\nb")]),
        ("<b>x</b> <script>", "<b>x</b> <script>", []),
        ("[you](tg://user?id=1)", "[you](tg://user?id=1)", []),
        ("my_var, __init__, 2 * 3, **open", "my_var, __init__, 2 * 3, **open", []),
        ("[note]: https://example.org", "[note]: https://example.org", []),
        ("ask @ada, or a@example.org", "ask @ada, or a@example.org", []),
        ("hey @Everyone", "hey @Everyone", [("code", "@Everyone")]),
        ("@aaa @bbb @ccc @ddd", "@aaa @bbb @ccc @ddd", [("code", f"@{letter * 3}") for letter in "abcd"]),
        ("#", "#", []),
        ("*" * 2000 + "a" + "*" * 2000, "*" * 2000 + "a" + "*" * 2000, []),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_markdown_becomes_entities_and_the_rest_stays_text(text, shown, entities):
    assert styled(text) == (shown, entities)


def test_plain_text_pings_no_crowd_either():
    assert plain("@all and @ada") == {"text": "＠all and @ada"}


def test_html_for_matrix_holds_none_of_the_replys_own():
    html = parser().render("<img src=x> [a](javascript:b) ![c](https://d.e/f.png)")
    assert "<img" not in html and 'href="javascript' not in html and "&lt;img" in html
