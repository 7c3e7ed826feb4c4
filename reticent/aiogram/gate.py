"""Keeps one router's handlers for the messages that are to be answered, and leaves all other handlers as they were."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from aiogram import Router
from aiogram.dispatcher.event.bases import SkipHandler

Handler = Callable[[Any, dict[str, Any]], Awaitable[Any]]

VISIT = "reticent_visit"  # its name among a handler's data


@dataclass
class Visit:
    """One pass of a message through the handlers."""

    is_repeat: bool = False  # the other handlers have had this message already
    has_reached_gate: bool = False


class Gate:
    """An inner middleware: aiogram calls it for each handler whose filters match, and tries the next if it skips."""

    def __init__(self, router: Router) -> None:
        self._router = router

    async def __call__(self, handler: Handler, message: Any, data: dict[str, Any]) -> Any:
        visit: Visit = data[VISIT]
        if data["event_router"] in self._router.chain_tail:
            visit.has_reached_gate = True
            if data["prompt"] is None:
                raise SkipHandler
        elif visit.is_repeat:
            raise SkipHandler
        return await handler(message, data)
