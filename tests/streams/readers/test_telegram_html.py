"""Telegram Desktop's HTML export."""

import json

import pytest
from typer.testing import CliRunner

from reticent.cli import app
from reticent.schemas.events import Attachment, Author
from reticent.streams.readers import LogFiles, read_events
from reticent.streams.readers.telegram_html import page as page_reader
from tests.support.telegram_html import card, div, forward, message, page, picture, reply, service, text

NOON = 1_767_268_800


@pytest.fixture
def write(tmp_path):
    def write(content, name="messages.html"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    return lambda *messages: list(read_events(write(page(*messages))))


def with_remarks(*paths):
    remarks = []
    events = [event for batch in LogFiles(paths, remarks.append).batches() for event in batch.events]
    return events, remarks


def test_joined_messages_keep_their_author_and_forwards_do_not_change_it(read):
    found = read(
        service(-1, "1 January 2026"),
        message(1, "Ada &amp; Co", text("one")),
        message(2, None, text("two")),
        message(3, "Bo  via @gif", forward("Cy", reply(1), text("three"))),
        message(4, None, div("forwarded body", text("four"))),
    )
    assert [(m.id, m.author.id, m.text, m.forwarded, m.reply_to) for m in found] == [
        ("1", "Ada & Co", "one", False, None),
        ("2", "Ada & Co", "two", False, None),
        ("3", "Bo", "three", True, "1"),
        ("4", "Bo", "four", True, None),
    ]
    assert (found[0].chat, found[0].ts, found[2].ts, found[2].author) == ("Home", NOON, NOON, Author("Bo", "Bo"))


def test_a_reply_knows_its_parent_and_that_ones_author_on_another_page(write, tmp_path):
    write(page(message(-999_999_999, "Ada", text("one"))))
    elsewhere = div("reply_to details", "In reply to a message in another chat")
    write(page(message(2, None, reply(-999_999_999, "messages.html")), message(3, "Bo", elsewhere)), "messages2.html")
    _, second, third = read_events(tmp_path)
    assert (second.author.id, second.reply_to, second.reply_to_author) == ("Ada", "-999999999", "Ada")
    assert third.reply_to is None


@pytest.mark.parametrize(
    ("title", "hours"),
    [("01.01.2026 12:00:00", 0), ("1.1.2026 7:00 UTC-05:00", 0), ("01.01.2026 12:00:00 UTC+05:30", -5.5)],
)
def test_times_with_and_without_a_zone(read, title, hours):
    assert read(message(1, "Ada", time=title))[0].ts == NOON + hours * 3600


def test_text_keeps_its_line_breaks_and_marks_what_is_verbatim(read):
    markup = (
        '😀 <strong>a</strong> &lt;b&gt;<br><br><pre>if x:<br>  y</pre> <a href="http://j.example">http://j.example</a>'
    )
    [found] = read(
        message(1, "Ada", text(markup + ' <a href="https://t.me/jo">@jo</a>'), div("signature details", "A"))
    )
    assert found.text == "😀 a <b>\n\nif x:\n  y http://j.example @jo"
    assert [found.text[start:end] for start, end in found.verbatim] == ["if x:\n  y", "http://j.example"]


def test_a_rich_message_is_read_as_lines(read):
    blocks = "\n <h2>\nPlan\n </h2>\n <ul>\n  <li>\none <em>two</em>\n  </li>\n  <li>\nthree\n  </li>\n </ul>"
    table = "<table><tr><td>\na\n</td>\n<td>\nb\n</td></tr></table>"
    assert read(message(1, "Ada", div("text rich_message", blocks, table)))[0].text == "Plan\none two\nthree\na | b"


def test_media(read):
    photo, absent, sticker, poll = read(
        message(1, "Ada", picture("photo_wrap", "photos/cat.jpg"), text("look")),
        message(2, None, card("media_photo", "Photo", "800×600, 30 KB")),
        message(3, None, card("media_photo", "Sticker", "👍, 12 KB")),
        message(4, None, div("media_wrap clearfix", div("media_poll", div("question bold", "Lunch?"), div("answer")))),
    )
    assert (photo.text, photo.image, absent.text, bool(absent.image)) == ("look", "photos/cat.jpg", "", True)
    assert (sticker.text, sticker.image, poll.text) == ("👍", None, "Lunch?")


def test_attachments_links_and_the_title(read):
    links = '<a href="https://a.example">here</a> <a href="https://t.me/jo">@jo</a>'
    document, voice, video = read(
        message(1, "Ada", card("media_file", "a b.pdf", "1.5 KB"), text(links)),
        message(2, None, card("media_voice_message", "Voice message", "00:03", "voice_messages/1.ogg")),
        message(3, None, picture("video_file_wrap", "video_files/a.mp4")),
    )
    assert (document.links, document.chat_title) == (("https://a.example",), "Home")
    assert document.attachments == (Attachment("file", "a b.pdf", size=1536),)
    assert voice.attachments + video.attachments == (Attachment("voice", "1.ogg"), Attachment("video", "a.mp4"))


def test_unknown_content_is_decided_and_counted_in_one_line(write):
    unknown = [message(n, "Ada", card("media_hologram", "3D")) for n in (1, 2)] + [message(3, "Bo", div("scent"))]
    path = write(page(*unknown, service(4, "This message is not supported by this version of Telegram Desktop.")))
    done = CliRunner().invoke(app, ["replay", str(path), "--json", "--bot", "Bo"])
    assert (done.exit_code, [json.loads(line)["message"] for line in done.stdout.splitlines()]) == (0, ["1", "2", "3"])
    [remark] = done.stderr.splitlines()
    assert "media_hologram ×2, scent ×1" in remark and "unsupported ×1" in remark


def test_pages_are_read_in_order_however_they_are_given(write, tmp_path):
    pages = [write(page(message(n, "Ada")), f"messages{n if n > 1 else ''}.html") for n in range(1, 13)]
    for given in ([tmp_path], sorted(pages)):
        events, remarks = with_remarks(*given)
        assert ([int(event.id) for event in events], remarks) == (list(range(1, 13)), [])
    [event], [remark] = with_remarks(pages[4])
    assert (event.id, "1 of the 12 pages" in remark) == ("5", True)


@pytest.mark.parametrize("given", ["", "export_results.html"])
def test_a_whole_account_keeps_chats_of_one_title_apart(write, tmp_path, given):
    write("<!DOCTYPE html>\n<html></html>", "export_results.html")
    for name in ("chat_01/messages.html", "chat_01/messages2.html", "chat_02/messages.html"):
        write(page(message(1, "Ada"), title="Alex"), f"chats/{name}")
    events, remarks = with_remarks(tmp_path / given)
    assert ([event.chat for event in events], remarks) == (["Alex", "Alex", "Alex (chat_02)"], [])


def test_an_export_in_both_formats_is_read_once(write, tmp_path):
    write(page(message(1, "Ada")))
    write(json.dumps({"id": 5, "messages": [{"id": 1, "type": "message", "date": "2026-01-01"}]}), "result.json")
    assert [event.chat for event in read_events(tmp_path)] == ["5"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        pytest.param(message(2, "Bo", time="noon").encode(), "'noon'", id="time"),
        pytest.param(message("", "Bo").encode(), "no id", id="id"),
        pytest.param(message(2, "Bo", text("x" * 2**21)).encode(), "over 1 MiB", id="large"),
        pytest.param(message(2, "Bo", text("привет")).encode("cp1251"), "not UTF-8", id="encoding"),
        pytest.param(message(2, "Bo", text("hi")).encode()[:-40], "cut short", id="cut"),
    ],
)
def test_a_bad_message_is_named_with_its_line_and_the_rest_goes_on(write, bad, cause):
    before, after = page(message(1, "Ada"), "HERE", message(3, "Cy")).encode().split(b"HERE")
    letter, *messages = read_events(write(before + bad + after))
    assert cause in letter.cause
    assert letter.where.endswith(f"line {len(before.splitlines()) + 2}")
    assert [found.id for found in messages] == ["1", "3"]


def test_a_page_that_ends_early_says_so(write):
    [_], [remark] = with_remarks(write(page(message(1, "Ada")).removesuffix("</body>\n</html>\n")))
    assert "has no end" in remark


@pytest.mark.parametrize("piece", [1, 7, 301])
def test_neither_line_ends_nor_the_size_of_a_read_matter(write, monkeypatch, piece):
    content = page(message(1, "Маша", text("раз<br>два")), message(2, None, reply(1), text("три")))
    expected = list(read_events(write(content)))
    monkeypatch.setattr(page_reader, "_PIECE_BYTES", piece)
    assert list(read_events(write("\ufeff" + content.replace("\n", "\r\n")))) == expected
