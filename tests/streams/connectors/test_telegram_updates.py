import subprocess
import sys

import pytest

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Attachment
from reticent.streams.connectors.telegram.updates import locate, to_events

CHAT = {"id": -100, "type": "supergroup", "title": "Group"}
ADA = {"id": 1, "first_name": "Ada", "last_name": "L"}


def update(**fields):
    return {"update_id": 1, "message": {"message_id": 7, "date": 1000, "chat": CHAT, "from": ADA} | fields}


def message(**fields):
    [event] = to_events(update(**fields))
    return event


def test_entity_offsets_become_code_points():
    entities = [
        {"type": "code", "offset": 5, "length": 4},
        {"type": "text_mention", "offset": 10, "length": 2, "user": ADA},
    ]
    event = message(caption="😀😀 a😀b Jo", caption_entities=entities, video={})
    assert [event.text[start:end] for start, end in event.verbatim] == ["a😀b"]
    assert event.mentions == ("1",)


def test_a_rich_message_is_read_as_lines():
    row = [{"text": "a"}, {"text": ["b", {"type": "code", "text": "c"}]}]
    quote = {"type": "blockquote", "blocks": [{"type": "paragraph", "text": "old"}]}
    event = message(rich_message={"blocks": [{"type": "table", "cells": [row]}, quote, {"type": "new", "text": "end"}]})
    assert event.text == "a | bc\nold\nend"
    assert [event.text[start:end] for start, end in event.verbatim] == ["c", "old"]


@pytest.mark.parametrize(
    ("fields", "text", "image"),
    [
        ({"sticker": {"emoji": "👍"}}, "👍", None),
        ({"poll": {"question": "Lunch?"}}, "Lunch?", None),
        ({"voice": {}}, "", None),
        ({"photo": [{"file_id": "big", "width": 900}, {"file_id": "small", "width": 90}]}, "", "big"),
        ({"document": {"file_id": "scan", "mime_type": "image/png"}}, "", "scan"),
        ({"document": {"file_id": "book", "mime_type": "application/pdf"}}, "", None),
    ],
)
def test_media_give_their_words_and_image(fields, text, image):
    event = message(**fields)
    assert (event.text, event.image) == (text, image)


@pytest.mark.parametrize(
    ("fields", "root", "reply_to", "thread"),
    [
        ({"is_topic_message": True}, {}, None, "3"),
        ({}, {"is_automatic_forward": True}, "3", "3"),
        ({}, {}, "3", None),
    ],
    ids=["a topic", "comments under a channel's post", "a chain of replies"],
)
def test_topics_and_comments_are_threads_and_a_chain_of_replies_is_none(fields, root, reply_to, thread):
    event = message(text="hi", message_thread_id=3, reply_to_message={"message_id": 3, "from": ADA} | root, **fields)
    assert (event.reply_to, event.thread) == (reply_to, thread)


def test_a_moved_group_keeps_its_first_id_and_its_messages_their_place():
    aliases = {}
    assert to_events(update(migrate_from_chat_id=-5), aliases=aliases) == []
    [event] = to_events(update(text="hi", sender_chat=CHAT), aliases=aliases)
    assert (event.chat, event.id, event.author.id) == ("-5", "-100:7", "-5")
    assert (locate("-5", event.id), locate("-5", "7")) == (("-100", "7"), ("-5", "7"))


@pytest.mark.parametrize(
    "useless", [update(new_chat_title="x"), update(a_new_thing_started={}), {"poll": {}}, {"message": None}]
)
def test_what_is_of_no_use_is_no_error(useless):
    assert to_events(useless) == []


@pytest.mark.parametrize(
    "bad", [[], {"message": "hi"}, update(text=5), update(text="a", date=-1), update(text="a", chat={})]
)
def test_a_malformed_update_is_a_bad_record(bad):
    with pytest.raises(BadRecord):
        to_events(bad)


def test_reading_updates_loads_no_network_library():
    code = "import sys, reticent.streams.connectors.telegram.updates; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "content", [{"hologram": {}}, {"hologram": {}, "caption": ""}, {"rich_message": {"blocks": [{"type": "hologram"}]}}]
)
def test_content_of_an_unknown_kind_is_still_a_message(content):
    unknown = []
    [event] = to_events(update(**content), on_unknown=unknown.append)
    assert (event.text, unknown) == ("", ["hologram"])


def test_a_detail_that_is_new_is_not_taken_for_content():
    unknown = []
    assert to_events(update(text="hi", sparkle_count=3), on_unknown=unknown.append)[0].text == "hi"
    assert unknown == []


def test_entities_that_leave_the_text_are_cut_to_it():
    spans = [{"type": "code", "offset": at, "length": length} for at, length in ((-1, 2), (1, 10**30), (9, 1), (1, -1))]
    assert message(text="abc", entities=spans).verbatim == ((1, 3),)


def test_attachments_a_quote_hidden_links_and_the_title():
    file = {"file_id": "f", "file_name": "a.pdf", "mime_type": "application/pdf", "file_size": 5}
    link = {"type": "text_link", "offset": 0, "length": 4, "url": "https://a.example"}
    parent = {"message_id": 3, "voice": {"file_id": "v"}}
    event = message(
        caption="here", caption_entities=[link], document=file, reply_to_message=parent, quote={"text": "q"}
    )
    assert event.attachments == (Attachment("file", "a.pdf", "application/pdf", 5, "f"),)
    assert event.reply_to_attachments == (Attachment("voice", ref="v"),)
    assert (event.quote, event.links, event.chat_title) == ("q", ("https://a.example",), "Group")


def test_a_post_in_a_topic_has_its_title():
    root = {"message_id": 3, "forum_topic_created": {"name": "Help"}}
    assert message(text="hi", reply_to_message=root, message_thread_id=3, is_topic_message=True).topic == "Help"
