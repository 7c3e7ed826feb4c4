"""A rich message's tree of blocks as lines of text. The Bot API and Telegram Desktop's export spell it differently."""

from typing import Any

from reticent.streams.connectors.telegram.kinds import OnUnknown
from reticent.streams.connectors.telegram.text import VERBATIM, Words, joined

# The fields that hold words, in the order of reading, each with what separates the members of its list.
_FIELDS = {
    **dict.fromkeys(("title", "summary", "text", "alternative_text", "expression", "formula", "source", "block"), ""),
    **dict.fromkeys(("blocks", "items", "rows", "articles"), "\n"),
    **{"cells": " | ", "description": "", "caption": "", "credit": ""},
}
_VERBATIM = VERBATIM | {"link", "quote"}
_BLOCKS = {"paragraph", "heading", "footer", "thinking", "author_date", "pre", "code", "list", "table", "details"}
_BLOCKS |= {"quote", "blockquote", "expandable_blockquote", "pullquote", "math", "mathematical_expression", "divider"}
_BLOCKS |= {"photo", "video", "animation", "audio", "voice_note", "document", "file", "collage", "slideshow", "cover"}
_BLOCKS |= {"anchor", "embed", "embed_post", "channel", "related_articles", "map", "input_map", "buttons", "button_row"}
_CHECKBOXES = {"checked": "[x]", "unchecked": "[ ]"}


def from_rich_message(message: dict[str, Any], on_unknown: OnUnknown) -> Words:
    """It goes by the fields' names, so a new kind of block still gives whatever text it has in the usual places."""

    def read(node: Any, separator: str = "") -> Words:
        if isinstance(node, list):
            if separator == " | " and any(isinstance(row, list) for row in node):  # the Bot API's cells come in rows
                return joined([read(row, separator) for row in node], "\n")
            return joined([read(child) for child in node], separator)
        if not isinstance(node, dict):
            return Words(node if isinstance(node, str) else "")
        for block in node["blocks"] if isinstance(node.get("blocks"), list) else ():
            if isinstance(block, dict) and str(block.get("type")) not in _BLOCKS:
                on_unknown(str(block.get("type")))
        words = joined([read(node[name], between) for name, between in _FIELDS.items() if name in node], "\n")
        if str(node.get("type")) in _VERBATIM and words.text:
            words = words._replace(verbatim=((0, len(words.text)),))
        return joined([Words(_checkbox(node), mentions=_mentioned(node), links=_linked(node)), words], " ")

    return read(message)


def _checkbox(item: dict[str, Any]) -> str:
    if item.get("has_checkbox"):
        return _CHECKBOXES["checked" if item.get("is_checked") else "unchecked"]
    return _CHECKBOXES.get(str(item.get("task_state")), "")


def _linked(node: dict[str, Any]) -> tuple[str, ...]:
    address = node.get("href") or node.get("url")
    return (address,) if isinstance(address, str) and address and address != node.get("text") else ()


def _mentioned(node: dict[str, Any]) -> tuple[str, ...]:
    user = str(node["user"].get("id") if isinstance(node.get("user"), dict) else node.get("user_id"))
    return (user,) if user.isdecimal() and len(user) <= 20 else ()
