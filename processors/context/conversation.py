"""Lays a prompt out as the messages of a chat completion."""

from collections.abc import Sequence
from typing import Any

from reticent.processors.context.wording import GO_ON, TARGET
from reticent.schemas.outputs import Prompt


def split_target(prompt: Prompt) -> tuple[str, str]:
    """What leads up to the target message, and that message, which is the last line."""
    lead, _, target = prompt.user.rpartition("\n")
    return (lead, target) if lead.rpartition("\n")[2].startswith(TARGET) else ("", prompt.user)


def conversation(prompt: Prompt, notes: Sequence[str] = (), image_urls: Sequence[str] = ()) -> list[Any]:
    """The target gets a turn of its own: given a transcript, a small model continues it instead of answering."""
    lead, target = split_target(prompt)
    target = "\n\n".join(filter(None, (target, prompt.manner)))
    images = [{"type": "image_url", "image_url": {"url": url}} for url in image_urls]
    return [
        {"role": "system", "content": "\n\n".join(filter(None, (prompt.system, *notes)))},
        *([{"role": "user", "content": lead}, {"role": "assistant", "content": GO_ON}] if lead else []),
        {"role": "user", "content": [*images, {"type": "text", "text": target}] if images else target},
    ]
