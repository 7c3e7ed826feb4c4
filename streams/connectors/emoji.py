"""Platforms spell some emoji differently, and take another spelling for another reaction or refuse it."""

from unicodedata import east_asian_width

_AS_EMOJI = "\ufe0f"  # asks for the coloured form of a character that is plain text by default, such as ❤


def unqualified(emoji: str) -> str:
    """As Telegram lists its reactions."""
    return emoji.replace(_AS_EMOJI, "")


def fully_qualified(emoji: str) -> str:
    """As keyboards type it, and so as members react on Matrix and Discord. Emoji that need no selector are wide."""
    return emoji + _AS_EMOJI if len(emoji) == 1 and east_asian_width(emoji) != "W" else emoji
