"""Reads the pages that a message links to."""

import asyncio
import re
import socket
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from reticent.schemas.material import Document
from reticent.streams.reply.gathering.addresses import is_public
from reticent.streams.retrieval.archive import Post
from reticent.streams.retrieval.documents import DocumentReader, Unreadable, format_of
from reticent.streams.retrieval.documents.reader import too_large

if TYPE_CHECKING:
    from aiohttp import AddrInfoType, ClientResponse
    from aiohttp.abc import AbstractResolver

MAX_LINKS = 2
MAX_PAGE_BYTES = 5 * 1024 * 1024
MAX_REDIRECTS = 5
FETCH_SECONDS = 10.0
NAME_CHARS = 300

_URL = re.compile(r"https?://(?:[^\s<>\"`()\[\]，。！？、]|\([^\s()]*\)|(?<=//)\[[\da-f:.]+\])+", re.IGNORECASE)
_HEADERS = {"User-Agent": "Reticent", "Accept": "text/html, text/plain, application/pdf, */*;q=0.1"}


class _NotPublic(Exception):
    """It is no OSError, so that aiohttp passes it on and tries no other address."""


def links_in(posts: Iterable[Post]) -> list[str]:
    found = (url.rstrip(".,;:!?'*") for post in posts for url in _URL.findall(" ".join([post.line.text, *post.links])))
    return list(dict.fromkeys(found))[:MAX_LINKS]


class LinkReader:
    """`may_connect` is asked about the address of every connection, as its socket is made.

    So the check comes after each redirect and after DNS, and a name cannot resolve differently for the connection.
    """

    def __init__(
        self,
        reader: DocumentReader,
        may_connect: Callable[[str], bool] = is_public,
        resolver: "AbstractResolver | None" = None,
    ) -> None:
        self._reader, self._may_connect, self._resolver = reader, may_connect, resolver

    async def read(self, url: str) -> Document:
        try:
            data, media_type = await self._fetch(url)
            text = await self._reader.read(data, format_of("", media_type) or "text")
        except Unreadable as why:
            return Document("link", url[:NAME_CHARS], note=str(why))
        return Document("link", url[:NAME_CHARS], *text)

    async def _fetch(self, url: str) -> tuple[bytes, str]:
        """A session of its own, so that nothing of one page, such as a cookie, reaches another."""
        import aiohttp

        connector = aiohttp.TCPConnector(
            socket_factory=self._socket, resolver=self._resolver, happy_eyeballs_delay=None
        )
        try:
            async with (
                asyncio.timeout(FETCH_SECONDS),
                aiohttp.ClientSession(connector=connector, headers=_HEADERS) as session,
                session.get(url, max_redirects=MAX_REDIRECTS + 1) as response,
            ):
                return await _body(response), response.content_type
        except _NotPublic:
            raise Unreadable("its address is not a public one") from None
        except TimeoutError:
            raise Unreadable("its server does not answer in time") from None
        except (aiohttp.ClientError, OSError, ValueError):
            raise Unreadable("it cannot be fetched") from None

    def _socket(self, found: "AddrInfoType") -> socket.socket:
        family, kind, protocol, _, address = found
        if not self._may_connect(str(address[0])):
            raise _NotPublic
        return socket.socket(family, kind, protocol)


async def _body(response: "ClientResponse") -> bytes:
    if not response.ok:
        raise Unreadable(f"its server answers with status {response.status}")
    if response.content_type.startswith(("image/", "audio/", "video/")):
        raise Unreadable("it is not a page or a document")
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise Unreadable(too_large(MAX_PAGE_BYTES))
    return bytes(body)
