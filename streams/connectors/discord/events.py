"""Discord's messages, edits and deletions as our events."""

import re
import time

import discord

from reticent.schemas.events import Author, Delete, Edit, Message
from reticent.streams.connectors.admins import may_be_command
from reticent.streams.connectors.base import MAX_IMAGE_BYTES

_MENTION = re.compile(r"<@[!&]?(\d+)>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


class Account:
    """The bot on Discord, and what it makes of the things that it hears."""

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
        author, text = message.author, self._text(message)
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
            mentions=tuple(str(user.id) for user in message.mentions),
            private=private,
            image=_image_ref(message),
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


def image_of(message: discord.Message) -> discord.Attachment | None:
    images = (file for file in message.attachments if (file.content_type or "").startswith("image/"))
    return next((image for image in images if image.size <= MAX_IMAGE_BYTES), None)


def _image_ref(message: discord.Message) -> str | None:
    return f"{message.channel.id}/{message.id}" if image_of(message) else None
