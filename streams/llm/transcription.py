"""Turns speech into text, on any OpenAI-compatible audio server."""

import logging

import msgspec
from msgspec.structs import replace

from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.meter import Meter
from reticent.streams.llm.server import KEY_VARIABLE, LlmServer

AUDIO_KEY_VARIABLE = "RETICENT_AUDIO_API_KEY"
MAX_TRANSCRIPT_CHARS = 32_000

# Servers tell the format by the file's name, which a voice note lacks.
_EXTENSIONS = {"mpeg": "mp3", "mp3": "mp3", "mp4": "mp4", "m4a": "m4a", "wav": "wav", "flac": "flac", "webm": "webm"}

logger = logging.getLogger(__name__)


class _Transcription(msgspec.Struct):
    text: str


class Transcriber:
    def __init__(self, settings: Llm, key_variable: str) -> None:
        self._server, self._model = LlmServer(settings, key_variable), settings.model

    async def transcribe(self, audio: bytes, media_type: str, meter: Meter) -> str:
        """Raises `LlmFailed`."""
        subtype = media_type.partition(";")[0].rpartition("/")[2].strip().lower().removeprefix("x-")
        file = (f"speech.{_EXTENSIONS.get(subtype, 'ogg')}", audio)

        async def once() -> str:
            return await self._server.call(
                "audio/transcriptions",
                {"model": self._model},
                lambda body: msgspec.json.decode(body, type=_Transcription).text,
                meter,
                file=file,
            )

        try:
            return (await self._server.retry(once, after_timeout=False)).strip()[:MAX_TRANSCRIPT_CHARS]
        except LlmFailed as failure:
            logger.warning("Speech is not transcribed: %s. `reticent doctor` checks the audio server", failure.reason)
            raise

    async def close(self) -> None:
        await self._server.close()


def open_transcriber(deployment: Deployment) -> Transcriber | None:
    """None without `audio.model`. The LLM's key and headers go to the LLM's own server alone."""
    audio, llm = deployment.audio, deployment.llm
    if not audio.model:
        return None
    if not (audio.base_url or llm.base_url):
        raise BadSettings("audio.model needs audio.base_url or llm.base_url")
    server = Llm(base_url=audio.base_url, attempts=llm.attempts) if audio.base_url else llm
    try:
        settings = replace(server, model=audio.model, timeout_seconds=audio.timeout_seconds)
        return Transcriber(settings, AUDIO_KEY_VARIABLE if audio.base_url else KEY_VARIABLE)
    except BadSettings as error:
        raise BadSettings(str(error).replace("llm.", "audio.") if audio.base_url else str(error)) from None
