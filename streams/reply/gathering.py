"""Adds to the fold's prompt what a reply needs and deciding did not."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from reticent.schemas.outputs import Prompt
from reticent.streams.connectors.base import Connector

FETCH_SECONDS = 20

Picture = tuple[str, bytes]  # its media type and bytes


class Gathered(NamedTuple):
    prompt: Prompt  # as the writer and the reply policy see it
    pictures: tuple[Picture, ...] = ()


class Gatherer:
    """`connectors` is keyed by source. Pictures are fetched only `with_pictures`."""

    def __init__(self, connectors: Mapping[str, Connector] = {}, *, with_pictures: bool = False) -> None:
        self._connectors, self._with_pictures = connectors, with_pictures

    async def gather(self, prompt: Prompt) -> Gathered:
        return Gathered(prompt, await self._pictures(prompt))

    async def _pictures(self, prompt: Prompt) -> tuple[Picture, ...]:
        if not (self._with_pictures and (connector := self._connectors.get(prompt.source))):
            return ()
        fetches = (asyncio.wait_for(connector.fetch_image(ref), FETCH_SECONDS) for ref in prompt.images)
        # Without its picture a question still gets an answer, which says that the model cannot see it.
        fetched = await asyncio.gather(*fetches, return_exceptions=True)
        return tuple(picture for picture in fetched if isinstance(picture, tuple))
