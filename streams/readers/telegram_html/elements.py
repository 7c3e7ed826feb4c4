"""Finds a page's elements by their classes, and reads their text."""

from typing import Any

from reticent.streams.connectors.telegram.text import Words

Element = Any  # lxml has no type annotations

_VERBATIM = frozenset({"code", "pre", "blockquote"})
_BLOCKS = {"p", "div", "pre", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "blockquote", "aside", "footer"}
_BLOCKS |= {"section", "summary", "caption", "figcaption", "cite"}
_CELLS = frozenset({"td", "th"})
_INDENT = " \t\r"


def classes(element: Element) -> list[str]:
    return list(element.get("class", "").split())


def find(parent: Element | None, name: str) -> Element | None:
    """The first `div` of that class, at any depth."""
    return None if parent is None else next((div for div in parent.iter("div") if name in classes(div)), None)


def words_of(element: Element | None) -> Words:
    writer = _Writer()
    if element is not None:
        writer.content(element, verbatim=False, in_rich_message="rich_message" in classes(element))
    text = "".join(writer.pieces).rstrip()
    verbatim = tuple((start, min(end, len(text))) for start, end in writer.verbatim if start < len(text))
    return Words(text, verbatim, links=tuple(writer.links))


class _Writer:
    """People's line breaks are `<br>`. A line break in the page's source is only its layout."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.verbatim: list[tuple[int, int]] = []
        self.links: list[str] = []
        self._size = 0
        self._gap = ""  # written only if more text follows

    def content(self, element: Element, verbatim: bool, in_rich_message: bool) -> None:
        self._source(element.text, verbatim)
        for child in element:
            if child.tag == "br":
                self._gap = ""
                self._write("\n" if self._size else "", verbatim)
            elif "media_wrap" not in classes(child):
                # An ordinary message spells out its own line breaks around a quote or a block of code.
                is_block = in_rich_message and child.tag in _BLOCKS
                self._gap = "\n" if is_block else self._gap
                self.links += [child.get("href")] if _hides_an_address(child) else []
                self.content(child, verbatim or _is_verbatim(child), in_rich_message)
                self._gap = "\n" if is_block else " | " if child.tag in _CELLS else self._gap
            self._source(child.tail, verbatim)

    def _source(self, text: str | None, verbatim: bool) -> None:
        *lines, last = (text or "").split("\n")
        for number, line in enumerate(lines):
            self._write(line.strip(_INDENT) if number else line.rstrip(_INDENT), verbatim)
            self._gap = self._gap or " "
        self._write(last.lstrip(_INDENT) if lines else last, verbatim)

    def _write(self, text: str, verbatim: bool) -> None:
        if not text:
            return
        gap = self._gap if self.pieces and not self.pieces[-1].endswith("\n") else ""
        start = self._size + len(gap)
        self.pieces.append(gap + text)
        self._size, self._gap = start + len(text), ""
        if verbatim:
            continues = self.verbatim and self.verbatim[-1][1] == start
            self.verbatim.append((self.verbatim.pop()[0] if continues else start, self._size))


def _is_verbatim(element: Element) -> bool:
    """Code, a quote, or an address that stands for itself."""
    address = element.get("href", "").removeprefix("mailto:")
    return element.tag in _VERBATIM or (bool(address) and address == element.text)


def _hides_an_address(element: Element) -> bool:
    """A mention is a link too, but not one that its author wrote."""
    address, text = element.get("href", ""), element.text or ""
    is_mention = text.startswith("@") and address.endswith("/" + text[1:])
    return address.startswith(("http://", "https://")) and address != text and not is_mention
