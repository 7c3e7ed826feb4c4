"""Any output of a model gives a reply or a fault. A reply invents no letter, and shows no reasoning."""

import re
from collections import Counter
from functools import cache

from msgspec.structs import replace

from reticent.processors.languages import notice
from reticent.processors.reply import CORRECTIONS, judge
from tests.support.chat import Chat

CUT_MARK = notice("en", "cut")
SECRET = "zq7secret"  # it stands only in the reasoning that `check` puts in front
WORDS = [
    *("<think>", "</think>", "[THINK]", "[/THINK]", "<|channel|>analysis", "<|channel|>final<|message|>", "<|im_end|>"),
    *("<|im_start|>assistant\n", "<s>", "</s>", "<answer>", "</answer>", "<tool_call>", "</tool_call>", "<function=a>"),
    *(
        '{"name": "a", "arguments": {}}',
        "[TOOL_CALLS]",
        "NO_REPLY",
        "\nMEMORY: ",
        "**",
        "`",
        "\n```\n",
        "~~~",
        '"',
        "«",
    ),
    *(
        "You: ",
        "Johnny: ",
        "\nAda: ",
        '\n"Bo": ',
        ' (to "Ada")',
        "I feel sad",
        "я чувствую",
        "我很",
        "valence: 5",
        "\0",
    ),
    *("\n", "\r\n", " " * 40, "İ", "ß", "：", "<html", "[", "{", "\\"),
]
_OUTPUTS = (
    "Reload it with `systemctl reload nginx`.\n\n**MEMORY:** lives in Berlin",
    "hm</think>\n<answer>\nReload it.\n</answer>",
    "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Reload it.<|return|>",
    'You (to "Ada"): "Reload it."\nAda: thanks\nJohnny: welcome',
    'Wait.<tool_call>{"name": "search", "arguments": {"q": "a"}}</tool_call>',
    "```html\n<think>this is code</think>\n```\nNO_REPLY",
    "I feel sad today. Мне грустно. My valence is 5.",
)


def seeds():
    return [output.encode() for output in _OUTPUTS]


def check(data):
    output = data.decode(errors="ignore")
    for is_cut in (False, True):
        verdict = judge(output, _prompt(), is_cut=is_cut)
        assert bool(verdict.text.strip()) != bool(verdict.fault)
        assert verdict.fault in ("", "declined", *CORRECTIONS)
        assert not (verdict.fault and verdict.fact)
        assert verdict.text.endswith(CUT_MARK) or not (is_cut and verdict.text)
        assert not _letters(verdict.text.removesuffix(CUT_MARK * is_cut) + verdict.fact) - _letters(output)
    if SECRET not in output:
        after_reasoning = judge(f"<think>{SECRET}</think>{output}", _prompt())
        assert SECRET not in after_reasoning.text + after_reasoning.fact


def _letters(text):
    return Counter(re.findall(r"[^\W_]", text))


@cache
def _prompt():
    chat = Chat(prompts=True)
    chat.say("Bo", "I am a pilot in Lisbon")
    chat.say("Ada", "Johnny, I live in Berlin. How do I restart nginx?")
    return replace(chat.prompts[0], bot_names=("Johnny",))
