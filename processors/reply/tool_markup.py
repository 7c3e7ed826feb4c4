"""Finds the tool calls that a model has written into its text, as it does when the server does not parse them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from reticent.processors.reply.code import cut_out, without_code, without_spans

MAX_WRITTEN_CALLS = 16

_NAME = r"(?:tools?[_▁-]?(?:call|use|code|request|response|result|output)|functions?[_-]?(?:call|result|response))"
_MARKER = re.compile(
    "|".join(
        (
            rf"<[/|｜]{{0,2}}[\w:▁]{{0,20}}{_NAME}[\w:▁]{{0,20}}[|｜]?(?: [^<>\n]{{0,200}})?>",  # most families
            r"</?(?:\w{1,20}:)?(?:invoke|use_mcp_tool)\b[^<>\n]{0,200}>|<function(?:=| name=)|</function>",
            r"</?[|｜] ?DSML ?[|｜] ?\w{0,20}>?",  # DeepSeek
            r"<\|(?:python_(?:tag|start|end)|(?:start|end)_action|action_(?:start|end)|tools_(?:pre|suf)fix)\|>",
            rf"\[(?:/|END_)?{_NAME}S?\](?![(\[]http)|^functools(?=\[)",  # Mistral, LM Studio, Phi
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)
_CLOSING = re.compile(r"\A[<\[][|｜]?/|(?<![a-z])end(?![a-z])|suffix|\A<\w+\|>", re.IGNORECASE)
_SEPARATOR = re.compile(r"argument_begin|/>\Z")
_FENCED = re.compile(r"```tool_(?:code|call).*?(?:```|\Z)", re.DOTALL)  # Gemma
_JSON_CALL = re.compile(r'\{\s{0,9}(?:"type": ?"function",\s{0,9})?"name": ?"[\w.-]{1,64}",\s{0,9}"(?:argum|param)')
_JSON_LINE = re.compile(rf"^\[?{_JSON_CALL.pattern}", re.MULTILINE)  # Llama 3
_PYTHON_CALLS = re.compile(r"\A\s*\[[\w.]+\((?:\w+=.*)?\)\]\s*\Z", re.DOTALL)  # Llama 4


def without_tool_calls(text: str) -> str:
    text = cut_out(_PYTHON_CALLS, _FENCED.sub("", text))[0]
    text = without_spans(text, _marked_spans(without_code(text)))
    return without_spans(text, _json_spans(text))


def written_calls(text: str) -> list[tuple[str, Any]]:
    """The names and arguments of the calls that are written as JSON, which most families do."""
    calls = []
    for found, _ in zip(_JSON_CALL.finditer(without_code(text)), range(MAX_WRITTEN_CALLS), strict=False):
        with suppress(ValueError, RecursionError):
            call = json.JSONDecoder().raw_decode(text, found.start())[0]
            calls.append((call["name"], call.get("arguments", call.get("parameters", {}))))
    return calls


def _marked_spans(text: str) -> Iterator[tuple[int, int]]:
    """From an opening marker to its closing one. Some families have none, and then the call runs to the end."""
    start = depth = 0
    for marker in _MARKER.finditer(text):
        start = start if depth else marker.start()
        if not _SEPARATOR.search(marker[0]):
            depth = max(0, depth - 1) if _CLOSING.search(marker[0]) else depth + 1
        if not depth:
            yield start, marker.end()
    if depth:
        yield start, len(text)


def _json_spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for found in _JSON_LINE.finditer(without_code(text)):
        if found.start() >= end:
            try:
                end = json.JSONDecoder().raw_decode(text, found.start())[1]
            except (ValueError, RecursionError):
                end = len(text)
            yield found.start(), end
