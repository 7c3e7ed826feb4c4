"""Turns a prompt into a reply that the policy accepts, or into a picture that fits one record."""

import asyncio
from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

from reticent.processors.context import conversation
from reticent.processors.context.wording import UNSEEN_IMAGE
from reticent.processors.reply import CORRECTIONS, Verdict, judge
from reticent.schemas.outputs import Prompt
from reticent.streams.llm.client import LlmClient, LlmFailed, Meter

Picture = tuple[str, bytes]  # its media type and bytes

MAX_IMAGE_BYTES = 360 * 1024  # in base64, with the rest of its record, under 512 KiB
MAX_IMAGE_PIXELS = 4096 * 4096
_SHRINKING = ((1536, 85), (1280, 75), (1024, 70), (768, 60), (512, 60))  # the longer side, and the JPEG quality


async def write_reply(client: LlmClient, prompt: Prompt, meter: Meter, pictures: Sequence[Picture] = ()) -> Verdict:
    """A faulty reply gets one more try. It raises `LlmFailed` when no model answers."""
    verdict = judge(await _ask(client, prompt, meter, pictures, ""), prompt)
    if verdict.fault in CORRECTIONS:
        verdict = judge(await _ask(client, prompt, meter, pictures, CORRECTIONS[verdict.fault]), prompt)
    return verdict


async def _ask(client: LlmClient, prompt: Prompt, meter: Meter, pictures: Sequence[Picture], correction: str) -> str:
    if not pictures:
        return await client.complete(conversation(prompt, [UNSEEN_IMAGE if prompt.images else "", correction]), meter)
    # Bytes, never a link: a platform's file URL holds the bot's token.
    urls = [f"data:{media_type};base64,{b64encode(data).decode()}" for media_type, data in pictures]
    try:
        return await client.complete(
            conversation(prompt, [correction], urls), meter, model=client.settings.vision_model
        )
    except LlmFailed:
        return await _ask(client, prompt, meter, (), correction)


async def draw_picture(client: LlmClient, prompt: Prompt, meter: Meter) -> bytes:
    if not client.settings.image_model:
        raise LlmFailed("no_image_model")
    return await asyncio.to_thread(_fitted, await client.draw(prompt.user, meter))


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
