"""Finds the pages of an export, and puts them in order."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

ACCOUNT_PAGE = "export_results.html"  # the front page of a whole account's export

_PAGE = re.compile(r"messages(\d{0,9})\.html?", re.IGNORECASE)


def is_page(path: Path) -> bool:
    return bool(_PAGE.fullmatch(path.name))


def in_page_order(paths: Iterable[Path]) -> Iterator[Path]:
    """A shell lists messages10.html before messages2.html. Only neighbouring pages of one folder change places."""
    for _, neighbours in groupby(paths, lambda path: is_page(path) and path.parent):
        yield from sorted(neighbours, key=_number)


def pages_below(folder: Path) -> list[Path]:
    """Those of a folder of exports, or of a whole account, which keeps each chat in `chats/chat_NN`."""
    return list(in_page_order(sorted(filter(is_page, [*folder.glob("*/*.html"), *folder.glob("chats/*/*.html")]))))


def left_out(given: Iterable[Path]) -> Iterator[str]:
    """A remark for each folder of which only some pages are given."""
    for folder, pages in groupby(sorted(set(filter(is_page, given)), key=lambda path: path.parent), lambda p: p.parent):
        taken, present = len(list(pages)), sum(map(is_page, folder.iterdir()))
        if taken < present:
            yield f"reading {taken} of the {present} pages in {folder}; give the folder to read them all"


def _number(path: Path) -> int:
    found = _PAGE.fullmatch(path.name)
    return int(found[1] or 1) if found else 0
