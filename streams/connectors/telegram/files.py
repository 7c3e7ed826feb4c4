"""Downloads a file. A self-hosted Bot API server serves none: it leaves them in its folder, under the bot's token."""

import asyncio
import logging
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from reticent.schemas.deployment import Telegram
from reticent.streams.connectors.base import Refused
from reticent.streams.connectors.telegram.api import BotApi

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")

logger = logging.getLogger(__name__)


class _Stored(Struct):
    file_path: str = ""
    file_size: int = 0


async def fetch_file(api: BotApi, settings: Telegram, token: str, file_id: str, max_bytes: int) -> bytes:
    stored = await api.call("getFile", _Stored, file_id=file_id)
    if stored.file_size > max_bytes:
        raise Refused("too_large")
    relative = stored.file_path.rpartition(f"/{token}/")[2]  # with --local, the server gives the whole path
    try:
        if path := _on_disk(settings, token, stored.file_path, relative):
            return await asyncio.to_thread(_read, path, max_bytes)
        return await api.download(relative, max_bytes)
    except Refused as error:
        if error.reason == "not_found" and settings.api_url != Telegram().api_url:
            logger.warning(
                "cannot get a file from the Bot API server at telegram.api_url: set telegram.files_path to the "
                "server's folder (its --dir), and let this user read it"
            )
        raise


def _on_disk(settings: Telegram, token: str, given: str, relative: str) -> Path | None:
    """A server on another machine must not be able to name any file of this one."""
    if ".." in Path(given).parts:
        return None
    if settings.files_path:
        return Path(settings.files_path, token, relative.lstrip("/"))
    is_trusted = relative != given or urlsplit(settings.api_url).hostname in _THIS_MACHINE
    return Path(given) if is_trusted and Path(given).is_absolute() and _is_file(Path(given)) else None


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _read(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError:  # its text holds the path, and so the token
        raise Refused("not_found") from None
    if len(content) > max_bytes:
        raise Refused("too_large")
    return content
