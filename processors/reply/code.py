"""Searches a model's output outside its code, since an answer may be about the very markers that are sought."""

import re
from collections.abc import Iterable

_CODE = re.compile(r"```(?!tool_(?:code|call)).*?```|(?<!`)`[^`\n]+`|``[^`\n]+``", re.DOTALL)


def without_code(text: str) -> str:
    """The text with its code blanked, and every position kept."""
    return _CODE.sub(lambda code: "\0" * len(code[0]), text)


def cut_out(pattern: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    """The text without the pattern's matches, and those matches."""
    spans = [found.span() for found in pattern.finditer(without_code(text))]
    return without_spans(text, spans), [text[start:end] for start, end in spans]


def without_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The spans are in order, and do not overlap."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
