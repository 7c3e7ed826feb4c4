"""Markdown to Telegram's text and entities. Nothing is escaped, so no reply can break out of its markup."""

import re
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from reticent.streams.connectors.markdown import parser, units

MAX_PINGS = 3
_markdown = parser().disable("table")  # Telegram has no tables, and their source reads well enough
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strikethrough", "blockquote": "blockquote"}
# Telegram refuses a whole message for a link to a host with no dot, and reads mailto: as HTTP. Those are written out.
_OPENS = re.compile(r"https?://(?:[a-z\d_-]+\.)+[a-z\d-]+(?::(?:[1-5]?\d{1,4}|6[0-4]\d{3}))?(?:[/?#]|$)", re.IGNORECASE)
_HANDLE = re.compile(r"(?<!\w)(@[a-z]\w{2,31})", re.I | re.ASCII)
_CROWDS = frozenset({"@all", "@channel", "@everyone", "@here", "@room"})  # other bots ping the whole group on these


def formatted(markdown: str) -> dict[str, Any]:
    """The `text` and `entities` of a message. A handle that must not ping is set as code."""
    try:
        tree = SyntaxTreeNode(_markdown.parse(markdown))
        prose = " ".join(node.content for node in tree.walk() if node.type == "text")
        writer = _Writer(_muted_handles(prose))
        writer.blocks(tree, "\n\n", "")
    except RecursionError:  # hundreds of asterisks in a row
        return plain(markdown)
    text = "".join(writer.pieces)
    return {"text": text, "entities": writer.entities} if text.strip() else plain(markdown)


def plain(text: str) -> dict[str, Any]:
    """With no entity to hold it, a handle that must not ping gets the look-alike of its @."""
    muted = _muted_handles(text)
    return {"text": _HANDLE.sub(lambda found: "＠" + found[1][1:] if found[1].lower() in muted else found[1], text)}


def _muted_handles(text: str) -> frozenset[str]:
    handles = frozenset(handle.lower() for handle in _HANDLE.findall(text))
    return handles if len(handles) > MAX_PINGS else handles & _CROWDS


def _number(item: SyntaxTreeNode) -> int:
    """As it is written, unless the list repeats its first number and leaves the counting to the reader."""
    items = item.siblings
    return int(item.info) + (items.index(item) if item.info == items[0].info == items[-1].info else 0)


def _is_quoted(node: SyntaxTreeNode) -> bool:
    return node.parent is not None and (node.parent.type == "blockquote" or _is_quoted(node.parent))


class _Writer:
    def __init__(self, muted: frozenset[str]) -> None:
        self.pieces: list[str] = []
        self.entities: list[dict[str, Any]] = []
        self._muted = muted
        self._at = 0

    def blocks(self, parent: SyntaxTreeNode, gap: str, indent: str) -> None:
        for index, node in enumerate(parent.children):
            self._write(gap + indent if index else "")
            self._node(node, indent)

    def _node(self, node: SyntaxTreeNode, indent: str) -> None:
        start = self._at
        match node.type:
            case "text":
                for piece in _HANDLE.split(node.content):
                    self._write(piece, "code" if piece.lower() in self._muted else "")
            case "code_inline":
                self._write(node.content, "code")
            case "fence" | "code_block":
                language = {"language": node.info.split()[0][:32]} if node.info.strip() else {}
                self._write(node.content.rstrip("\n"), "pre", **language)
            case "softbreak" | "hardbreak":
                self._write("\n" + indent)
            case "hr":
                self._write("———")
            case "bullet_list" | "ordered_list":
                self.blocks(node, "\n", indent)
            case "list_item":
                self._write(f"{_number(node)}. " if node.info else "• ")
                self.blocks(node, "\n", indent + "  ")
            case "blockquote":
                self.blocks(node, "\n", indent)
            case "link" if not _OPENS.match(address := str(node.attrs["href"])):
                self.blocks(node, "", "")
                shown = _markdown.normalizeLinkText(address).removeprefix("mailto:")
                self._write("" if "".join(child.content for child in node.children) == shown else f" ({shown})")
                return
            case _:
                for child in node.children:
                    self._node(child, indent)
        if node.type == "blockquote" and _is_quoted(node):  # Telegram's quotes do not nest
            return
        if node.type == "link":
            self._mark(start, "text_link", url=str(node.attrs["href"]))
        else:
            self._mark(start, _STYLES.get(node.type, ""))

    def _write(self, text: str, style: str = "", **details: str) -> None:
        start = self._at
        self.pieces.append(text)
        self._at += units(text)
        self._mark(start, style, **details)

    def _mark(self, start: int, style: str, **details: str) -> None:
        if style and self._at > start:
            self.entities.append({"type": style, "offset": start, "length": self._at - start, **details})
