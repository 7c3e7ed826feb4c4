"""Joins rooms beside the sync loop. A server allows few joins, and no room should go unheard while one waits."""

import asyncio
import logging
from collections.abc import Iterable

from reticent.streams.connectors.base import MaybeSent, Notes, NotSent, Refused
from reticent.streams.connectors.matrix.api import MatrixApi

RETRY_SECONDS = 5
_NOTES = "invitation:"  # a sync names an invitation once, so it is stored until the room is joined

logger = logging.getLogger(__name__)


class Invitations:
    def __init__(self, api: MatrixApi, notes: Notes) -> None:
        self._api, self._notes = api, notes
        self._added = asyncio.Event()

    async def add(self, rooms: Iterable[str]) -> None:
        for room in rooms:
            await self._notes.note(_NOTES + room, room.encode())
            self._added.set()

    async def accept(self) -> None:
        """Until cancelled."""
        while True:
            self._added.clear()
            for name, room in (await self._notes.recall_all(_NOTES)).items():
                await self._join(room.decode())
                await self._notes.note(name, None)
            await self._added.wait()

    async def _join(self, room: str) -> None:
        while True:
            try:
                await self._api.call("POST", ("rooms", room, "join"), object, json={})
                return
            except NotSent as error:
                await asyncio.sleep(error.retry_after or RETRY_SECONDS)
            except (Refused, MaybeSent) as error:  # one room on a dead server must not stop the others
                if error.reason == "unauthorized":
                    raise
                logger.warning("cannot join Matrix room %r (%s)", room, error.reason)
                return
