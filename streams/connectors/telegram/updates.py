"""Bot API updates to events.

A group that becomes a supergroup gets a new id and numbers its messages from 1 again. It keeps its first id here, and
its later messages are called `<new chat id>:<message id>`, which cannot collide and says where a reply must go.

Telegram puts all direct messages to a channel into one chat. Here each subscriber's are a private chat of their own,
called `<chat id>/<topic id>`.
"""

from collections.abc import MutableMapping
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Author, Edit, Message
from reticent.schemas.fields import Id, ImageRef, Timestamp
from reticent.streams.connectors.telegram.attachments import IMAGE_TYPES, attachments_of
from reticent.streams.connectors.telegram.kinds import OnUnknown, is_spoken, log_unknown
from reticent.streams.connectors.telegram.rich_text import from_rich_message
from reticent.streams.connectors.telegram.text import Entity, User, Words, from_entities

UPDATE_KINDS = ("message", "edited_message")
KEPT_POSTS = 200  # of a chat's channel posts; under an older one, only a direct comment finds its thread


class _Chat(Struct):
    id: int
    type: str = ""
    title: str | None = None
    username: str | None = None


class _File(Struct):
    file_id: ImageRef
    width: int = 0
    mime_type: str | None = None


class _Labelled(Struct):
    """A sticker, die, poll or checklist."""

    emoji: str | None = None
    question: str | None = None
    title: str | None = None


class _Topic(Struct):
    name: str = ""


class _Quote(Struct):
    text: str = ""


class _DirectTopic(Struct):
    topic_id: int
    user: User | None = None


class _Content(Struct):
    message_id: int
    sender: User | None = field(name="from", default=None)
    sender_chat: _Chat | None = None
    is_automatic_forward: bool | None = None
    text: str | None = None
    entities: list[Entity] | None = None
    caption: str | None = None
    caption_entities: list[Entity] | None = None
    rich_message: dict[str, Any] | None = None
    sticker: _Labelled | None = None
    dice: _Labelled | None = None
    poll: _Labelled | None = None
    checklist: _Labelled | None = None
    photo: list[_File] | None = None
    document: _File | None = None
    forum_topic_created: _Topic | None = None


class _Message(_Content, kw_only=True):
    chat: _Chat
    date: Timestamp
    edit_date: Timestamp | None = None
    message_thread_id: int | None = None
    is_topic_message: bool | None = None
    direct_messages_topic: _DirectTopic | None = None
    reply_to_message: _Content | None = None
    quote: _Quote | None = None
    media_group_id: Id | None = None
    forward_origin: Any = None
    forward_date: Any = None  # before Bot API 7
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None


def to_events(
    update: Any,
    source: str = "",
    aliases: MutableMapping[str, str] | None = None,
    on_unknown: OnUnknown = log_unknown,
    posts: MutableMapping[str, list[int]] | None = None,
) -> list[Message | Edit]:
    """The events of one parsed update: none, when it is of no use. It raises `BadRecord` for a malformed one.

    `aliases` maps a supergroup's id to the id that it had as a group, and `posts` maps a chat's id to the channel
    posts in it. Updates add to both, so pass the same mappings for every update of one bot. `on_unknown` is given the
    name of each kind of content that cannot be read.
    """
    if not isinstance(update, dict):
        raise BadRecord("a Telegram update must be a JSON object")
    kind = next((kind for kind in UPDATE_KINDS if update.get(kind) is not None), None)
    if kind is None:
        return []
    aliases = {} if aliases is None else aliases
    try:
        message = msgspec.convert(update[kind], _Message)
        words = _words(message, on_unknown)
        quoted = _words(message.reply_to_message, lambda _: None).text if message.reply_to_message else ""
        attachments = attachments_of(update[kind])
        parents_attachments = attachments_of(update[kind].get("reply_to_message") or {})
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadRecord(f"not a Telegram {kind}: {str(error)[:300]}") from None
    here = str(message.chat.id)
    if message.migrate_to_chat_id:
        aliases[str(message.migrate_to_chat_id)] = here
    if message.migrate_from_chat_id:
        aliases[here] = str(message.migrate_from_chat_id)
    if not is_spoken(update[kind], on_unknown):
        return []
    direct = message.direct_messages_topic
    chat = f"{here}/{direct.topic_id}" if direct else aliases.get(here, here)
    if kind == "edited_message":
        ts = message.edit_date or message.date
        return [Edit(source=source, chat=chat, id=message_id(chat, here, message.message_id), ts=ts, text=words.text)]
    thread = _thread(message, [] if posts is None else posts.setdefault(here, []))
    event = _to_message(message, source, chat, thread, words, quoted)
    return [replace(event, attachments=attachments, reply_to_attachments=parents_attachments if event.reply_to else ())]


