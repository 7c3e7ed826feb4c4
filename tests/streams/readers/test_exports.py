"""Telegram Desktop and DiscordChatExporter."""

import json

import pytest

from reticent.schemas.events import Attachment, Author
from reticent.streams.readers import LogFiles, read_events

NOON = 1_767_268_800


def post(number, text="hi", **fields):
    times = {"date": "2026-01-01T15:00:00", "date_unixtime": str(NOON)}
    return {"id": number, "type": "message", **times, "from": "Ada", "from_id": "user7", "text": text} | fields


def chat(*messages, kind="private_supergroup", number=1234567890):
    return {"name": "Home", "type": kind, "id": number, "messages": list(messages)}


@pytest.fixture
def read(tmp_path):
    def read(export, cut=None, **options):
        path = tmp_path / "result.json"
        path.write_text(json.dumps(export, **{"indent": 1} | options)[:cut])
        return list(read_events(path))

    return read


@pytest.mark.parametrize(
    ("kind", "number", "expected"),
    [
        ("private_supergroup", 1234567890, "-1001234567890"),
        ("public_channel", 55, "-1000000000055"),
        ("private_group", 55, "-55"),
        ("private_group", 2 * 2**32 + 55, "-55"),
        ("personal_chat", 55, "55"),
    ],
)
def test_chat_ids_become_those_of_the_bot_api(read, kind, number, expected):
    [message] = read(chat(post(1), kind=kind, number=number))
    assert (message.chat, message.source) == (expected, "")
    assert (message.private, message.forwarded) == (kind == "personal_chat", kind == "public_channel")


@pytest.mark.parametrize("options", [{}, {"indent": None}, {"sort_keys": True}])
def test_a_whole_account(read, options):
    service = {"id": 2, "type": "service", "action": "invite_members", "members": [None]}
    chats = [chat(service, number=1), chat(post(-999_999_999), {"id": 3, "type": "unsupported"}, number=2)]
    left = [{"type": "private_group", "id": 3, "messages": [post(4)]}]
    account = {"about": "", "contacts": {"list": [{"id": 9}]}, "chats": {"list": chats}, "left_chats": {"list": left}}
    assert [(m.chat, m.id) for m in read(account, **options)] == [("-1000000000002", "-999999999"), ("-3", "4")]


def test_mixed_text_keeps_its_code_and_its_mentions(read):
    parts = ["😀 ", {"type": "code", "text": "@johnny_bot"}, " ", {"type": "mention_name", "text": "Bo", "user_id": 8}]
    [message] = read(chat(post(1, parts)))
    assert (message.text, message.verbatim, message.mentions) == ("😀 @johnny_bot Bo", ((2, 13),), ("8",))
    assert (message.ts, message.author) == (NOON, Author("7", "Ada"))


def rich(kind, text, **fields):
    return {"type": kind, "text": {"type": "plain", "text": text} if isinstance(text, str) else text, **fields}


def test_a_rich_message_is_read_as_lines(read):
    styled = rich(
        "concat", [rich("mention_name", "Bo", user_id="8"), rich("plain", ", run "), rich("bold", rich("code", "ls"))]
    )
    items = [rich(None, "milk", task_state="checked"), {"task_state": "none", "blocks": [rich("paragraph", "tea")]}]
    blocks = [rich("paragraph", styled), {"type": "divider"}, {"type": "list", "items": items}]
    blocks.append(
        {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [rich(None, "a"), rich(None, "b")]}]}
    )
    blocks.append(rich("quote", "said", caption={"type": "empty"}))
    [message] = read(chat(post(1, None, rich_message={"blocks": blocks})))
    assert (message.text, message.mentions) == ("Bo, run ls\n[x] milk\ntea\na | b\nsaid", ("8",))
    assert [message.text[start:end] for start, end in message.verbatim] == ["ls", "said"]


def test_content_of_unknown_kinds_is_read_as_far_as_it_goes_and_counted(read, tmp_path):
    posts = [post(1, "", hologram={}), post(2, "look", hologram={}), post(3, "", media_type="scent"), post(4, stars=1)]
    posts += [post(5, None, rich_message={"blocks": [rich("banner", "hey")]}), {"id": 6, "type": "unsupported"}]
    assert [message.text for message in read(chat(*posts))] == ["", "look", "", "hi", "hey"]
    remarks = []
    list(LogFiles([tmp_path / "result.json"], remarks.append).batches())
    [remark] = remarks
    assert "hologram ×2, scent ×1, banner ×1;" in remark and "unsupported ×1" in remark


