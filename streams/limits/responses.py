"""Caps the bodies that HTTP clients read."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import ClientResponse
    from httpx2 import Response


class BodyTooLarge(ValueError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is over {limit // 1024} KiB")


async def read_capped(response: "ClientResponse", limit: int) -> bytes:
    """The body, of at most so many bytes after decompression. aiohttp unpacks only as much as is read."""
    body = BytesIO()
    async for chunk in response.content.iter_any():
        body.write(chunk)
        if body.tell() > limit:
            response.close()
            raise BodyTooLarge(limit)
    return body.getvalue()


def capping(limit_of: Callable[["Response"], int]) -> dict[str, list[Callable[["Response"], Awaitable[None]]]]:
    """The `event_hooks` of an httpx2 client. It decompresses a megabyte at a time, but has no limit of its own."""

    async def cap(response: "Response") -> None:
        decoded, limit = response.aiter_bytes, limit_of(response)

        async def capped(chunk_size: int | None = None) -> AsyncGenerator[bytes]:
            size = 0
            async with aclosing(decoded(chunk_size)) as chunks:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > limit:
                        raise BodyTooLarge(limit)
                    yield chunk

        response.aiter_bytes = capped  # type: ignore[method-assign]  # every way of reading goes through it

    return {"response": [cap]}
