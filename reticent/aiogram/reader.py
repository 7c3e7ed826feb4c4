"""aiogram's messages as our events."""

import logging
from contextlib import suppress

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiogram.types import Message
from msgspec.structs import replace

from reticent.schemas import events
from reticent.schemas.errors import BadRecord
from reticent.streams.connectors.telegram.updates import to_events
from reticent.streams.log import Log

_NOTES = "aiogram:alias:"

logger = logging.getLogger(__name__)


class Reader:
    """It remembers the first id of each group that became a supergroup."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._aliases: dict[str, str] = {}

    async def recover(self) -> None:
        for note, first_id in (await self._log.notes(_NOTES)).items():
            self._aliases[note.removeprefix(_NOTES)] = first_id.decode()

    async def read(self, bot: Bot, message: Message) -> events.Message | None:
        """None for a service message."""
        fields = message.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
        try:
            found = to_events({"message": fields}, source_of(bot), self._aliases)
        except BadRecord as error:
            logger.warning("A message passes undecided: %s", error)
            return None
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            chat = str(message.migrate_to_chat_id or message.chat.id)
            await self._log.note(_NOTES + chat, self._aliases[chat].encode())
        return next((event for event in found if isinstance(event, events.Message)), None)


def source_of(bot: Bot) -> str:
    return f"telegram:{bot.id}"


async def with_rights(event: events.Message, message: Message) -> events.Message:
    if event.private or event.author.is_admin:
        return event
    with suppress(TelegramAPIError):
        is_admin = event.author.id in {str(admin.user.id) for admin in await message.chat.get_administrators()}
        return replace(event, author=replace(event.author, is_admin=is_admin))
    return event