def test_a_reply_knows_the_author_of_a_parent_far_above(read):
    others = [post(number, from_id="user8") for number in range(2, 400)]
    assert read(chat(post(1), *others, post(400, reply_to_message_id=1)))[-1].reply_to_author == "7"


def test_attachments_links_and_the_title(read):
    link = {"type": "text_link", "text": "here", "href": "https://a.example"}
    saved, absent, place = read(
        chat(
            post(1, [link], file="files/a.pdf", file_size=5, mime_type="application/pdf"),
            post(2, "", file="(File not included. Change data exporting settings.)", media_type="voice_message"),
            post(3, "", place_name="Home", location_information={}),
        )
    )
    assert (saved.links, saved.chat_title) == (("https://a.example",), "Home")
    assert saved.attachments == (Attachment("file", "a.pdf", "application/pdf", 5),)
    assert absent.attachments + place.attachments == (Attachment("voice"), Attachment("location"))


def test_an_old_export_has_integer_authors_and_local_times(read):
    old = {"id": 1, "type": "message", "date": "2026-01-01T12:00:00", "edited": "1970-01-01T05:00:00", "from": None}
    [message] = read(chat(old | {"from_id": 7, "text": "", "sticker_emoji": "👍"}))
    assert (message.ts, message.author.id, message.text) == (NOON, "7", "👍")


def test_replies_forwards_and_anonymous_admins(read):
    reply, elsewhere, forward, admin = read(
        chat(
            post(2, reply_to_message_id=1),
            post(3, reply_to_message_id=1, reply_to_peer_id="channel9"),
            post(4, forwarded_from=None),
            post(5, from_id="channel1234567890"),
        )
    )
    assert (reply.reply_to, elsewhere.reply_to, reply.forwarded, forward.forwarded) == ("1", None, False, True)
    assert admin.author.id == admin.chat


def test_a_bad_message_is_named_with_its_line_and_the_rest_goes_on(read, tmp_path):
    letter, *messages = read(chat(post(1), post(222, date_unixtime="soon"), post(3)))
    opening_brace = (tmp_path / "result.json").read_text().split("\n").index('   "id": 222,')
    assert letter.where.endswith(f"line {opening_brace}")
    assert [message.id for message in messages] == ["1", "3"]


def test_numbers_of_any_size_in_fields_that_are_not_used(read):
    assert len(read(chat(post(1, button_id=2**64 - 1, location={"latitude": 1.5}), post(2)))) == 2


def test_an_unfinished_export_gives_what_it_has(read):
    letter, message = read(chat(post(1), post(2)), cut=-40)
    assert "the rest of the file cannot be read" in letter.cause
    assert message.id == "1"


@pytest.mark.parametrize(("kind", "private"), [("GuildTextChat", False), ("DirectTextChat", True)])
def test_discord(read, kind, private):
    author = {"id": "7", "name": "ada_l", "nickname": "Ada", "isBot": True}
    common = {"timestamp": "2026-01-01T15:00:00.5+03:00", "author": author, "content": "@Bo look"}
    files = [{"fileName": "cat.PNG"}, {"fileName": "a.pdf", "fileSizeBytes": 5}, {"fileName": "voice-message.ogg"}]
    extras = {"reference": {"messageId": "1"}, "mentions": [{"id": "8"}], "attachments": files}
    messages = [common | {"id": "1", "type": "ChannelPinnedMessage"}, common | {"id": "2", "type": "Reply"} | extras]
    [message] = read({"guild": {"id": "1"}, "channel": {"id": "42", "type": kind, "name": "x"}, "messages": messages})
    assert (message.chat, message.id, message.ts, message.private) == ("42", "2", NOON + 0.5, private)
    assert (message.reply_to, message.mentions, message.image) == ("1", ("8",), "cat.PNG")
    assert message.author == Author("7", "Ada", "ada_l", is_bot=True)
    assert message.attachments == (Attachment("file", "a.pdf", size=5), Attachment("voice", "voice-message.ogg"))
    assert message.chat_title == "x"


def test_a_discord_message_of_an_unknown_type_is_read(read):
    message = {"id": "1", "type": "Hologram", "timestamp": "2026-01-01", "author": {"id": "7"}, "content": "hi"}
    [found] = read({"guild": {}, "channel": {"id": "42", "topic": "Linux"}, "messages": [message]})
    assert (found.text, found.topic) == ("hi", "Linux")
