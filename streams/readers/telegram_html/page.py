"""Reads one page, a message at a time."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from reticent.schemas.codec import dead_letter
from reticent.schemas.errors import BadRecord
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.readers.base import Numbered, ReadContext, rewind
from reticent.streams.readers.telegram_html.elements import Element, find, words_of
from reticent.streams.readers.telegram_html.message import to_message

# The export escapes every `<` that people write, so this can only be the start of a message.
_MESSAGE = re.compile(rb"""<div\s[^<>]{0,200}class=["']message\s+(?:default|service)""")
_HISTORY = re.compile(rb"""<div\s[^<>]{0,200}class=["'](?:history|page_body chat_page)["']""")
_LONGEST_START = 300
_PIECE_BYTES = 64 * 1024
_UNSUPPORTED = "This message is not supported"
_ACCOUNT_CHAT = re.compile(r"chat_\d+")


def is_chat_page(head: bytes) -> bool:
    return head.lstrip().startswith(b"<") and bool(_MESSAGE.search(head) or _HISTORY.search(head))


def read(file: IO[bytes], path: Path, context: ReadContext) -> Iterator[Numbered]:
    from lxml import etree  # a replay of any other format does without it

    parse = partial(etree.fromstring, parser=etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True))
    blocks = _blocks(file)
    _, block = next(blocks)
    chat = _chat_of(parse(block + b"<br>"), path, context)
    for line, block in blocks:
        try:
            element = _message_element(block, parse)
            if "default" in element.get("class"):
                yield line, to_message(element, chat, context)
            elif words_of(element).text.startswith(_UNSUPPORTED):
                context.unsupported += 1
        except BadRecord as error:
            yield line, dead_letter(block, str(error))
    if b"</html>" not in block[-1000:].lower():
        context.note(f"{path} has no end, so its last messages may be missing")


def _blocks(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The page's head and then each message, with its first line. One that is too long is cut past the limit."""
    block, first_line, line = bytearray(), 1, 1
    for piece in _pieces(file):
        start = 0
        for end in [*(found.start() for found in _MESSAGE.finditer(piece)), None]:
            if len(block) <= MAX_RECORD_BYTES:
                block += piece[start:end]
            line += piece.count(b"\n", start, end)
            if end is not None:
                yield first_line, bytes(block)
                block, first_line, start = bytearray(), line, end
    yield first_line, bytes(block)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    """The file in pieces, none of which ends inside the tag that starts a message."""
    rewind(file)
    rest = b""
    for more in iter(partial(file.read, _PIECE_BYTES), b""):
        piece = rest + more
        cut = piece.rfind(b"<", -_LONGEST_START)
        piece, rest = (piece, b"") if cut < 0 else (piece[:cut], piece[cut:])
        yield piece
    yield rest


def _message_element(block: bytes, parse: Callable[[str], Element]) -> Element:
    if len(block) > MAX_RECORD_BYTES:
        raise BadRecord("the message is over 1 MiB")
    if block.count(b"<div") > block.count(b"</div"):
        raise BadRecord("the message is cut short")
    try:
        element = find(parse(block.decode()), "message")
    except UnicodeDecodeError:
        raise BadRecord("the message is not UTF-8 text; save the page as UTF-8") from None
    if element is None:
        raise BadRecord("not a message of a Telegram export")
    return element


def _chat_of(head: Element, path: Path, context: ReadContext) -> str:
    """The export has no ids, so a chat goes by its title. Namesakes in one account also get their folders' names."""
    folder = path.absolute().parent
    title = words_of(find(find(head, "page_header"), "text")).text or folder.name or "chat"
    chat = title = title.encode(errors="replace").decode()[:100]
    if (
        _ACCOUNT_CHAT.fullmatch(folder.name)
        and context.first_folders.setdefault((folder.parent, title), folder) != folder
    ):
        chat = f"{title} ({folder.name[:20]})"
    context.titles[chat] = title
    return chat
