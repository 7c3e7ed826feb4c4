"""Discord reads a message's Markdown by itself, and more eagerly than we do. Signs that are text get a backslash."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from reticent.streams.connectors.markdown import parser, units

_parse = parser().disable("table").parse  # Discord has no tables
_SIGN = re.compile(
    r"(?P<address>https?://[^\s<]*[^\s<.,:;\"')\]])"  # Discord takes an address as it stands, backslashes too
    r"|[*`]|\\(?![0-9A-Za-z\s])|_(?![0-9A-Za-z])|(?<=_)_|~(?=~)|(?<=~)~|\|(?=\|)|(?<=\|)\|"
)
_LINE_START = re.compile(r"^(?=>+ |[-+] |#+ |-# )", re.MULTILINE)


def formatted(markdown: str) -> str:
    """Only the paragraphs that hold such a sign are written anew."""
    lines = re.split(r"\r\n?|\n", markdown)  # as the parser counts them
    for token in reversed(_parse(markdown)):
        if token.type == "inline" and token.map and (text := _inline(token)) != token.content:
            first, end = token.map
            margin = lines[first][: max(0, lines[first].rfind(token.content.partition("\n")[0].rstrip()))]
            lines[first:end] = [margin + text.replace("\n", "\n" + re.sub(r"[^>]", " ", margin))]
    return "\n".join(lines)


def length(markdown: str) -> int:
    return units(formatted(markdown))


def _inline(token: Token) -> str:
    return _LINE_START.sub(r"\\", "".join(_pieces(token.children or [])))


def _pieces(tokens: list[Token]) -> Iterator[str]:
    address = ""
    for token in tokens:
        match token.type:
            case "text":
                yield _SIGN.sub(lambda found: found["address"] or f"\\{found[0]}", token.content)
            case "code_inline":
                gap = " " if "`" in token.content else ""
                yield f"{token.markup}{gap}{token.content}{gap}{token.markup}"
            case "softbreak" | "hardbreak":
                yield "\n"
            case "link_open":
                address = str(token.attrs["href"])
                yield "<" if token.markup == "autolink" else "["
            case "link_close":
                yield ">" if token.markup == "autolink" else f"]({address})"
            case _:
                yield token.markup.replace("_", "*")  # Discord's underscores give up at a name like my_var
