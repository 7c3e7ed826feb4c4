"""Cuts a response into the calls that a platform will take. The same response always gives the same parts."""

import re
from collections.abc import Iterator
from textwrap import dedent

from markdown_it.token import Token

from reticent.schemas.outputs import Response, action_id
from reticent.streams.connectors.base import File, Limits, Part
from reticent.streams.connectors.markdown import parser, units

MAX_MESSAGES = 8  # a longer reply would flood the chat, so it goes as its opening and a file

_parse = parser().disable("inline").parse
# Where to cut, best first: between paragraphs, lines, sentences, words.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"(?<=[.!?…])\s|(?<=[。！？])", r"\s")))
_INLINE = re.compile(r"`[^`\n]+`|\*\*[^*\n]+\*\*|\[[^\[\]\n]*\]\([^()\n]*\)")
_EXTENSIONS = {
    **{name: name for name in ("c", "cpp", "css", "go", "java", "js", "json", "py", "sh", "sql", "toml", "ts", "yaml")},
    **{"bash": "sh", "javascript": "js", "python": "py", "rust": "rs", "shell": "sh", "typescript": "ts"},
}


def parts_of(response: Response, limits: Limits) -> list[Part]:
    pieces = _fitted(response.text, limits)
    if response.image:
        pieces.insert(0, _image(response.image))
    keys = (action_id(response.key, response.id, response.kind, number) for number in range(len(pieces)))
    return [
        Part(key, file=piece) if isinstance(piece, File) else Part(key, piece)
        for key, piece in zip(keys, pieces, strict=True)
    ]


def _fitted(markdown: str, limits: Limits) -> list[str | File]:
    """Where a platform's escapes make a message longer, the reply is split into shorter ones."""
    limit, length = limits.text, limits.length or units
    while True:
        pieces = split(markdown, limit)
        if all(length(piece) <= limits.text for piece in pieces if isinstance(piece, str)):
            return pieces
        limit = limit * 3 // 4


def split(markdown: str, limit: int) -> list[str | File]:
    """Messages of at most `limit` units. A code block is never cut: one that fits no message becomes a file."""
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n").rstrip().lstrip("\n")
    if units(markdown) <= limit:
        return [markdown] if markdown else []
    pieces: list[str | File] = []
    for block in _blocks(markdown, limit):
        last = pieces[-1] if pieces else None
        if isinstance(block, str) and isinstance(last, str) and units(last) + 2 + units(block) <= limit:
            pieces[-1] = f"{last}\n\n{block}"
        else:
            pieces.append(block)
    return pieces if len(pieces) <= MAX_MESSAGES else [pieces[0], File("reply.md", "text/plain", markdown.encode())]


def _blocks(markdown: str, limit: int) -> Iterator[str | File]:
    lines, done = markdown.split("\n"), 0
    for token in _parse(markdown):
        if token.type in ("fence", "code_block") and token.map:
            yield from _prose("\n".join(lines[done : token.map[0]]), limit)
            yield _code(token, limit)
            done = token.map[1]
    yield from _prose("\n".join(lines[done:]), limit)


def _code(token: Token, limit: int) -> str | File:
    """The block is written anew at the margin, since the list or quote around it may end up in another message."""
    code, fence = token.content.rstrip("\n"), token.markup or "````"
    block = f"{fence}{token.info}\n{code}\n{fence}"
    if units(block) <= limit:
        return block
    return File(f"code.{_EXTENSIONS.get(token.info.strip().lower(), 'txt')}", "text/plain", f"{code}\n".encode())


def _prose(text: str, limit: int) -> Iterator[str]:
    text, start = dedent(text), 0
    while start < len(text):
        window = text[start : start + limit]
        while (excess := units(window) - limit) > 0:
            window = window[: -((excess + 1) // 2)]
        end = (
            len(window) if start + len(window) == len(text) else _best_cut(text[start : start + 2 * limit], len(window))
        )
        if piece := window[:end].strip():
            yield piece
        start += end


def _best_cut(text: str, most: int) -> int:
    """The last break of the best kind that leaves the message half full, and is outside code, bold and links."""
    spans = [found.span() for found in _INLINE.finditer(text)]
    for pattern in _BREAKS:
        for cut in reversed([found.end() for found in pattern.finditer(text, most // 2, most)]):
            if not any(left < cut < right for left, right in spans):
                return cut
    return most


def _image(content: bytes) -> File:
    kind = "jpeg" if content.startswith(b"\xff\xd8") else "webp" if content.startswith(b"RIFF") else "png"
    return File(f"image.{kind}", f"image/{kind}", content)
