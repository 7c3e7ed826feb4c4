"""Splitting a reply, and its Markdown as Telegram's entities."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.schemas.outputs import Response
from reticent.streams.connectors.base import File, Limits, Rate
from reticent.streams.connectors.discord import markup as discord
from reticent.streams.connectors.markdown import parser, units
from reticent.streams.connectors.parts import MAX_MESSAGES, parts_of, split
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
        ("3. go\n2. set\n1. ready", "3. go\n2. set\n1. ready", []),
        (
            "(**2*3**), *so*: _yes_, ~~no~~",
            "(2*3), so: yes, no",
            [("bold", "2*3"), ("italic", "so"), ("italic", "yes"), ("strikethrough", "no")],
        ),
        ("***both*** **a *b***", "both a b", [("bold", "both"), ("italic", "both"), ("italic", "b"), ("bold", "a b")]),
        ("这是**重点：**内容", "这是重点：内容", [("bold", "重点：")]),
        (
            "**/start**, **.env** or **-f**",
            "/start, .env or -f",
            [("bold", "/start"), ("bold", ".env"), ("bold", "-f")],
        ),
        (r"24\*60 and my\_var", "24*60 and my_var", []),
        (
            "**[it](http://localhost:8080/a)**",
            "it (http://localhost:8080/a)",
            [("bold", "it (http://localhost:8080/a)")],
        ),
        ("[Bo](mailto:bo@example.org), <al@example.org>", "Bo (bo@example.org), al@example.org", []),
        ("[a](http://a.b:99999) [b](http://10.0.0.1:80/)", "a (http://a.b:99999) b", [("text_link", "b")]),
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


SIGNS = [
    "24*60*60 = 86400",
    "2**10 + 2**20 = a*b + c*d",
    "(a+b)*(c+d)*(e+f) and (a+b)**2 - (a-b)**2",
    "x_1 + x_2 = y_{i} + z_{j}, a_(n+1) - a_(n), e^(i*pi) = -1^2*3",
    "длина*ширина*высота, 长*宽*高",
    "5 *3 and 4* 2, (*p)*(*q)",
    "COUNT(*) / COUNT(*)",
    "rm *.tmp test_* *.o, then **/*.py and src/**",
    "f(*args, **kwargs), char **argv, int *p",
    "__init__, __main__.py, _private, snake_case_name",
    r"\\server\share\_x C:\Users\*.txt C:\Папка\ dir\*.log",
    r"^\d+\.\d*\*$ or .*foo.* or \[a-z\]",
    r"\(x^2\) \[ \frac{a}{b} \\ \{1\} \, \] $a_i * b_j$",
    "make \\\nall",
    r"¯\_(ツ)_/¯",
    "a || b || c, ~5 to ~10, x~~y~~z",
    "write &lt; or &amp;, not <",
    "* * * * * backup",
    "*/5 * * * * sync",
    "* * * * *",
    "24\n* 60\n+ 5\n- 3\n=====",
    ">>> 1 + 1\n> 5 is large\n>= 3",
    "| f | is |\n|---|---|\n| abs | |x| |",
]


def on_matrix(text):
    return html.unescape(re.sub(r"</?p>|<br>", "", parser().render(text))).strip()


def on_discord(text):
    """Discord's client is closed. These are the rules of its parser that take signs away, from its open port."""
    rule = r"\\([^0-9A-Za-z\s])|(\*\*|__|~~|\|\||\*(?=\S))((?:\\.|[^\\])+?)\2|_((?:\\.|[^\\_])+?)_\b|^(?:>+|[-*#]) "
    return re.sub(rule, lambda found: found[1] or found[3] or found[4] or "", text, flags=re.MULTILINE | re.ASCII)


@pytest.mark.parametrize("text", SIGNS)
def test_no_sign_is_lost_on_any_platform(text):
    assert styled(text) == (text, [])
    assert on_matrix(text) == text
    assert on_discord(discord.formatted(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "# Steps\n1. **Run** `a*b*c` on my_var_name\n   - see https://a.b/x_(y)_*z and [it](https://a.b/c_)\n> *so*",
        "```py\nx = 2**3 * __a__\n```",
    ],
)
def test_ordinary_markdown_reaches_discord_as_it_is(text):
    assert discord.formatted(text) == text


def test_discord_keeps_the_list_or_quote_around_an_escaped_line():
    assert discord.formatted("> - **2*3**\n>   4*5\n\nEnd") == "> - **2\\*3**\n>   4\\*5\n\nEnd"


def test_escapes_never_make_a_message_too_long():
    limits = Limits(2000, Rate(1, 1), Rate(1, 1), length=discord.length)
    place = {"chat": "c", "id": "a", "message": "1", "reply_to": "1", "ts": 0, "deadline": 0}
    parts = parts_of(Response(**place, kind="answer", text=(text := "1*2*3*4 " * 249 + "end")), limits)
    posted = [discord.formatted(part.text) for part in parts]
    assert (max(map(len, posted)) <= 2000, " ".join(map(on_discord, posted))) == (True, text)


def test_a_carriage_return_ends_a_line_for_discord_too():
    assert discord.formatted("a\r\r2*3") == "a\n\n2\\*3"
