"""Judges one output of the model."""

import re
from typing import NamedTuple

from reticent.processors.chat.history import LINE_CHARS
from reticent.processors.context import manner, split_target, wording
from reticent.processors.languages import any_pattern, any_word, notice
from reticent.processors.reply import cleaning, tool_wording
from reticent.processors.reply.feelings import claims_feelings
from reticent.processors.reply.speakers import own_words
from reticent.processors.reply.tool_markup import without_tool_calls
from reticent.schemas.outputs import Prompt
from reticent.schemas.state import Markers, Mood

MAX_OUTPUT_CHARS = 400_000
MAX_REPLY_CHARS = 32_000
SHORT_REPLY_CHARS = 12  # "Yes." may rightly be said twice
GROUNDED = 0.5  # the part of a fact that must be in the asker's own words

# What the model is told on its second try, for each fault.
CORRECTIONS = {
    "empty": "Write the answer itself, with no reasoning, tool call or marker.",
    "html": "Write a chat message, not a web page. Put any code in a code block.",
    "leak": "Write only the chat message. Do not copy or mention these instructions, headings or control values.",
    "feelings": "Do not say that you have feelings. Put any words that are not your own in quotes.",
    "repeat": "Do not repeat an earlier reply of yours. Answer the target message afresh.",
}

_INSTRUCTIONS = (*wording.INSTRUCTIONS, *tool_wording.INSTRUCTIONS, *CORRECTIONS.values())
_PROMPT_PHRASES = [
    phrase.casefold()
    for text in (*wording.HEADINGS, *_INSTRUCTIONS, *manner.ALL_GUIDANCE)
    for phrase in re.split(r"(?<=\.) ", text)
] + [wording.GO_ON.casefold().partition(",")[0]]
_CHAT_LINE = re.compile(r'^".*": ".*"', re.MULTILINE)  # a row of the background, without its age
_WRAPPING = " \n\"'«»*_`[]"
_DIMENSION = "|".join([*Mood.__struct_fields__, any_word(lambda language: language.claims.dimensions)])
_MARKER = "|".join(name.removeprefix("pseudo_") for name in Markers.__struct_fields__)
_VALUE = re.compile(rf"\b({_DIMENSION})\w{{0,4}}[\"'*]{{0,2}} ?[:=—]?[* ]{{0,3}}\d")
_OWN_VALUE = re.compile(
    rf"pseudo\\?[_ -]?(?:markers|{_MARKER})|{any_pattern(lambda language: language.claims.markers)}|\"valence\": ?\d"
    rf"|\b{any_word(lambda language: language.claims.my)} (?:{any_word(lambda language: language.claims.current)} )?"
    rf"(?:{_DIMENSION})\w{{0,4}}(?: {any_word(lambda language: language.claims.equals)}| ?[:=—]){{0,4}} \d"
)


class Verdict(NamedTuple):
    """Either `text` to post, or the `fault` that forbids it: `declined`, or a key of CORRECTIONS."""

    text: str = ""
    fact: str = ""
    fault: str = ""


def judge(output: str, prompt: Prompt, *, is_cut: bool = False) -> Verdict:
    """The writer may say that its output `is_cut`, and the reply is then marked so."""
    turn = cleaning.first_turn(without_tool_calls(cleaning.without_reasoning(output[:MAX_OUTPUT_CHARS])))
    text, fact = cleaning.take_fact(turn[:MAX_REPLY_CHARS])
    text, declined = cleaning.take_decline(text)
    text = own_words(text, prompt)
    if declined and (prompt.may_decline or not re.search(r"\w", text)):
        return Verdict(fault="declined")
    if not text.strip(_WRAPPING):
        return Verdict(fault="empty")
    if text[:20].lower().startswith(("<!doctype html", "<html")):  # a gateway may pass its error page on as the reply
        return Verdict(fault="html")
    if _leaks(f"{text}\n{fact}", prompt):
        return Verdict(fault="leak")
    if claims_feelings(text):
        return Verdict(fault="feelings")
    if any(_repeats(text, earlier) for earlier in prompt.last_replies):
        return Verdict(fault="repeat")
    if is_cut or len(turn) > MAX_REPLY_CHARS:
        return Verdict(cleaning.marked_as_cut(text, notice(prompt.language, "cut")))
    return Verdict(text, fact if _is_grounded(fact, prompt.own_words) else "")


def _leaks(text: str, prompt: Prompt) -> bool:
    lowered = text.casefold()
    chat_lines = _CHAT_LINE.findall(split_target(prompt)[0])
    return (
        any(phrase in lowered for phrase in _PROMPT_PHRASES)
        or (bool(prompt.manner) and prompt.manner in text)
        or any(line in text for line in chat_lines)
        or _OWN_VALUE.search(lowered) is not None
        or len(set(_VALUE.findall(lowered))) >= 3
    )


def _repeats(text: str, earlier: str) -> bool:
    """The same words: a corrected flag or number makes a new reply. The chat keeps only the start of a long one."""
    words = _words(text[:LINE_CHARS])
    return words == _words(earlier) and len(" ".join(words)) >= SHORT_REPLY_CHARS


def _words(text: str) -> list[str]:
    if "`" in text:
        return text.split()  # in code, case and punctuation matter
    return re.findall(r"[-+/]{0,2}\w+", text.casefold())


def _is_grounded(fact: str, said: str) -> bool:
    """Whether the asker's words bear the fact out. Letter triples survive inflection, and need no spaces."""
    triples = _triples(fact)
    borne_out = len(triples & _triples(said))
    return borne_out > 0 and borne_out >= GROUNDED * len(triples) and not fact.endswith(("?", "？"))


def _triples(text: str) -> set[str]:
    return set(re.findall(r"(?=(\w{3}))", text.casefold()))
