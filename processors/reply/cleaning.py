"""Takes reasoning, markers and labels out of a model's output. Code is left alone, as an answer may be about them."""

import re

from reticent.processors.context.wording import MEMORY, NO_REPLY

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_TAG = "think|thinking|thought|thoughts|reasoning"
_OPENS = rf"<(?:{_TAG})>|\[THINK\]|◁think▷|<\|channel\|>analysis"
_CLOSES = rf"</(?:{_TAG})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>"
_EDGE = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_LEADING_THOUGHTS = re.compile(rf"\A\s*(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.IGNORECASE | re.DOTALL)
_CONTROL_TOKEN = re.compile(r"<[|｜][^<>\s]{1,40}[|｜]>|<end_of_turn>|</s>\s*\Z")
_FACT = re.compile(rf"(?:^- |(?<![\w-]))[*_(\[\"]{{0,3}}{MEMORY.rstrip(':')}[*_]{{0,2}}[:：].*", re.MULTILINE)
_DECLINE = re.compile(rf"[*_(\[<\"«]{{0,3}}(?<![^\W_]){NO_REPLY}(?![^\W_]|@|_\w)[*_)\]>\"».!]{{0,4}}")
_LABEL = re.compile(r"\A(?:You|Assistant)(?: \(to [^\n]{1,80}?\))?: *")
_WHOLLY_QUOTED = re.compile(r'"([^"\\]+)"')


def without_code(text: str) -> str:
    """The text with its code blanked, and every position kept."""
    return _CODE.sub(lambda code: "\0" * len(code[0]), text)


def without_reasoning(text: str) -> str:
    """A closing tag with no opening one ends reasoning that the server's template opened."""
    text = _LEADING_THOUGHTS.sub("", text)
    kept: list[str] = []
    start, thinking = 0, False
    for edge in _EDGE.finditer(without_code(text)):
        if not thinking:
            kept.append(text[start : edge.start()])
            if not edge["opens"]:
                kept.clear()
        start, thinking = edge.end(), bool(edge["opens"])
    return _cut(_CONTROL_TOKEN, "".join(kept) + ("" if thinking else text[start:]))[0]


def take_fact(text: str) -> tuple[str, str]:
    """The text without its memory lines, and the first fact that they state."""
    rest, lines = _cut(_FACT, text)
    return rest, re.split("[:：]", lines[0], maxsplit=1)[1].strip(" \t\r*_[]()\"'«»") if lines else ""


def take_decline(text: str) -> tuple[str, bool]:
    """The text without the marker for no reply, and whether it was there."""
    if re.sub(r"[\W_]", "", text).upper() == NO_REPLY.replace("_", ""):
        return "", True
    rest, markers = _cut(_DECLINE, text)
    return rest, bool(markers)


def without_label(text: str) -> str:
    """A small model may copy the form of the prompt's lines: `You: "..."`."""
    text = _LABEL.sub("", text.strip())
    quoted = _WHOLLY_QUOTED.fullmatch(text)
    return (quoted[1] if quoted else text).strip()


def _cut(pattern: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    spans = [found.span() for found in pattern.finditer(without_code(text))]
    ends = [0, *(end for _, end in spans)]
    starts = [*(start for start, _ in spans), len(text)]
    return "".join(text[a:b] for a, b in zip(ends, starts, strict=True)), [text[a:b] for a, b in spans]