def chat_of(update: Any) -> str:
    """Telegram's id of an update's chat, or "" if it has none that can be read."""
    match update:
        case {"message": {"chat": {"id": int(chat)}}} | {"edited_message": {"chat": {"id": int(chat)}}}:
            return str(chat)
    return ""


def message_id(chat: str, current: str, number: int) -> str:
    """Our id for a message of the chat that was first called `chat` and is now called `current`."""
    return str(number) if chat.partition("/")[0] == current else f"{current}:{number}"


def locate(chat: str, message: str) -> tuple[str, str]:
    """Telegram's own ids of the chat and the message: the reverse of `message_id`."""
    current, _, number = message.rpartition(":")
    return current or chat.partition("/")[0], number


def _thread(message: _Message, posts: list[int]) -> str | None:
    """A forum topic, or the comments under a channel post. Telegram calls any chain of replies a thread as well."""
    for candidate in (message, message.reply_to_message):
        if candidate and candidate.is_automatic_forward and candidate.message_id not in posts:
            posts[:] = [*posts, candidate.message_id][-KEPT_POSTS:]
    root = message.message_thread_id
    return str(root) if root and (message.is_topic_message or root in posts) else None


def _to_message(message: _Message, source: str, chat: str, thread: str | None, words: Words, quoted: str) -> Message:
    here = str(message.chat.id)
    parent = message.reply_to_message
    topic = parent.forum_topic_created if parent else None
    # Every plain post in a topic is marked as a reply to the message that created the topic.
    if parent and message.is_topic_message and parent.message_id == message.message_thread_id:
        parent = None
    return Message(
        source=source,
        chat=chat,
        id=message_id(chat, here, message.message_id),
        ts=message.date,
        author=_author(message, here, chat),
        text=words.text,
        verbatim=words.verbatim,
        mentions=(*words.mentions, *_subscriber_spoken_to(message)),
        links=words.links,
        quote=message.quote.text if message.quote else "",
        chat_title=message.chat.title or "",
        topic=topic.name if topic else "",
        reply_to=message_id(chat, here, parent.message_id) if parent else None,
        reply_to_author=_author(parent, here, chat).id if parent else None,
        reply_to_text=quoted if parent else "",
        reply_to_image=_image(parent) if parent else None,
        thread=thread,
        private=message.chat.type == "private" or _is_from_subscriber(message),
        image=_image(message),
        album=message.media_group_id,
        forwarded=bool(message.forward_origin or message.forward_date or message.is_automatic_forward),
    )


def _subscriber_spoken_to(message: _Message) -> tuple[str, ...]:
    direct = message.direct_messages_topic
    return (str(direct.topic_id),) if direct and not _is_from_subscriber(message) else ()


def _is_from_subscriber(message: _Message) -> bool:
    """The channel's admins write in a subscriber's topic too, and their words are not for the bot."""
    direct, sender = message.direct_messages_topic, message.sender
    return bool(direct and sender and not message.sender_chat and (direct.user or sender).id == sender.id)


def _author(message: _Content, here: str, chat: str) -> Author:
    """With `sender_chat`, `from` is a stand-in that all of Telegram shares, so it must never identify anyone."""
    if behalf := message.sender_chat:
        anonymous_admin = str(behalf.id) == here
        identity = chat if anonymous_admin else str(behalf.id)
        return Author(identity, behalf.title or "", behalf.username or "", is_admin=anonymous_admin)
    if user := message.sender:
        name = f"{user.first_name} {user.last_name or ''}".strip()
        return Author(str(user.id), name, user.username or "", user.is_bot)
    return Author(chat)


def _words(message: _Content, on_unknown: OnUnknown) -> Words:
    if text := message.text or message.caption:
        return from_entities(text, message.entities or message.caption_entities or [])
    if message.rich_message:
        return from_rich_message(message.rich_message, on_unknown)
    label = message.sticker or message.dice or message.poll or message.checklist or _Labelled()
    return Words(label.emoji or label.question or label.title or "")


def _image(message: _Content) -> str | None:
    if message.photo:
        return max(message.photo, key=lambda size: size.width).file_id
    return message.document.file_id if message.document and message.document.mime_type in IMAGE_TYPES else None
