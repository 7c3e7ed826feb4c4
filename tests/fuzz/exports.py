"""Every other chat log: Telegram Desktop's JSON and HTML, Bot API updates, DiscordChatExporter and our own events."""

import json
from pathlib import Path

from tests.fuzz.logs import read_checked
from tests.support.telegram_html import card, div, forward, message, page, picture, reply, service, text

PATH = Path("/exports/chats/chat_01/messages.html")
# Values of the wrong type or size, to put where a right one stands.
_VALUES = (
    "null",
    "true",
    "-1",
    "1e999",
    "9" * 30,
    "0.5",
    '""',
    "[]",
    "{}",
    "[[]]",
    "[{}]",
    '"\\ud83d"',
    '"\\u0000"',
    '"²"',
)
WORDS = [
    *_VALUES,
    *(
        '"type":',
        '"text":',
        '"blocks":',
        '"cells":',
        '"user_id":',
        '"unsupported"',
        '"migrate_to_chat_id":',
        '"quote":',
    ),
    *("<br>", "<pre>", "</div>", '<div class="', "&#0;", "&#xd800;", "&amp;", "<!--", "<script>", "<td>", "<?", "\r\n"),
    *("media_wrap", "from_name", "forwarded body", "rich_message", "UTC-99:99", "31.02.0000", " via @a", "٣"),
]
_RICH = {
    "blocks": [
        {"type": "paragraph", "text": {"type": "concat", "text": [{"type": "code", "text": "a"}, "b"]}},
        {"type": "list", "items": [{"task_state": "checked", "text": {"user_id": "8", "text": "Bo"}}]},
        {"type": "table", "rows": [{"cells": [{"text": "c"}]}], "cells": [[{"text": "d"}]]},
    ]
}
_POSTS = (
    {"text": ["😀", {"type": "code", "text": "a"}, {"type": "mention_name", "text": "Bo", "user_id": 8}]},
    {"rich_message": _RICH, "reply_to_message_id": 1, "forwarded_from": None},
    {"file": "files/a.ogg", "file_name": "a.ogg", "file_size": 5, "media_type": "voice_message", "mime_type": "a/b"},
    {"photo": "photos/a.jpg", "poll": {"question": "Why?"}, "new": {}},
    {"text": [{"type": "text_link", "text": "a", "href": "b"}], "todo_list": {"title": ["c"]}, "place_name": "d"},
)
_USER = {"id": 7, "first_name": "Ada", "is_bot": True}
_UPDATES = (
    {"text": "😀 a", "entities": [{"type": "code", "offset": 3, "length": 1, "user": _USER}], "quote": {"text": "q"}},
    {"reply_to_message": {"message_id": 1, "from": _USER, "photo": [{"file_id": "f"}]}, "sticker": {"emoji": "👍"}},
    {"rich_message": _RICH, "message_thread_id": 1, "is_topic_message": True, "sender_chat": {"id": -5}},
    {"document": {"file_id": "f", "file_name": "a.pdf", "mime_type": "a/b", "file_size": 5}, "caption": "c"},
    {"migrate_to_chat_id": -1005, "new": {}},
)
_HTML = (
    message(1, "Ada", text('a<br><pre>b</pre><a href="c">c</a>')) + message(2, None, reply(1)),
    message(3, "Bo", forward("Cy", picture("photo_wrap", "a.jpg"))) + service(4, "This message is not supported"),
    message(5, "Bo", card("media_photo", "Sticker", "👍"), card("media_file", "a.pdf", "3.5 KB", "files/a.pdf")),
    message(6, "Bo", div("text rich_message", "<p>\na\n</p><table><tr><td>b</td><td>c</td></tr></table>")),
)


def seeds():
    post = {"id": 2, "type": "message", "date": "2026-01-01T15:00:00", "from": "Ada", "from_id": "user7"}
    chats = [{"name": "Home", "type": "private_supergroup", "id": 5, "messages": [post | one]} for one in _POSTS]
    sent = {"message_id": 2, "date": 1000, "chat": {"id": -5, "type": "group", "title": "Home"}, "from": _USER}
    updates = [{"update_id": 1, "message": sent | fields} for fields in _UPDATES]
    discord = {"id": "2", "type": "Reply", "timestamp": "2026-01-01T15:00:00+03:00", "author": {"id": "7", "name": "a"}}
    discord |= {"content": "hi", "reference": {"messageId": "1"}, "mentions": [{"id": "8"}]}
    discord |= {"attachments": [{"fileName": "a.png", "url": "files/a.png", "fileSizeBytes": 5}]}
    event = {"type": "message", "chat": "c", "id": 1, "ts": "2026-01-01T00:00Z", "author": {"id": 7}, "text": "hi"}
    documents = [*chats, {"chats": {"list": chats[:2]}}, *updates, {"ok": True, "result": updates[:2]}, event, [event]]
    documents.append({"guild": {}, "channel": {"id": "4", "type": "GuildTextChat", "name": "x"}, "messages": [discord]})
    for number, document in enumerate(documents):
        yield json.dumps(document, ensure_ascii=False, indent=0 if number % 3 == 0 else None).encode()
    yield from (page(messages).encode() for messages in _HTML)


def check(data):
    read_checked(data, PATH)


def mutate(data, dice):
    """Puts a wrong value into a document that is still valid JSON, which changes of single bytes seldom do."""
    try:
        document = json.loads(data)
        holder = document
        while (
            isinstance(child := holder[key := dice.choice(_keys(holder))], dict | list)
            and child
            and dice.random() < 0.9
        ):
            holder = child
        holder[key] = json.loads(dice.choice([*_VALUES, json.dumps("x" * 300), json.dumps(holder)]))
        return json.dumps(document).encode()
    except (ValueError, TypeError, IndexError, RecursionError):
        return None


def _keys(holder):
    return list(holder) if isinstance(holder, dict) else range(len(holder))
