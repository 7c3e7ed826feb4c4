"""Providers differ in what a request may hold. Each model's needs are learned from the refusals that name them."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from reticent.streams.llm.bodies import ChatMessage
from reticent.streams.llm.failures import LlmFailed

# The options that a reply can do without, and the words by which a refusal names them.
_OPTIONAL = {"temperature": re.compile("temperature"), "reasoning_effort": re.compile("reasoning|think")}
_SYSTEM_TURN = re.compile(r"system role|developer instruction|does not support 'system'|system (message|prompt)s? ")
_UNSUPPORTED = re.compile(r"support|enable|requires|not (allowed|permitted)|unknown|unrecogni[sz]ed|invalid think")
_TOOLS = re.compile(r"tool|function")

logger = logging.getLogger(__name__)


@dataclass
class Dialect:
    model: str
    limit_name: str = "max_tokens"  # Ollama knows no other, and OpenAI's reasoning models refuse it
    takes_system_turn: bool = True
    takes_tools: bool = True
    thinks: bool = False  # and so gets the higher token limit from the start
    refused_options: set[str] = field(default_factory=set)
    added_options: dict[str, Any] = field(default_factory=dict)

    def body(self, messages: Sequence[ChatMessage], options: dict[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in options.items() if name not in self.refused_options}
        if "max_tokens" in kept:
            kept.setdefault(self.limit_name, kept.pop("max_tokens"))
        turns = messages if self.takes_system_turn else _without_system_turn(messages)
        return {**self.added_options, **kept, "model": self.model, "messages": turns}

    def learn(self, failure: LlmFailed, body: dict[str, Any]) -> None:
        message = failure.detail.lower()
        if not failure.reason.startswith("http_"):
            return
        if "max_completion_tokens" in message and "max_tokens" in body:
            self.limit_name = "max_completion_tokens"
        elif "enable_thinking" in message:  # Alibaba lets a model think only while it streams
            self.added_options["enable_thinking"] = False
        elif _SYSTEM_TURN.search(message) and _UNSUPPORTED.search(message):
            self.takes_system_turn = False
        elif is_about_tools(failure, body):
            self.takes_tools = self.takes_tools and not _UNSUPPORTED.search(message)
        elif failure.reason in ("http_400", "http_422") or _UNSUPPORTED.search(message):
            for name, words in _OPTIONAL.items():
                if name in body and name not in self.refused_options and words.search(message):
                    logger.warning("The model %r refuses `%s`, so it is left out", self.model, name)
                    self.refused_options.add(name)


def is_about_tools(failure: LlmFailed, body: dict[str, Any]) -> bool:
    """Ollama and vLLM refuse tools with 400, OpenRouter with 404 and llama.cpp with 500."""
    is_refusal = failure.reason in ("http_400", "http_404", "http_422", "http_500", "http_501")
    return "tools" in body and is_refusal and _TOOLS.search(failure.detail.lower()) is not None


def _without_system_turn(messages: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    if isinstance(first["content"], str):
        return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
    return [{**first, "content": [{"type": "text", "text": system["content"]}, *first["content"]]}, *rest]
