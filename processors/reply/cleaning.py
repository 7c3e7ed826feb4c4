"""Takes reasoning, chat templates' tokens and our own markers out of a model's output."""

import re

from reticent.processors.context.wording import MEMORY, NO_REPLY
from reticent.processors.reply.code import cut_out, without_code

# A family may put its own name around the word: <seed:think>, <longcat_think>, <think:opensource>.
_TAG = (
    r"(?:[a-z]{1,20}[:_])?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratchpad|analysis|monologue)"
    r"(?:[:_]\w{1,60})?"
)
_OPENS = (
    rf"<{_TAG}(?: [^<>\n]{{0,100}})?>|\[THINK(?:ING)?\]|◁think▷|<\|channel\|> ?(?:analysis|commentary)|<\|channel>"
    r"|<\|(?:begin_of_thought|start_thinking|inner_prefix|think)\|>|<unused94>"
    r"|\A\s*(?:Here (?:is my thought process|are my reasoning steps):|Thinking\.\.\.\n(?=.*done thinking\.))"
)
_CLOSES = (
    rf"</{_TAG}>|\[/THINK(?:ING)?\]|◁/think▷|<\|channel\|> ?final\b|<channel\|>|\Bassistantfinal|\bassistantfinal"
    r"|<\|(?:end_of_thought|end_thinking|inner_suffix|/think|content)\|>|<unused95>"
    r"|Here is my response:|\[BEGIN FINAL RESPONSE\]|\.\.\.done thinking\."
)
_EDGE = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE | re.DOTALL)
_LEADING_REASONING = re.compile(rf"\A\s*(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.IGNORECASE | re.DOTALL)

_TOKEN = (
    r"<[|｜]\w[^<>\s]{0,40}>|<\w{1,40}[|｜]>|\[\|\w{1,20}\|\]|<(?:(?:start|end)_of_\w{1,20}|(?:\w{1,20}:)?[be]os|pad)>"
    r"|\[/?INST\]|\[END FINAL RESPONSE\]|\[e~\[|\]~b\]"
)
_ROLE = r"(?:assistant|model|ai)(?=\n|<)"
_HEADER = re.compile(rf"\A(?:\s*(?:{_TOKEN}|<s>(?!.{{0,200}}?\w</s>.))(?:{_ROLE})?)+")
_INSIDE_TURN = re.compile(r"<\|(?:begin|end)_of_box\|>|</?co(?:: [\d:,\[\]]{1,40})?>")  # GLM's result, Cohere's source
_END_OF_TURN = re.compile(rf"{_TOKEN}|(?P<struck><s>[^<>\n]{{0,200}}</s>)|</s>")
_ANSWER_TAG = re.compile(r"\A\s*<(answer|final|final_answer|response|output)>(.*?)(?:</\1>|\Z)(?:\s*\Z)", re.DOTALL)

_FACT = re.compile(rf"(?:^- |(?<![\w-]))[*_(\[\"]{{0,3}}{MEMORY.rstrip(':')}[*_]{{0,2}}[:：].*", re.MULTILINE)
_DECLINE = re.compile(rf"[*_(\[<\"«]{{0,3}}(?<![^\W_]){NO_REPLY}(?![^\W_]|@|_\w)[*_)\]>\"».!]{{0,4}}")


def without_reasoning(text: str) -> str:
    """A closing tag with no opening one ends reasoning that the server's template opened."""
    text = _LEADING_REASONING.sub("", text)  # first, because a stray backtick in it would hide its end
    kept: list[str] = []
    start, thinking = 0, False
    for edge in _EDGE.finditer(without_code(text)):
        if not thinking:
            kept.append(text[start : edge.start()])
            if not edge["opens"]:
                kept.clear()
        start, thinking = edge.end(), bool(edge["opens"])
    return "".join(kept) + ("" if thinking else text[start:])


def first_turn(text: str) -> str:
    """A template's tokens before the answer are its header. The first one after it ends the model's turn."""
    text = _HEADER.sub("", cut_out(_INSIDE_TURN, text)[0])
    ends = (token.start() for token in _END_OF_TURN.finditer(without_code(text)) if not token["struck"])
    return _ANSWER_TAG.sub(r"\2", text[: next(ends, len(text))])


def take_fact(text: str) -> tuple[str, str]:
    """The text without its memory lines, and the first fact that they state."""
    rest, lines = cut_out(_FACT, text)
    return rest, re.split("[:：]", lines[0], maxsplit=1)[1].strip(" \t\r*_[]()\"'«»") if lines else ""


def take_decline(text: str) -> tuple[str, bool]:
    """The text without the marker for no reply, and whether it was there."""
    if re.sub(r"[\W_]", "", text).upper() == NO_REPLY.replace("_", ""):
        return "", True
    rest, markers = cut_out(_DECLINE, text)
    return rest, bool(markers)


def marked_as_cut(text: str, mark: str) -> str:
    """An unfinished line of code goes, since half of a command can do harm."""
    before, fence, code = text.rpartition("```")
    if text.count("```") % 2:
        whole_lines = code.rpartition("\n")[0]
        text = f"{before}{fence}{whole_lines}\n```" if "\n" in whole_lines else before
    elif code.rpartition("\n")[2].count("`") % 2:
        text = text.rpartition("`")[0]
    return f"{text.rstrip()}\n\n{mark}"
