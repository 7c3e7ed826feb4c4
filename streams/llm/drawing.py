"""Has a picture drawn, and shrinks it to fit one record."""

import asyncio
from io import BytesIO

from reticent.streams.llm.client import LlmClient, LlmFailed, Meter

MAX_IMAGE_BYTES = 360 * 1024  # in base64, with the rest of its record, under 512 KiB
MAX_IMAGE_PIXELS = 4096 * 4096
_SHRINKING = ((1536, 85), (1280, 75), (1024, 70), (768, 60), (512, 60))  # the longer side, and the JPEG quality


async def draw_picture(client: LlmClient | None, description: str, meter: Meter) -> bytes:
    if client is None or not client.settings.image_model:
        raise LlmFailed("no_image_model")
    return await asyncio.to_thread(_fitted, await client.draw(description, meter))


def _fitted(data: bytes) -> bytes:
    from PIL import Image

    try:
        original = Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
        if original.width * original.height > MAX_IMAGE_PIXELS:
            raise LlmFailed("bad_image")
        image = original.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise LlmFailed("bad_image") from None
    for side, quality in _SHRINKING:
        if len(data) <= MAX_IMAGE_BYTES:
            break
        image.thumbnail((side, side))
        image.save(encoded := BytesIO(), "JPEG", quality=quality)
        data = encoded.getvalue()
    return data
