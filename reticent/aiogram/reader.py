"""aiogram's messages as our events."""

import logging
from contextlib import suppress

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiogram.types import Message
from msgspec.structs import replace

from reticent.schemas import events
from reticent.schemas.errors import BadRecord
from reticent.streams.connectors.intake import LogNotes
from reticent.streams.connectors.telegram.reader import UpdateReader
from reticent.streams.log import Log

logger = logging.getLogger(__name__)


class Reader:
    def __init__(self, log: Log) -> None:
        self._notes = LogNotes(log, "aiogram", namespace="")
        self._readers: dict[str, UpdateReader] = {}

    async def read(self, bot: Bot, message: Message) -> events.Message | None:
        """None for a service message."""
        fields = message.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
        if (source := source_of(bot)) not in self._readers:
            self._readers[source] = UpdateReader(source, self._notes)
        try:
            found = await self._readers[source].read({"message": fields})
        except BadRecord as error:
            logger.warning("A message passes undecided: %s", error)
            return None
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
