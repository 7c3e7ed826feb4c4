"""Discord's messages, edits and deletions as our events."""

import re
import time

import discord

from reticent.schemas.events import Attachment, Author, Delete, Edit, Message
from reticent.streams.connectors.admins import may_be_command
from reticent.streams.connectors.base import MAX_IMAGE_BYTES

_MENTION = re.compile(r"<@[!&]?(\d+)>")
_MASKED_LINK = re.compile(r"\]\(<?(https?://(?:[^\s()<>]|\([^\s()]*\))+)>?\)")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


class Account:
    """The bot's account, which the conversion needs: it names the source, and the bot's role stands for it."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client

    @property
    def user(self) -> discord.ClientUser:
        assert self._client.user is not None, "not signed in"
        return self._client.user

    @property
    def source(self) -> str:
        return f"discord:{self.user.id}"

    def is_from_another(self, message: discord.Message) -> bool:
        return not message.is_system() and message.author.id != self.user.id

    def message(self, message: discord.Message) -> Message:
        author, channel, text = message.author, message.channel, self._text(message)
        private = message.channel.type is discord.ChannelType.private
        reference = message.reference if message.type is discord.MessageType.reply else None
        parent = reference.resolved if reference and isinstance(reference.resolved, discord.Message) else None
        manages = isinstance(author, discord.Member) and author.guild_permissions.manage_guild
        is_admin = manages or (private and may_be_command(text))
        return Message(
            source=self.source,
            chat=str(message.channel.id),
            id=str(message.id),
            ts=message.created_at.timestamp(),
            author=Author(str(author.id), author.display_name, author.name, author.bot, is_admin),
            text=text,
            reply_to=str(reference.message_id) if reference else None,
            reply_to_author=str(parent.author.id) if parent else None,
            reply_to_text=self._text(parent) if parent else "",
            reply_to_image=_image_ref(parent) if parent else None,
            reply_to_attachments=_attachments(parent) if parent else (),
            mentions=tuple(str(user.id) for user in message.mentions),
            thread=str(channel.id) if isinstance(channel, discord.Thread) else None,
            private=private,
            image=_image_ref(message),
            attachments=_attachments(message),
            links=tuple(_MASKED_LINK.findall(text)),
            chat_title=_title(channel),
            topic=channel.name if isinstance(channel, discord.Thread) else getattr(channel, "topic", None) or "",
            forwarded=bool(message.message_snapshots) or message.flags.is_crossposted,
        )

    def edit(self, message: discord.Message) -> Edit | None:
        """None for an update that nobody else wrote, such as a link's preview."""
        if not (message.edited_at and self.is_from_another(message)):
            return None
        chat, ts = str(message.channel.id), message.edited_at.timestamp()
        return Edit(source=self.source, chat=chat, id=str(message.id), ts=ts, text=self._text(message))

    def deletion(self, channel: int, message: int) -> Delete:
        return Delete(source=self.source, chat=str(channel), id=str(message), ts=time.time())

    def _text(self, message: discord.Message) -> str:
        """As a person reads it. The bot's own role, which the client offers beside the bot, stands for the bot."""
        names = {str(user.id): user.name for user in message.mentions}
        for role in message.role_mentions:
            names[str(role.id)] = self.user.name if role.tags and role.tags.bot_id == self.user.id else role.name
        text = message.content or "\n".join(snapshot.content for snapshot in message.message_snapshots)
        text = _MENTION.sub(lambda found: f"@{names[found[1]]}" if found[1] in names else found[0], text)
        return _CUSTOM_EMOJI.sub(r"\1", text)


def file_of(message: discord.Message, attachment: str) -> discord.Attachment | None:
    """The attachment with this id, or with none given, the message's image."""
    if attachment:
        return next((file for file in _files(message) if str(file.id) == attachment), None)
    images = (file for file in _files(message) if (file.content_type or "").startswith("image/"))
    return next((image for image in images if image.size <= MAX_IMAGE_BYTES), None)


def _files(message: discord.Message) -> list[discord.Attachment]:
    return [file for holder in (message, *message.message_snapshots) for file in getattr(holder, "attachments", ())]


def _image_ref(message: discord.Message) -> str | None:
    return f"{message.channel.id}/{message.id}" if file_of(message, "") else None


def _attachments(message: discord.Message) -> tuple[Attachment, ...]:
    image = file_of(message, "")
    files = [_attachment(message, file) for file in _files(message) if file is not image]
    others = [Attachment("sticker", sticker.name) for sticker in message.stickers]
    return (*files, *others, *([Attachment("poll", message.poll.question)] if message.poll else []))


def _attachment(message: discord.Message, file: discord.Attachment) -> Attachment:
    media_type = (file.content_type or "").partition(";")[0][:128]
    family = media_type.partition("/")[0]
    kind = "voice" if message.flags.voice else family if family in ("audio", "video", "image") else "file"
    return Attachment(kind, file.filename, media_type, file.size, f"{message.channel.id}/{message.id}/{file.id}")


def _title(channel: object) -> str:
    """The server and the channel, which for a thread is its parent."""
    shown = channel.parent if isinstance(channel, discord.Thread) else channel
    return f"{shown.guild.name} #{shown.name}" if isinstance(shown, discord.abc.GuildChannel) else ""
