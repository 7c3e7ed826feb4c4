"""Fetches what a message carries from its platform, and reads or transcribes it."""

import asyncio

from reticent.processors.context.wording import NOT_AT_HAND
from reticent.schemas.events import Attachment
from reticent.schemas.material import Document
from reticent.streams.connectors.base import Connector, PlatformError
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter
from reticent.streams.llm.transcription import Transcriber
from reticent.streams.retrieval.documents import MAX_BYTES, DocumentReader, Unreadable, format_of
from reticent.streams.retrieval.documents.reader import too_large

FETCH_SECONDS = 30


class AttachmentReader:
    def __init__(self, reader: DocumentReader, transcriber: Transcriber | None) -> None:
        self._reader, self._transcriber = reader, transcriber
        self.hears = transcriber is not None

    async def read(self, attachment: Attachment, connector: Connector | None, meter: Meter) -> Document:
        """What cannot be read is still named, with the reason."""
        try:
            if attachment.is_speech:
                return Document(attachment.kind, attachment.name, await self._transcribe(attachment, connector, meter))
            if attachment.kind != "file" or not (format := format_of(attachment.name, attachment.media_type)):
                raise Unreadable("only text files, PDFs and web pages can")
            text = await self._reader.read(await _fetch(attachment, connector), format)
        except Unreadable as why:
            return Document(attachment.kind, attachment.name, note=str(why))
        return Document(attachment.kind, attachment.name, *text)

    async def _transcribe(self, attachment: Attachment, connector: Connector | None, meter: Meter) -> str:
        if not self._transcriber:
            raise Unreadable("you have no means to hear it")
        audio = await _fetch(attachment, connector)
        try:
            text = await self._transcriber.transcribe(audio, attachment.media_type, meter)
        except LlmFailed:
            raise Unreadable("transcribing it has failed") from None
        if not text:
            raise Unreadable("no words can be heard in it")
        return text


async def _fetch(attachment: Attachment, connector: Connector | None) -> bytes:
    if attachment.size > MAX_BYTES:
        raise Unreadable(too_large(MAX_BYTES))
    if not (connector and attachment.ref):
        raise Unreadable(NOT_AT_HAND)
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            return await connector.fetch_file(attachment.ref, MAX_BYTES)
    except (PlatformError, TimeoutError) as error:
        is_large = isinstance(error, PlatformError) and error.reason == "too_large"
        raise Unreadable(too_large(MAX_BYTES) if is_large else "it cannot be downloaded") from None
